/* The calls that NCCL makes to a profiler plugin, in its order, for any version of the interface.
 */
#pragma once
#include "trace/nccl/interface.h"

enum { CP_HOST_MAX_CHANNELS = 64 };

typedef struct {
    const CpNcclProfiler *plugin;
    int version, rank, ranks, channels;
    bool network; /* it has proxy operations, as between nodes */
    uint64_t id;
    void *context;
    uint64_t next_seq[8];
} CpHostComm;

/* As version 1 numbers them. */
typedef enum {
    CP_HOST_BROADCAST,
    CP_HOST_ALLGATHER = 2,
    CP_HOST_REDUCE_SCATTER,
    CP_HOST_ALLREDUCE,
    CP_HOST_SEND = 6,
    CP_HOST_RECV,
} CpHostFunc;

typedef struct {
    CpHostFunc func;
    size_t count; /* of floats */
    int peer;
    void *group_api, *group, *handle;
    void *channels[CP_HOST_MAX_CHANNELS], *proxy;
} CpHostWork;

void cp_host_init(CpHostComm *comm);

/* On the caller's thread. The proxy may get the work between the two. */
void cp_host_launch(CpHostComm *comm, CpHostWork *work);
void cp_host_end_launch(CpHostComm *comm, CpHostWork *work);

/* On the proxy's thread. Channel C starts and stops 10 C ns after these times. */
void cp_host_start_kernel(CpHostComm *comm, CpHostWork *work, uint64_t gpu_ns);
void cp_host_stop_kernel(CpHostComm *comm, CpHostWork *work, uint64_t gpu_ns);

/* What a plugin is less ready for: another process's proxy operation, a stale handle, an unknown
 * type, a symmetric-memory collective and one on the copy engines. */
void cp_host_surprise(CpHostComm *comm, void *stale_handle);
