/* Carries out a plan, on the host or on a GPU. */
#pragma once
#include "bench/copy/plan.h"
#include "bench/copy/region.h"

typedef enum {
    CP_PER_TENSOR,
    CP_FUSED,
    CP_PLAIN, /* one contiguous copy between the same allocations: the ceiling */
    CP_MOVE_METHODS,
} CpMoveMethod;

typedef struct {
    CpPlan plan;
    CpRegion from, to;
    CpRegion tiles; /* a GPU's copy of the plan's */
    int64_t plain_bytes;
    bool fits_cache;
} CpMove;

typedef struct {
    int64_t elapsed_ns;
    int64_t cpu_ns; /* for which the calling thread was kept busy */
} CpMoveTimes;

typedef struct {
    const CpMemoryKind *memory;
    int64_t tile_bytes;
    bool (*prepare)(CpMove *move, CpError *error); /* Optional. Once the plan is made. */
    bool (*run)(const CpMove *move, CpMoveMethod method, int64_t iterations, bool warming,
                CpMoveTimes *times, CpError *error);
    bool (*count_wrong)(const CpMove *move, const CpShardedCopy *tensor, int64_t *wrong,
                        CpError *error);
} CpMover;

extern const CpMover cp_host_mover;
extern const CpMover cp_gpu_mover; /* Needs CUDA. */
