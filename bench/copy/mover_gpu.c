/* The plan stays on the GPU, so an iteration costs the host one launch, however many tensors. */
#include "config.h"
#include "bench/copy/mover.h"

#include "bench/copy/gpu.h"
#include "bench/copy/kernels.h"

static const CpKernel *const kernels[CP_CASTS] = {
    [CP_CAST_NONE] = &cp_tiles_kernel,
    [CP_CAST_WIDEN] = &cp_widen_tiles_kernel,
    [CP_CAST_NARROW] = &cp_narrow_tiles_kernel,
};

static bool prepare(CpMove *move, CpError *error)
{
    const CpPlan *plan = &move->plan;
    CpGpu *gpu = move->to.gpu;
    int64_t bytes = plan->first_tile[plan->tensor_count] * (int64_t)sizeof *plan->tiles;
    move->tiles = (CpRegion){.kind = &cp_gpu_memory, .gpu = gpu};
    return cp_region_allocate(&move->tiles, bytes, error) &&
           (move->tiles.start ||
            cp_cuda_succeeded(cudaErrorMemoryAllocation, "cudaMalloc", error)) &&
           cp_gpu_queue_copy(gpu, 0, CP_GPU_BY_RUNTIME, move->tiles.start, plan->tiles, bytes,
                             error) &&
           CP_CUDA(cudaStreamSynchronize(gpu->streams[0]), error) &&
           cp_cuda_load(kernels[plan->cast], error);
}

static bool queue_tensors(const CpMove *move, size_t first, size_t count, CpError *error)
{
    const int64_t *first_tile = move->plan.first_tile;
    CpTileList list = {(const CpTile *)move->tiles.start + first_tile[first]};
    return cp_cuda_launch(kernels[move->plan.cast], first_tile[first + count] - first_tile[first],
                          CP_TILE_THREADS, &list, move->to.gpu->streams[0], error);
}

typedef struct {
    const CpMove *move;
    CpMoveMethod method;
} Batch;

static bool queue(void *context, int64_t index, CpError *error)
{
    const Batch *batch = context;
    const CpMove *move = batch->move;
    size_t tensors = move->plan.tensor_count;
    if (batch->method == CP_PER_TENSOR)
        return queue_tensors(move, (size_t)index % tensors, 1, error);
    if (batch->method == CP_FUSED)
        return queue_tensors(move, 0, tensors, error);
    return cp_gpu_queue_copy(move->to.gpu, 0, CP_GPU_BY_RUNTIME, move->to.start, move->from.start,
                             move->plain_bytes, error);
}

static bool run(const CpMove *move, CpMoveMethod method, int64_t iterations, bool warming,
                CpMoveTimes *times, CpError *error)
{
    int64_t launches = method == CP_PER_TENSOR ? (int64_t)move->plan.tensor_count : 1;
    CpGpuWork work = {.queue = queue,
                      .context = &(Batch){move, method},
                      .operations = iterations * launches,
                      .by_host_clock = warming};
    CpGpuTimes measured;
    bool ok = cp_gpu_time(move->to.gpu, &work, &measured, error);
    *times = (CpMoveTimes){measured.elapsed_ns, measured.queueing_ns};
    return ok;
}

static bool count_wrong(const CpMove *move, const CpShardedCopy *tensor, int64_t *wrong,
                        CpError *error)
{
    const CpGpu *gpu = move->to.gpu;
    return cp_gpu_run(gpu, &cp_check_sharded_kernel, &(CpShardedCheck){*tensor, gpu->result},
                      tensor->shard_bytes, wrong, sizeof *wrong, error);
}

const CpMover cp_gpu_mover = {.memory = &cp_gpu_memory,
                              .tile_bytes = CP_TILE_BYTES,
                              .prepare = prepare,
                              .run = run,
                              .count_wrong = count_wrong};
