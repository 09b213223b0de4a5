/* The stand-in's collectives, sends, receives and groups. */
#include "config.h"
#include "tests/standins/nccl/internal.h"

#include <stddef.h>

#include "core/dtype.h"

enum { MOST_GROUPED = 1024 };

typedef struct {
    size_t count;
    CpNcclCall calls[MOST_GROUPED];
} Group;

static _Thread_local Group group;
static _Thread_local int depth;

static void do_nothing(const void *data)
{
    (void)data;
}

static void exchange(const void *data)
{
    const Group *queued = data;
    cp_nccl_exchange(queued->calls, queued->count);
}

ncclResult_t ncclGroupStart(void)
{
    depth++;
    return ncclSuccess;
}

/* Work runs in the thread that submits it, so one stream must carry that of all local ranks. */
ncclResult_t ncclGroupEnd(void)
{
    if (depth == 0)
        cp_standin_misuse("ncclGroupEnd without ncclGroupStart");
    if (--depth > 0)
        return ncclSuccess;
    int device;
    cudaError_t status = cudaGetDevice(&device);
    for (size_t i = 0; status == cudaSuccess && i < group.count; i++) {
        const CpNcclCall *call = &group.calls[i];
        cudaSetDevice(call->comm->device);
        if (cp_standin_device_of_stream(call->stream) != call->comm->device)
            cp_standin_misuse("%s was given a stream of another GPU", call->function);
        status = cp_standin_submit(
            call->stream, i + 1 < group.count ? do_nothing : exchange, &group,
            i + 1 < group.count ? 0 : offsetof(Group, calls) + group.count * sizeof *call);
    }
    group.count = 0;
    return status || cudaSetDevice(device) ? ncclUnhandledCudaError : ncclSuccess;
}

static void check_buffers(const CpNcclCall *call)
{
    size_t block = call->count * cp_nccl_type_bytes(call->type),
           all = block * (size_t)call->comm->ranks;
    size_t sent = call->to == CP_TO_NOBODY ? 0 : call->own_block_for_each ? all : block;
    size_t received = call->from == CP_TO_NOBODY                  ? 0
                      : call->from == CP_TO_ALL && !call->reduces ? all
                                                                  : block;
    if ((sent && cp_standin_device_of(call->send, sent) != call->comm->device) ||
        (received && cp_standin_device_of(call->receive, received) != call->comm->device))
        cp_standin_misuse("%s was given a buffer that is not on its GPU", call->function);
    if (!sent || !received || call->send + sent <= call->receive ||
        call->receive + received <= call->send)
        return;
    size_t own = block * (size_t)call->comm->rank;
    if (call->send + (sent > received ? own : 0) != call->receive + (received > sent ? own : 0))
        cp_standin_misuse("%s was given buffers that overlap, but are not in place",
                          call->function);
}

static ncclResult_t queue(CpNcclCall call, int since_minor)
{
    if (!cp_nccl_enter(call.function, since_minor, call.comm, call.count, call.receive))
        return ncclSystemError;
    int own_op = (int)call.op - (int)ncclNumOps;
    if (call.peer < 0 || call.peer >= call.comm->ranks || own_op >= call.comm->op_count)
        return ncclInvalidArgument;
    if (call.comm->ranks == 1 && (int)call.type >= CP_F8E4M3 && call.op >= ncclAvg)
        return ncclInvalidArgument; /* as NCCL 2.28 does */
    if (group.count == MOST_GROUPED)
        cp_standin_misuse("a group has over %d calls", MOST_GROUPED);
    check_buffers(&call);
    call.multiplies = own_op >= 0;
    call.factor = call.multiplies ? call.comm->factors[own_op] : 0;
    ncclGroupStart();
    group.calls[group.count++] = call;
    return ncclGroupEnd();
}

#define CALL(...)                                                                                  \
    (CpNcclCall)                                                                                   \
    {                                                                                              \
        __func__, comm, stream, __VA_ARGS__                                                        \
    }
#define AT_ROOT (comm->rank == root ? CP_TO_ALL : CP_TO_NOBODY)

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream)
{
    return queue(
        CALL(sendbuff, recvbuff, count, datatype, CP_TO_ALL, CP_TO_ALL, .reduces = true, .op = op),
        0);
}

ncclResult_t ncclReduce(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream)
{
    return queue(CALL(sendbuff, recvbuff, count, datatype, CP_TO_ONE, AT_ROOT, root,
                      .reduces = true, .op = op),
                 0);
}

ncclResult_t ncclReduceScatter(const void *sendbuff, void *recvbuff, size_t recvcount,
                               ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                               cudaStream_t stream)
{
    return queue(CALL(sendbuff, recvbuff, recvcount, datatype, CP_TO_ALL, CP_TO_ALL,
                      .own_block_for_each = true, .reduces = true, .op = op),
                 0);
}

ncclResult_t ncclAllGather(const void *sendbuff, void *recvbuff, size_t sendcount,
                           ncclDataType_t datatype, ncclComm_t comm, cudaStream_t stream)
{
    return queue(CALL(sendbuff, recvbuff, sendcount, datatype, CP_TO_ALL, .from = CP_TO_ALL), 0);
}

ncclResult_t ncclBroadcast(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, int root, ncclComm_t comm, cudaStream_t stream)
{
    return queue(CALL(sendbuff, recvbuff, count, datatype, AT_ROOT, CP_TO_ONE, .peer = root), 0);
}

ncclResult_t ncclSend(const void *sendbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream)
{
    return queue(CALL(sendbuff, NULL, count, datatype, CP_TO_ONE, CP_TO_NOBODY, peer,
                      .point_to_point = true),
                 7);
}

ncclResult_t ncclRecv(void *recvbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream)
{
    return queue(CALL(NULL, recvbuff, count, datatype, CP_TO_NOBODY, CP_TO_ONE, peer,
                      .point_to_point = true),
                 7);
}

#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 28, 0)
ncclResult_t ncclAlltoAll(const void *sendbuff, void *recvbuff, size_t count,
                          ncclDataType_t datatype, ncclComm_t comm, cudaStream_t stream)
{
    return queue(
        CALL(sendbuff, recvbuff, count, datatype, CP_TO_ALL, CP_TO_ALL, .own_block_for_each = true),
        28);
}

ncclResult_t ncclGather(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype,
                        int root, ncclComm_t comm, cudaStream_t stream)
{
    return queue(CALL(sendbuff, recvbuff, count, datatype, CP_TO_ONE, AT_ROOT, .peer = root), 28);
}

ncclResult_t ncclScatter(const void *sendbuff, void *recvbuff, size_t count,
                         ncclDataType_t datatype, int root, ncclComm_t comm, cudaStream_t stream)
{
    return queue(CALL(sendbuff, recvbuff, count, datatype, AT_ROOT, CP_TO_ONE, root,
                      .own_block_for_each = true),
                 28);
}
#endif
