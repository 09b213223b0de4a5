#include "config.h"
#include "tests/trace/nccl_calls.h"

#include <unistd.h>

enum { KERNEL_LAUNCH = 1 << 11, GROUP_START_STOP = 23, GROUP_END_START = 24 };
enum { FLOAT_CODE = 7, RING_CODE = 1, SIMPLE_CODE = 2, STEPS = 2, STEP_BYTES = 512 };

static const char *const func_names[] = {"Broadcast", "Reduce",   "AllGather", "ReduceScatter",
                                         "AllReduce", "SendRecv", "Send",      "Recv"};
static int mask;
static pid_t pid;

static bool wanted(int types)
{
    return __atomic_load_n(&mask, __ATOMIC_RELAXED) & types;
}

static void say_nothing(int level, unsigned long flags, const char *file, int line,
                        const char *format, ...)
{
    (void)level, (void)flags, (void)file, (void)line, (void)format;
}

void cp_host_init(CpHostComm *comm)
{
    const CpNcclProfiler *plugin = comm->plugin;
    __atomic_store_n(&pid, getpid(), __ATOMIC_RELAXED);
    if (comm->version < 4)
        plugin->init.v1(&comm->context, &mask);
    else if (comm->version == 4)
        plugin->init.v4(&comm->context, &mask, "world", comm->id, 1, comm->ranks, comm->rank,
                        say_nothing);
    else
        plugin->init.v5(&comm->context, comm->id, &mask, "world", 1, comm->ranks, comm->rank,
                        say_nothing);
}

static void *start(const CpHostComm *comm, void *descriptor)
{
    void *handle = NULL;
    comm->plugin->start_event(comm->context, &handle, descriptor);
    return handle;
}

static void stop(const CpHostComm *comm, void *handle)
{
    if (handle)
        comm->plugin->stop_event(handle);
}

static void record(const CpHostComm *comm, void *handle, int state, CpNcclState arguments)
{
    if (handle)
        comm->plugin->record_state(handle, state, &arguments);
}

/* NOLINTBEGIN(bugprone-branch-clone): it takes different versions' descriptors for the same. */
#define START(version, ...) start(comm, &(CpNcclEventV##version){__VA_ARGS__})

/* For the members that all versions share. Those before 5 have a one-byte type. */
#define START_ANY(...) (comm->version < 5 ? START(2, __VA_ARGS__) : START(5, __VA_ARGS__))

static void *start_collective(CpHostComm *comm, const CpHostWork *work, void *parent)
{
    uint64_t seq = comm->next_seq[work->func]++;
#define HEAD .type = CP_NCCL_COLL, .parent = parent, .rank = comm->rank
#define CALL .seq = seq, .count = work->count, .root = work->peer, .channels = comm->channels
#define NAMES                                                                                      \
    .func = func_names[work->func], .dtype = "ncclFloat32", .algorithm = "RING",                   \
    .protocol = "SIMPLE"
    switch (comm->version) {
    case 1:
        return START(1, HEAD,
                     .coll = {CALL, .comm_id = comm->id, .func = work->func, .dtype = FLOAT_CODE,
                              .algorithm = RING_CODE, .protocol = SIMPLE_CODE});
    case 2:
        return START(2, HEAD, .coll = {CALL, NAMES, .comm_id = comm->id});
    case 3:
        return START(3, HEAD, .coll = {CALL, NAMES, .comm_id = comm->id});
    case 4:
        return START(4, HEAD, .coll = {CALL, NAMES});
    default:
        return START(5, HEAD, .coll = {CALL, NAMES, .group = work->group});
    }
}

static void *start_message(CpHostComm *comm, const CpHostWork *work, void *parent)
{
#define MESSAGE_HEAD .type = CP_NCCL_P2P, .parent = parent, .rank = comm->rank
#define MESSAGE                                                                                    \
    .func = func_names[work->func], .dtype = "ncclFloat32", .count = work->count, .peer = work->peer
    switch (comm->version) {
    case 1:
        return START(1, MESSAGE_HEAD,
                     .p2p = {.comm_id = comm->id,
                             .func = work->func,
                             .dtype = FLOAT_CODE,
                             .count = work->count,
                             .peer = work->peer});
    case 2:
    case 3:
        return START(2, MESSAGE_HEAD, .p2p = {MESSAGE, .comm_id = comm->id});
    case 4:
        return START(4, MESSAGE_HEAD, .p2p = {MESSAGE, .channels = comm->channels});
    default:
        return START(5, MESSAGE_HEAD,
                     .p2p = {MESSAGE, .channels = comm->channels, .group = work->group});
    }
}

static void *call_api(CpHostComm *comm, CpHostWork *work)
{
    work->group_api = START(5, .type = CP_NCCL_GROUP_API);
    record(comm, work->group_api, GROUP_START_STOP, (CpNcclState){0});
    void *api = START(5, .type = work->func >= CP_HOST_SEND ? CP_NCCL_P2P_API : CP_NCCL_COLL_API,
                      .parent = work->group_api,
                      .coll_api = {.func = func_names[work->func],
                                   .count = work->count,
                                   .dtype = "ncclFloat32",
                                   .root = work->peer});
    stop(comm, api);
    record(comm, work->group_api, GROUP_END_START, (CpNcclState){0});
    return api;
}

void cp_host_launch(CpHostComm *comm, CpHostWork *work)
{
    work->group_api = work->group = work->handle = NULL;
    if (!wanted(~0))
        return;
    void *api = comm->version >= 5 ? call_api(comm, work) : NULL;
    work->group = START_ANY(.type = CP_NCCL_GROUP);
    void *parent = comm->version >= 5 ? api : work->group;
    if (parent || comm->version >= 5)
        work->handle = work->func >= CP_HOST_SEND ? start_message(comm, work, parent)
                                                  : start_collective(comm, work, parent);
}

void cp_host_end_launch(CpHostComm *comm, CpHostWork *work)
{
    stop(comm, work->handle);
    stop(comm, work->group);
    if (comm->version >= 5 && wanted(KERNEL_LAUNCH))
        stop(comm, START(5, .type = KERNEL_LAUNCH, .parent = work->group_api));
    stop(comm, work->group_api);
}

static void *start_proxy(CpHostComm *comm, void *parent, pid_t owner)
{
    void *proxy =
        START_ANY(.type = CP_NCCL_PROXY_OP, .parent = parent, .rank = comm->rank,
                  .proxy_op = {owner, 0, (comm->rank + 1) % comm->ranks, STEPS, STEP_BYTES, 1});
    record(comm, proxy, comm->version < 4 ? CP_NCCL_OP_SEND_POSTED : CP_NCCL_OP_IN_PROGRESS,
           (CpNcclState){0});
    return proxy;
}

static void finish_proxy(CpHostComm *comm, void *proxy)
{
    for (int number = 0; number < STEPS && wanted(CP_NCCL_PROXY_STEP); number++) {
        void *step = START_ANY(.type = CP_NCCL_PROXY_STEP, .parent = proxy, .step = number);
        record(comm, step, CP_NCCL_STEP_SEND_GPU_WAIT, (CpNcclState){0});
        if (comm->version >= 4)
            record(comm, step, CP_NCCL_STEP_SEND_PEER_WAIT, (CpNcclState){0});
        record(comm, step, CP_NCCL_STEP_SEND_WAIT, (CpNcclState){.transferred_bytes = STEP_BYTES});
        stop(comm, step);
    }
    stop(comm, proxy);
}

static bool reports_kernels(const CpHostComm *comm)
{
    return comm->version >= 3 && wanted(CP_NCCL_KERNEL_CH);
}

void cp_host_start_kernel(CpHostComm *comm, CpHostWork *work, uint64_t gpu_ns)
{
    for (int channel = 0; channel < comm->channels && reports_kernels(comm); channel++)
        work->channels[channel] = START_ANY(.type = CP_NCCL_KERNEL_CH, .parent = work->handle,
                                            .kernel_ch = {channel, gpu_ns + 10ULL * channel});
    work->proxy = comm->network && wanted(CP_NCCL_PROXY_OP | CP_NCCL_PROXY_STEP)
                      ? start_proxy(comm, work->handle, __atomic_load_n(&pid, __ATOMIC_RELAXED))
                      : NULL;
}

void cp_host_stop_kernel(CpHostComm *comm, CpHostWork *work, uint64_t gpu_ns)
{
    if (work->proxy)
        finish_proxy(comm, work->proxy);
    for (int channel = 0; channel < comm->channels && reports_kernels(comm); channel++) {
        if (comm->version >= 4)
            record(comm, work->channels[channel], CP_NCCL_KERNEL_CH_STOP,
                   (CpNcclState){.gpu_ns = gpu_ns + 10ULL * channel});
        stop(comm, work->channels[channel]);
    }
}

void cp_host_surprise(CpHostComm *comm, void *stale_handle)
{
    CpHostComm foreign = *comm;
    foreign.context = (void *)0xdead0000;
    finish_proxy(&foreign, start_proxy(&foreign, (void *)0xbeef0000, getpid() + 1));
    /* In containers, two processes may have the same number. */
    finish_proxy(&foreign, start_proxy(&foreign, (void *)0xbeef0000, getpid()));
    stop(comm, stale_handle);
    stop(comm, START_ANY(.type = CP_NCCL_PROXY_CTRL));
    if (comm->version < 5)
        return;
    stop(comm, START(5, .type = 1 << 20));
    CpHostWork symmetric = {CP_HOST_ALLREDUCE, .count = 3};
    call_api(comm, &symmetric);
    stop(comm, symmetric.group_api);
    if (comm->version < 6 || !wanted(CP_NCCL_CE_COLL))
        return;
    CpHostWork copied = {CP_HOST_ALLGATHER, .count = 5};
    void *api = call_api(comm, &copied);
    stop(comm,
         START(5, .type = CP_NCCL_CE_COLL, .parent = api,
               .ce_coll = {.seq = 1000, .func = "AllGather", .count = 5, .dtype = "ncclFloat32"}));
    stop(comm, copied.group_api);
}
/* NOLINTEND(bugprone-branch-clone) */
