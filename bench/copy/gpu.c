#include "config.h"
#include "bench/copy/gpu.h"

#include <stdio.h>
#include <stdlib.h>

#include "bench/copy/kernels.h"
#include "bench/cuda/presence.h"

enum {
    RESULT_BYTES = 256,
    FULL_BLOCKS = 8,  /* for each multiprocessor: its 2,048 threads */
    SMALL_BLOCKS = 2, /* 32 KiB in flight from each, more than any link holds */
    MARGIN_SHARE = 32,
    GATE_OPERATIONS = 512, /* about half of the launches that the driver queues without waiting */
};

static int64_t blocks_for(int64_t items, int64_t items_a_block, int64_t most)
{
    int64_t blocks = (items + items_a_block - 1) / items_a_block;
    return blocks < 1 ? 1 : blocks < most ? blocks : most;
}

static bool set_up(CpGpu *gpu, int index, bool host_clock, CpError *error)
{
    void *gate = NULL;
    bool ok = cp_cuda_use(index, error) && cp_cuda_describe(index, &gpu->device, error) &&
              CP_CUDA(cudaEventCreate(&gpu->start), error) &&
              CP_CUDA(cudaEventCreate(&gpu->end), error) &&
              CP_CUDA(cudaEventCreateWithFlags(&gpu->joined, cudaEventDisableTiming), error) &&
              CP_CUDA(cudaMalloc(&gpu->result, RESULT_BYTES), error) &&
              CP_CUDA(cudaHostAlloc(&gate, sizeof(CpGate), cudaHostAllocMapped), error) &&
              cp_cuda_load(&cp_gate_kernel, error) && cp_cuda_load(&cp_copy_kernel, error);
    gpu->gate = gate;
    gpu->host_clock = host_clock;
    gpu->gate_operations = GATE_OPERATIONS;
    for (int i = 0; ok && i < CP_GPU_STREAMS; i++)
        ok = CP_CUDA(cudaStreamCreateWithFlags(&gpu->streams[i], cudaStreamNonBlocking), error);
    int place = cp_gpu_place_on_pci_bus(gpu->device.bus_id);
    snprintf(gpu->label, sizeof gpu->label, "gpu%d", place >= 0 ? place : index);
    return ok;
}

CpGpu *cp_gpu_open(int index, bool host_clock, CpError *error)
{
    CpGpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        cp_error_set(error, "out of memory");
    else if (set_up(gpu, index, host_clock, error))
        return gpu;
    cp_gpu_free(gpu);
    return NULL;
}

void cp_gpu_free(CpGpu *gpu)
{
    if (gpu && gpu->start) {
        cudaSetDevice(gpu->device.index);
        for (int i = 0; i < CP_GPU_STREAMS && gpu->streams[i]; i++)
            cudaStreamDestroy(gpu->streams[i]);
        const cudaEvent_t events[] = {gpu->start, gpu->end, gpu->joined, NULL};
        for (int i = 0; events[i]; i++)
            cudaEventDestroy(events[i]);
        cudaFree(gpu->result);
        cudaFreeHost((void *)gpu->gate);
    }
    free(gpu);
}

bool cp_gpu_room(const CpGpu *gpu, int64_t *bytes, CpError *error)
{
    size_t free_bytes = 0, total_bytes = 0;
    if (!CP_CUDA(cudaSetDevice(gpu->device.index), error) ||
        !CP_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes), error))
        return false;
    *bytes = (int64_t)(free_bytes - free_bytes / MARGIN_SHARE);
    return true;
}

bool cp_gpu_run(const CpGpu *gpu, const CpKernel *kernel, const void *arguments, int64_t items,
                void *result, size_t result_bytes, CpError *error)
{
    cudaStream_t stream = gpu->streams[0];
    int64_t blocks =
        blocks_for(items, CP_TILE_THREADS, (int64_t)FULL_BLOCKS * gpu->device.multiprocessors);
    return CP_CUDA(cudaSetDevice(gpu->device.index), error) &&
           (!result || CP_CUDA(cudaMemsetAsync(gpu->result, 0, RESULT_BYTES, stream), error)) &&
           cp_cuda_launch(kernel, blocks, items == 1 ? 1 : CP_TILE_THREADS, arguments, stream,
                          error) &&
           (!result || CP_CUDA(cudaMemcpyAsync(result, gpu->result, result_bytes,
                                               cudaMemcpyDeviceToHost, stream),
                               error)) &&
           CP_CUDA(cudaStreamSynchronize(stream), error);
}

bool cp_gpu_queue_copy(const CpGpu *gpu, int stream, CpGpuCopier copier, void *to, const void *from,
                       int64_t bytes, CpError *error)
{
    if (copier == CP_GPU_BY_RUNTIME)
        return CP_CUDA(
            cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDefault, gpu->streams[stream]),
            error);
    int64_t most_blocks =
        copier == CP_GPU_BY_KERNEL ? INT32_MAX : SMALL_BLOCKS * gpu->device.multiprocessors;
    return cp_cuda_launch(&cp_copy_kernel, blocks_for(bytes, CP_TILE_BYTES, most_blocks),
                          CP_TILE_THREADS, &(CpTile){to, from, bytes}, gpu->streams[stream], error);
}

static bool allocate(CpRegion *region, CpError *error)
{
    if (!CP_CUDA(cudaSetDevice(region->gpu->device.index), error))
        return false;
    void *start = NULL;
    bool on_gpu = region->kind->on_gpu;
    cudaError_t status = on_gpu ? cudaMalloc(&start, (size_t)region->bytes)
                                : cudaHostAlloc(&start, (size_t)region->bytes, cudaHostAllocMapped);
    region->start = status == cudaSuccess ? start : NULL;
    if (status != cudaErrorMemoryAllocation)
        return cp_cuda_succeeded(status, on_gpu ? "cudaMalloc" : "cudaHostAlloc", error);
    cudaGetLastError();
    return true;
}

static void release(CpRegion *region)
{
    cudaSetDevice(region->gpu->device.index);
    if (region->kind->on_gpu)
        cudaFree(region->start);
    else
        cudaFreeHost(region->start);
}

static bool write_pattern(const CpRegion *region, CpPattern pattern, CpError *error)
{
    return cp_gpu_run(region->gpu, &cp_write_pattern_kernel, &pattern, pattern.words, NULL, 0,
                      error);
}

static bool count_wrong(const CpRegion *region, CpPattern pattern, int64_t *wrong, CpError *error)
{
    CpPatternCheck check = {pattern, region->gpu->result};
    return cp_gpu_run(region->gpu, &cp_check_pattern_kernel, &check, pattern.words, wrong,
                      sizeof *wrong, error);
}

const CpMemoryKind cp_gpu_memory = {
    .name = "GPU memory",
    .on_gpu = true,
    .allocate = allocate,
    .release = release,
    .write_pattern = write_pattern,
    .count_wrong = count_wrong,
};

/* The CPU writes and checks it, so that a fault in the link cannot undo itself on the way back. */
const CpMemoryKind cp_pinned_memory = {
    .name = "pinned host memory",
    .allocate = allocate,
    .release = release,
    .write_pattern = cp_region_write_on_host,
    .count_wrong = cp_region_count_wrong_on_host,
};
