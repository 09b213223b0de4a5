/* What commsperf-memcpy was asked for, and the parts that measure each direction. */
#pragma once
#include "bench/copy/run.h"

typedef enum {
    CP_D2D,
    CP_H2D,
    CP_D2H,
    CP_BIDIRECTIONAL,
    CP_H2D_PAGEABLE,
    CP_D2H_PAGEABLE,
    CP_P2P,
    CP_DEVICE_LATENCY,
    CP_H2H,
    CP_HOST_LATENCY,
    CP_DIRECTIONS,
} CpDirection;

typedef enum { CP_RUNTIME, CP_KERNEL_COPY, CP_LIBC, CP_STREAMING, CP_METHODS } CpMethod;
typedef enum { CP_IN_CACHE, CP_IN_MEMORY, CP_RESIDENCES } CpResidence;

extern const char *const cp_direction_names[], *const cp_method_names[];

enum { CP_MOST_SIZES = 4096 };

/* One direction of a request. */
typedef struct {
    CpDirection direction;
    unsigned methods, residences; /* a bit for each */
    int64_t threads;              /* 0 is one and then all */
    int64_t sizes[CP_MOST_SIZES]; /* rising */
    int size_count;
} CpSweep;

bool cp_memcpy_on_host(CpCopyRun *run, const CpSweep *sweep, CpError *error);
bool cp_memcpy_host_latency(CpCopyRun *run, const CpSweep *sweep, CpError *error);

/* These need CUDA. */
bool cp_memcpy_on_gpu(CpCopyRun *run, const CpSweep *sweep, CpError *error);
bool cp_memcpy_between_gpus(CpCopyRun *run, const CpSweep *sweep, CpError *error);
bool cp_memcpy_device_latency(CpCopyRun *run, const CpSweep *sweep, CpError *error);

/* The NUMA nodes on which to measure the host: all of this process's, unless it has neighbours. */
typedef bool CpNodeVisit(CpCopyRun *run, const CpSweep *sweep, int node, const char *group,
                         CpError *error);
bool cp_memcpy_each_node(CpCopyRun *run, const CpSweep *sweep, CpNodeVisit *visit, CpError *error);
