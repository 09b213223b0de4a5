#include "config.h"
#include "bench/collective/operation.h"

enum { WIDEST_WINDOW = 64, WINDOW_BYTES = 64 << 20 };

extern const CpOperation cp_allreduce, cp_allgather, cp_alltoall, cp_alltoallv, cp_reduce_scatter,
    cp_broadcast, cp_reduce, cp_gather, cp_scatter, cp_sendrecv, cp_hypercube, cp_barrier,
    cp_latency, cp_bandwidth, cp_bibandwidth;

static const CpOperation *const operations[CP_COLLECTIVE_COUNT + 1] = {
    [CP_ALLREDUCE] = &cp_allreduce,
    [CP_ALLGATHER] = &cp_allgather,
    [CP_ALLTOALL] = &cp_alltoall,
    [CP_ALLTOALLV] = &cp_alltoallv,
    [CP_REDUCE_SCATTER] = &cp_reduce_scatter,
    [CP_BROADCAST] = &cp_broadcast,
    [CP_REDUCE] = &cp_reduce,
    [CP_GATHER] = &cp_gather,
    [CP_SCATTER] = &cp_scatter,
    [CP_SENDRECV] = &cp_sendrecv,
    [CP_HYPERCUBE] = &cp_hypercube,
    [CP_BARRIER] = &cp_barrier,
    [CP_LATENCY] = &cp_latency,
    [CP_BANDWIDTH] = &cp_bandwidth,
    [CP_BIBANDWIDTH] = &cp_bibandwidth,
};

const CpOperation *cp_operation_of(CpCollectiveKind kind)
{
    return operations[kind];
}

bool cp_piece_of_each_rank(const CpCall *call, int index, int64_t first, CpPiece *piece)
{
    *piece = (CpPiece){index * call->count, call->count, index, first};
    return index < call->ranks;
}

bool cp_piece_single(const CpCall *call, int index, int source, int64_t first, CpPiece *piece)
{
    *piece = (CpPiece){0, call->count, source, first};
    return index == 0;
}

const char *cp_pairs_unmet_need(int ranks)
{
    return ranks % 2 ? "an even number of ranks" : NULL;
}

bool cp_piece_of_partner(const CpCall *call, int index, CpPiece *piece)
{
    return cp_piece_single(call, index, cp_partner_of(call), 0, piece);
}

int cp_two_steps(int ranks)
{
    (void)ranks;
    return 2;
}

/* OSU's 64, and fewer of those that fill the wire by themselves. */
int cp_window_of(int64_t bytes)
{
    if (bytes <= WINDOW_BYTES / WIDEST_WINDOW)
        return WIDEST_WINDOW;
    return bytes < WINDOW_BYTES ? (int)(WINDOW_BYTES / bytes) : 1;
}

bool cp_window_exchange(const CpCall *call, bool sending, bool receiving)
{
    int window = cp_window_of(call->bytes), partner = cp_partner_of(call);
    bool ok = cp_comm_group_start(call->comm, call->error);
    for (int i = 0; ok && receiving && i < window; i++)
        ok = cp_comm_receive(call->comm, call->receive, call->bytes, partner, call->error);
    for (int i = 0; ok && sending && i < window; i++)
        ok = cp_comm_send(call->comm, call->send, call->bytes, partner, call->error);
    return ok && cp_comm_group_end(call->comm, call->error);
}
