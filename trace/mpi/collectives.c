/* Each collective, blocking and not. Sizes are those of nccl-tests: see docs/trace.md. */
#include "config.h"
#include "trace/mpi/events.h"

/* Each has its own sequence of numbers on a communicator. */
typedef enum {
    BARRIER,
    BROADCAST,
    REDUCE,
    ALLREDUCE,
    SCAN,
    EXSCAN,
    REDUCE_SCATTER,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    NEIGHBOR_ALLGATHER,
    NEIGHBOR_ALLGATHERV,
    NEIGHBOR_ALLTOALL,
    NEIGHBOR_ALLTOALLV,
    NEIGHBOR_ALLTOALLW,
    COMM_CREATE,
    KINDS,
} Kind;
_Static_assert((int)KINDS == CP_MPI_COLLECTIVE_KINDS, "a communicator counts every kind");

/* The writer puts them in lower case. */
#define NAMED(kind) [kind] = #kind
static const char *const names[KINDS] = {
    NAMED(BARRIER),
    NAMED(BROADCAST),
    NAMED(REDUCE),
    NAMED(ALLREDUCE),
    NAMED(SCAN),
    NAMED(EXSCAN),
    NAMED(REDUCE_SCATTER),
    NAMED(ALLGATHER),
    NAMED(ALLGATHERV),
    NAMED(ALLTOALL),
    NAMED(ALLTOALLV),
    NAMED(ALLTOALLW),
    NAMED(GATHER),
    NAMED(GATHERV),
    NAMED(SCATTER),
    NAMED(SCATTERV),
    NAMED(NEIGHBOR_ALLGATHER),
    NAMED(NEIGHBOR_ALLGATHERV),
    NAMED(NEIGHBOR_ALLTOALL),
    NAMED(NEIGHBOR_ALLTOALLV),
    NAMED(NEIGHBOR_ALLTOALLW),
    NAMED(COMM_CREATE),
};

static inline CpTracedEvent *enter(CpMpiComm *comm, Kind kind, CpMpiData data, CpMpiHandle op,
                                   int root)
{
    CpTracedEvent *event = cp_mpi_event_take(comm, CP_EVENT_COLLECTIVE, names[kind], data, root);
    int64_t seq = comm->next_seq[kind]++, position = CP_PEEK(comm->traced->entered);
    if (event) {
        event->shape.method = op ? cp_mpi_constant(cp_mpi_handle(op))->name : NULL;
        event->seq = seq;
        event->position = position;
        cp_mpi_event_start(event, CP_EVENT_RUNNING);
    }
    CP_PUBLISH(comm->traced->entered, position + 1);
    return event;
}

CpTracedEvent *cp_mpi_event_enter_creation(CpMpiComm *parent)
{
    return parent ? enter(parent, COMM_CREATE, CP_MPI_NO_DATA, 0, -1) : NULL;
}

static int64_t sum(const int *counts, const CpTracedComm *comm)
{
    int64_t total = 0;
    for (int rank = 0; counts && rank < comm->ranks; rank++)
        total += counts[rank];
    return total;
}

static CpMpiData sum_typed(const int *counts, const void *types, const CpTracedComm *comm)
{
    CpMpiData total = {0};
    for (int rank = 0; counts && types && rank < comm->ranks; rank++) {
        int64_t bytes = cp_mpi_data(counts[rank], cp_mpi_handle_at(types, rank)).bytes;
        total.bytes += bytes > 0 ? bytes : 0;
    }
    return total;
}

/* `data` is evaluated only for a traced communicator, which it knows as `comm`. */
#define ENTER(kind, data, op, root)                                                                \
    CpMpiComm *found = cp_mpi_comm_find(handle);                                                   \
    const CpTracedComm *comm __attribute__((unused)) = found ? found->traced : NULL;               \
    CpTracedEvent *event = found ? enter(found, kind, data, op, root) : NULL

#define WRAP_PAIR(blocking, immediate, kind, parameters, arguments, data, op, root)                \
    CP_MPI_WRAP(blocking, parameters, arguments)                                                   \
    {                                                                                              \
        ENTER(kind, data, op, root);                                                               \
        return cp_mpi_event_finish(event, next arguments);                                         \
    }                                                                                              \
    CP_MPI_WRAP(immediate, (CP_MPI_LIST parameters, void *request),                                \
                (CP_MPI_LIST arguments, request))                                                  \
    {                                                                                              \
        ENTER(kind, data, op, root);                                                               \
        return cp_mpi_event_post(event, next(CP_MPI_LIST arguments, request), request);            \
    }

/* The three ways to describe a buffer. The arguments of `send` are send_buffer, send_count and so
 * on. */
#define PLAIN(side) void *side##_buffer, int side##_count, CpMpiHandle side##_type
#define PLAIN_OF(side) side##_buffer, side##_count, side##_type
#define VARIED(side)                                                                               \
    void *side##_buffer, const int *side##_counts, void *side##_at, CpMpiHandle side##_type
#define VARIED_OF(side) side##_buffer, side##_counts, side##_at, side##_type
#define TYPED(side)                                                                                \
    void *side##_buffer, const int *side##_counts, void *side##_at, void *side##_types
#define TYPED_OF(side) side##_buffer, side##_counts, side##_at, side##_types

#define ONE_BLOCK(side) cp_mpi_data(side##_count, side##_type)
#define ALL_BLOCKS(side) cp_mpi_data((int64_t)side##_count * comm->ranks, side##_type)
#define ALL_VARIED(side) cp_mpi_data(sum(side##_counts, comm), side##_type)
#define ALL_TYPED(side) sum_typed(side##_counts, side##_types, comm)

#define WRAP_REDUCTION(blocking, immediate, kind, count_type, elements)                            \
    WRAP_PAIR(blocking, immediate, kind,                                                           \
              (void *send, void *recv, count_type count, CpMpiHandle type, CpMpiHandle op,         \
               CpMpiHandle handle),                                                                \
              (send, recv, count, type, op, handle), cp_mpi_data(elements, type), op, CP_NO_PEER)

#define WRAP_EXCHANGE(blocking, immediate, kind, SEND, RECV, data)                                 \
    WRAP_PAIR(blocking, immediate, kind, (SEND(send), RECV(recv), CpMpiHandle handle),             \
              (SEND##_OF(send), RECV##_OF(recv), handle), data, 0, CP_NO_PEER)

#define WRAP_ROOTED(blocking, immediate, kind, SEND, RECV, at_root, elsewhere)                     \
    WRAP_PAIR(blocking, immediate, kind, (SEND(send), RECV(recv), int root, CpMpiHandle handle),   \
              (SEND##_OF(send), RECV##_OF(recv), root, handle),                                    \
              root == comm->rank ? (at_root) : (elsewhere), 0, root)

/* clang-format off */
WRAP_PAIR(Barrier, Ibarrier, BARRIER, (CpMpiHandle handle), (handle), CP_MPI_NO_DATA, 0,
          CP_NO_PEER)
WRAP_PAIR(Bcast, Ibcast, BROADCAST, (PLAIN(data), int root, CpMpiHandle handle),
          (PLAIN_OF(data), root, handle), ONE_BLOCK(data), 0, root)
WRAP_PAIR(Reduce, Ireduce, REDUCE,
          (void *send, PLAIN(recv), CpMpiHandle op, int root, CpMpiHandle handle),
          (send, PLAIN_OF(recv), op, root, handle), ONE_BLOCK(recv), op, root)

WRAP_REDUCTION(Allreduce, Iallreduce, ALLREDUCE, int, count)
WRAP_REDUCTION(Scan, Iscan, SCAN, int, count)
WRAP_REDUCTION(Exscan, Iexscan, EXSCAN, int, count)
WRAP_REDUCTION(Reduce_scatter_block, Ireduce_scatter_block, REDUCE_SCATTER, int,
               (int64_t)count * comm->ranks)
WRAP_REDUCTION(Reduce_scatter, Ireduce_scatter, REDUCE_SCATTER, const int *, sum(count, comm))

WRAP_EXCHANGE(Allgather, Iallgather, ALLGATHER, PLAIN, PLAIN, ALL_BLOCKS(recv))
WRAP_EXCHANGE(Allgatherv, Iallgatherv, ALLGATHERV, PLAIN, VARIED, ALL_VARIED(recv))
WRAP_EXCHANGE(Alltoall, Ialltoall, ALLTOALL, PLAIN, PLAIN, ALL_BLOCKS(recv))
WRAP_EXCHANGE(Alltoallv, Ialltoallv, ALLTOALLV, VARIED, VARIED,
              send_buffer == cp_mpi.in_place ? ALL_VARIED(recv) : ALL_VARIED(send))
WRAP_EXCHANGE(Alltoallw, Ialltoallw, ALLTOALLW, TYPED, TYPED,
              send_buffer == cp_mpi.in_place ? ALL_TYPED(recv) : ALL_TYPED(send))

WRAP_ROOTED(Gather, Igather, GATHER, PLAIN, PLAIN, ALL_BLOCKS(recv), ALL_BLOCKS(send))
WRAP_ROOTED(Gatherv, Igatherv, GATHERV, PLAIN, VARIED, ALL_VARIED(recv), ONE_BLOCK(send))
WRAP_ROOTED(Scatter, Iscatter, SCATTER, PLAIN, PLAIN, ALL_BLOCKS(send), ALL_BLOCKS(recv))
WRAP_ROOTED(Scatterv, Iscatterv, SCATTERV, VARIED, PLAIN, ALL_VARIED(send), ONE_BLOCK(recv))

WRAP_EXCHANGE(Neighbor_allgather, Ineighbor_allgather, NEIGHBOR_ALLGATHER, PLAIN, PLAIN,
              CP_MPI_NO_DATA)
WRAP_EXCHANGE(Neighbor_allgatherv, Ineighbor_allgatherv, NEIGHBOR_ALLGATHERV, PLAIN, VARIED,
              CP_MPI_NO_DATA)
WRAP_EXCHANGE(Neighbor_alltoall, Ineighbor_alltoall, NEIGHBOR_ALLTOALL, PLAIN, PLAIN,
              CP_MPI_NO_DATA)
WRAP_EXCHANGE(Neighbor_alltoallv, Ineighbor_alltoallv, NEIGHBOR_ALLTOALLV, VARIED, VARIED,
              CP_MPI_NO_DATA)
WRAP_EXCHANGE(Neighbor_alltoallw, Ineighbor_alltoallw, NEIGHBOR_ALLTOALLW, TYPED, TYPED,
              CP_MPI_NO_DATA)
/* clang-format on */
