/* One adapter for each version of the interface. NCCL takes the newest that it knows; it could
 * convert down to an older one, but loses data on the way. */
#include "config.h"
#include "trace/nccl/events.h"

#include "core/dtype.h"

/* Failing would not stop NCCL from calling us, so these always succeed. */
static int init(int version, void **context, int *mask, const char *name, uint64_t id, int nodes,
                int ranks, int rank)
{
    CpTracedComm *comm = *context = cp_nccl_open(version, mask);
    if (comm && version >= 4)
        cp_nccl_identify(comm, id, name, rank, ranks, nodes);
    return 0;
}

#define DEFINE_EARLY_INIT(version)                                                                 \
    static int init_v##version(void **context, int *mask)                                          \
    {                                                                                              \
        return init(version, context, mask, NULL, 0, 0, 0, 0);                                     \
    }

#define DEFINE_LATE_INIT(version)                                                                  \
    static int init_v##version(void **context, uint64_t id, int *mask, const char *name,           \
                               int nodes, int ranks, int rank, CpNcclLogger *log)                  \
    {                                                                                              \
        (void)log;                                                                                 \
        return init(version, context, mask, name, id, nodes, ranks, rank);                         \
    }

DEFINE_EARLY_INIT(1)
DEFINE_EARLY_INIT(2)
DEFINE_EARLY_INIT(3)
DEFINE_LATE_INIT(5)
DEFINE_LATE_INIT(6)

static int init_v4(void **context, int *mask, const char *name, uint64_t id, int nodes, int ranks,
                   int rank, CpNcclLogger *log)
{
    (void)log;
    return init(4, context, mask, name, id, nodes, ranks, rank);
}

/* Before version 4 a communicator says who it is only with its operations. */
static void identify_once(CpTracedComm *comm, uint64_t id, const char *name, int rank)
{
    if (comm && CP_PEEK(comm->state) == CP_COMM_CLAIMED)
        cp_nccl_identify(comm, id, name, rank, 0, 0);
}

static void *start_p2p(CpTracedComm *comm, const char *func, const char *dtype, size_t count,
                       int peer, uint8_t channels)
{
    const CpShape shape = {.comm = comm,
                           .name = func,
                           .dtype = dtype,
                           .count = (int64_t)count,
                           .peer = peer,
                           .kind = CP_EVENT_P2P,
                           .channels = channels};
    return cp_nccl_start_operation(&shape, 0, NULL, comm && count > 0 && peer != comm->rank);
}

/* The versions have these members under the same names, in different places. */
#define CALL_SHAPE(context, call)                                                                  \
    .comm = (context), .name = (call).func, .dtype = (call).dtype, .count = (int64_t)(call).count, \
    .peer = (call).root, .kind = CP_EVENT_COLLECTIVE

#define START_COLL(context, coll, announced)                                                       \
    cp_nccl_start_operation(&(CpShape){CALL_SHAPE(context, coll), .method = (coll).algorithm,      \
                                       .protocol = (coll).protocol, .channels = (coll).channels},  \
                            (int64_t)(coll).seq, announced, true)

#define START_P2P(context, p2p, channels)                                                          \
    start_p2p(context, (p2p).func, (p2p).dtype, (p2p).count, (p2p).peer, channels)

/* A proxy event's context may be another process's, and is never used. */
#define START_OTHER(context, event, gpu_ns)                                                        \
    ((event)->type == CP_NCCL_KERNEL_CH ? cp_nccl_start_channel((event)->parent, gpu_ns)           \
     : (event)->type == CP_NCCL_GROUP   ? cp_nccl_start_group(context)                             \
     : (event)->type == CP_NCCL_PROXY_OP                                                           \
         ? cp_nccl_start_proxy((event)->parent, &(event)->proxy_op)                                \
     : (event)->type == CP_NCCL_PROXY_STEP ? cp_nccl_start_step((event)->parent, (event)->step)    \
                                           : NULL)

#define NAME_IN(names, code) ((code) < sizeof(names) / sizeof *(names) ? (names)[code] : NULL)

static const char *dtype_name(uint8_t code)
{
    return code < CP_DTYPE_COUNT ? cp_dtype_name((CpDtype)code) : NULL;
}

static int start_v1(void *context, void **handle, void *descriptor)
{
    static const char *const funcs[] = {"Broadcast", "Reduce",   "AllGather", "ReduceScatter",
                                        "AllReduce", "SendRecv", "Send",      "Recv"};
    static const char *const algorithms[] = {
        "TREE", "RING", "COLLNET_DIRECT", "COLLNET_CHAIN", "NVLS", "NVLS_TREE", "PAT"};
    static const char *const protocols[] = {"LL", "LL128", "SIMPLE"};
    const CpNcclEventV1 *event = descriptor;
    if (event->type == CP_NCCL_COLL) {
        identify_once(context, event->coll.comm_id, event->coll.comm_name, event->rank);
        const CpShape shape = {.comm = context,
                               .name = NAME_IN(funcs, event->coll.func),
                               .dtype = dtype_name(event->coll.dtype),
                               .method = NAME_IN(algorithms, event->coll.algorithm),
                               .protocol = NAME_IN(protocols, event->coll.protocol),
                               .count = (int64_t)event->coll.count,
                               .peer = event->coll.root,
                               .kind = CP_EVENT_COLLECTIVE,
                               .channels = event->coll.channels};
        *handle = cp_nccl_start_operation(&shape, (int64_t)event->coll.seq, NULL, true);
    } else if (event->type == CP_NCCL_P2P) {
        identify_once(context, event->p2p.comm_id, event->p2p.comm_name, event->rank);
        *handle = start_p2p(context, NAME_IN(funcs, event->p2p.func), dtype_name(event->p2p.dtype),
                            event->p2p.count, event->p2p.peer, 0);
    } else {
        *handle = START_OTHER(context, event, CP_NO_INTEGER);
    }
    return 0;
}

#define DEFINE_MIDDLE_START(version)                                                               \
    static int start_v##version(void *context, void **handle, void *descriptor)                    \
    {                                                                                              \
        const CpNcclEventV##version *event = descriptor;                                           \
        if (event->type == CP_NCCL_COLL) {                                                         \
            identify_once(context, event->coll.comm_id, event->coll.comm_name, event->rank);       \
            *handle = START_COLL(context, event->coll, NULL);                                      \
        } else if (event->type == CP_NCCL_P2P) {                                                   \
            identify_once(context, event->p2p.comm_id, event->p2p.comm_name, event->rank);         \
            *handle = START_P2P(context, event->p2p, 0);                                           \
        } else {                                                                                   \
            *handle = START_OTHER(context, event, CP_NO_INTEGER);                                  \
        }                                                                                          \
        return 0;                                                                                  \
    }

DEFINE_MIDDLE_START(2)
DEFINE_MIDDLE_START(3)

static int start_v4(void *context, void **handle, void *descriptor)
{
    const CpNcclEventV4 *event = descriptor;
    if (event->type == CP_NCCL_COLL)
        *handle = START_COLL(context, event->coll, NULL);
    else if (event->type == CP_NCCL_P2P)
        *handle = START_P2P(context, event->p2p, event->p2p.channels);
    else
        *handle = START_OTHER(context, event, (int64_t)event->kernel_ch.gpu_ns);
    return 0;
}

static int start_v5(void *context, void **handle, void *descriptor)
{
    const CpNcclEventV5 *event = descriptor;
    if (event->type == CP_NCCL_COLL)
        *handle = START_COLL(context, event->coll, event->parent);
    else if (event->type == CP_NCCL_P2P)
        *handle = START_P2P(context, event->p2p, event->p2p.channels);
    else if (event->type == CP_NCCL_COLL_API && !event->coll_api.graph_captured)
        *handle = cp_nccl_announce(&(CpShape){CALL_SHAPE(context, event->coll_api)});
    else if (event->type == CP_NCCL_CE_COLL)
        *handle = cp_nccl_start_operation(
            &(CpShape){CALL_SHAPE(context, event->ce_coll), .method = "COPY_ENGINE"},
            (int64_t)event->ce_coll.seq, event->parent, false);
    else
        *handle = START_OTHER(context, event, (int64_t)event->kernel_ch.gpu_ns);
    return 0;
}

#define EXPORT_PROFILER(version, form, start)                                                      \
    __attribute__((visibility("default"))) CpNcclProfiler ncclProfiler_v##version = {              \
        .name = "commsperf",                                                                       \
        .init.form = init_v##version,                                                              \
        .start_event = (start),                                                                    \
        .stop_event = cp_nccl_stop,                                                                \
        .record_state = cp_nccl_record_state,                                                      \
        .finalize = cp_nccl_close,                                                                 \
    }

EXPORT_PROFILER(1, v1, start_v1);
EXPORT_PROFILER(2, v1, start_v2);
EXPORT_PROFILER(3, v1, start_v3);
EXPORT_PROFILER(4, v4, start_v4);
EXPORT_PROFILER(5, v5, start_v5);
EXPORT_PROFILER(6, v5, start_v5);
