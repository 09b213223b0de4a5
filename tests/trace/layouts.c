/* Compiles only if our declarations of NCCL's profiler interface have the published layouts.
 * tests/trace/nccl.bats can also hold them against the headers of NCCL's example plugin. */
#include "trace/nccl/interface.h"

#ifdef WITH_NCCL_HEADERS
#define WITH_NCCL(condition) (condition)
#else
#define WITH_NCCL(condition) true
#endif

#define WIDTH(type, member) sizeof(__typeof__(((type *)0)->member))
#define SAME(our_type, ours, their_type, theirs, offset)                                           \
    _Static_assert(offsetof(our_type, ours) == (offset) &&                                         \
                       WITH_NCCL(offsetof(their_type, theirs) == (offset) &&                       \
                                 WIDTH(our_type, ours) == WIDTH(their_type, theirs)),              \
                   #our_type "." #ours)
#define VALUE(ours, theirs, value)                                                                 \
    _Static_assert((ours) == (value) && WITH_NCCL((theirs) == (value)), #ours)

typedef CpNcclEventV5 CpNcclEventV6;
#define AT(v, ours, theirs, offset)                                                                \
    SAME(CpNcclEventV##v, ours, ncclProfilerEventDescr_v##v##_t, theirs, offset)
#define IN_TABLE(v, ours, theirs, offset)                                                          \
    SAME(CpNcclProfiler, ours, ncclProfiler_v##v##_t, theirs, offset)

#define COMMON(v, bytes)                                                                           \
    VALUE(sizeof(CpNcclEventV##v), sizeof(ncclProfilerEventDescr_v##v##_t), bytes);                \
    AT(v, type, type, 0);                                                                          \
    AT(v, parent, parentObj, 8);                                                                   \
    AT(v, rank, rank, 16);                                                                         \
    AT(v, proxy_op.pid, proxyOp.pid, 24);                                                          \
    AT(v, proxy_op.channel, proxyOp.channelId, 28);                                                \
    AT(v, proxy_op.peer, proxyOp.peer, 32);                                                        \
    AT(v, proxy_op.is_send, proxyOp.isSend, 44);                                                   \
    AT(v, step, proxyStep.step, 24);                                                               \
    IN_TABLE(v, init, init, 8);                                                                    \
    IN_TABLE(v, start_event, startEvent, 16);                                                      \
    IN_TABLE(v, stop_event, stopEvent, 24);                                                        \
    IN_TABLE(v, record_state, recordEventState, 32);                                               \
    IN_TABLE(v, finalize, finalize, 40)

#define EARLY(v, bytes, dtype_at, channels_at, algorithm_at, protocol_at)                          \
    COMMON(v, bytes);                                                                              \
    AT(v, coll.comm_name, coll.name, 24);                                                          \
    AT(v, coll.comm_id, coll.commHash, 32);                                                        \
    AT(v, coll.seq, coll.seqNumber, 40);                                                           \
    AT(v, coll.func, coll.func, 48);                                                               \
    AT(v, coll.count, coll.count, 72);                                                             \
    AT(v, coll.root, coll.root, 80);                                                               \
    AT(v, coll.dtype, coll.datatype, dtype_at);                                                    \
    AT(v, coll.channels, coll.nMaxChannels, channels_at);                                          \
    AT(v, coll.algorithm, coll.algo, algorithm_at);                                                \
    AT(v, coll.protocol, coll.proto, protocol_at);                                                 \
    AT(v, p2p.comm_name, p2p.name, 24);                                                            \
    AT(v, p2p.comm_id, p2p.commHash, 32);                                                          \
    AT(v, p2p.func, p2p.func, 40);                                                                 \
    AT(v, p2p.dtype, p2p.datatype, 56);                                                            \
    AT(v, p2p.count, p2p.count, 64);                                                               \
    AT(v, p2p.peer, p2p.peer, 72)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are members' names. */
#define CALL(v, ours, theirs)                                                                      \
    AT(v, ours.seq, theirs.seqNumber, 24);                                                         \
    AT(v, ours.func, theirs.func, 32);                                                             \
    AT(v, ours.count, theirs.count, 56);                                                           \
    AT(v, ours.root, theirs.root, 64);                                                             \
    AT(v, ours.dtype, theirs.datatype, 72)
/* NOLINTEND(bugprone-macro-parentheses) */

#define LATE(v, bytes)                                                                             \
    COMMON(v, bytes);                                                                              \
    CALL(v, coll, coll);                                                                           \
    AT(v, coll.channels, coll.nChannels, 80);                                                      \
    AT(v, coll.algorithm, coll.algo, 88);                                                          \
    AT(v, coll.protocol, coll.proto, 96);                                                          \
    AT(v, p2p.func, p2p.func, 24);                                                                 \
    AT(v, p2p.dtype, p2p.datatype, 40);                                                            \
    AT(v, p2p.count, p2p.count, 48);                                                               \
    AT(v, p2p.peer, p2p.peer, 56);                                                                 \
    AT(v, p2p.channels, p2p.nChannels, 60);                                                        \
    AT(v, kernel_ch.gpu_ns, kernelCh.pTimer, 32);                                                  \
    SAME(CpNcclState, gpu_ns, ncclProfilerEventStateArgs_v##v##_t, kernelCh.pTimer, 0);            \
    SAME(CpNcclState, transferred_bytes, ncclProfilerEventStateArgs_v##v##_t, proxyStep.transSize, \
         0)

#define API(v)                                                                                     \
    AT(v, coll_api.func, collApi.func, 24);                                                        \
    AT(v, coll_api.count, collApi.count, 32);                                                      \
    AT(v, coll_api.dtype, collApi.datatype, 40);                                                   \
    AT(v, coll_api.root, collApi.root, 48);                                                        \
    AT(v, coll_api.graph_captured, collApi.graphCaptured, 64)

EARLY(1, 120, 84, 104, 106, 107);
EARLY(2, 128, 88, 104, 112, 120);
EARLY(3, 120, 88, 96, 104, 112);
LATE(4, 104);
LATE(5, 112);
LATE(6, 112);
API(5);
API(6);
CALL(6, ce_coll, ceColl);

#define CODE(ours, theirs, value) VALUE((int)CP_NCCL_##ours, (int)ncclProfile##theirs, value)
CODE(GROUP, Group, 1);
CODE(COLL, Coll, 2);
CODE(P2P, P2p, 4);
CODE(PROXY_OP, ProxyOp, 8);
CODE(PROXY_STEP, ProxyStep, 16);
CODE(KERNEL_CH, KernelCh, 64);
CODE(COLL_API, CollApi, 512);
CODE(CE_COLL, CeColl, 4096);
CODE(STEP_SEND_WAIT, rProxyStepSendWait, 9);
CODE(STEP_RECV_WAIT, rProxyStepRecvWait, 10);
CODE(STEP_RECV_FLUSH_WAIT, rProxyStepRecvFlushWait, 11);
CODE(STEP_SEND_PEER_WAIT, rProxyStepSendPeerWait_v4, 20);
CODE(KERNEL_CH_STOP, rKernelChStop, 22);
