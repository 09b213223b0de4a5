/* The gate: a kernel holds the stream while the host queues a start event, a run of operations and
 * an end event. Once it opens, the GPU never waits for the host between the two events. */
#include "config.h"
#include "bench/copy/gpu.h"

#include <stdatomic.h>

#include "bench/copy/kernels.h"
#include "core/clock.h"

enum { GATE_PATIENCE_NS = 100 * 1000 * 1000, GATE_SHRINK = 4 };

static bool queue_operations(const CpGpuWork *work, int64_t first, int64_t count, CpGpuTimes *times,
                             CpError *error)
{
    int64_t start_ns = cp_clock_now_ns();
    for (int64_t i = first; i < first + count; i++)
        if (!work->queue(work->context, i, error))
            return false;
    times->queueing_ns = cp_clock_now_ns() - start_ns;
    return true;
}

static bool time_by_host(const CpGpu *gpu, const CpGpuWork *work, int64_t first, int64_t count,
                         CpGpuTimes *times, CpError *error)
{
    int64_t start_ns = cp_clock_now_ns();
    bool ok = queue_operations(work, first, count, times, error) &&
              CP_CUDA(cudaStreamSynchronize(gpu->streams[0]), error) &&
              (!work->both_streams || CP_CUDA(cudaStreamSynchronize(gpu->streams[1]), error));
    times->elapsed_ns = cp_clock_now_ns() - start_ns;
    return ok;
}

static bool time_behind_gate(const CpGpu *gpu, const CpGpuWork *work, int64_t first, int64_t count,
                             CpGpuTimes *times, CpError *error)
{
    cudaStream_t stream = gpu->streams[0], second = gpu->streams[1];
    gpu->gate->open = 0;
    gpu->gate->expired = 0;
    atomic_thread_fence(memory_order_seq_cst);
    bool ok =
        cp_cuda_launch(&cp_gate_kernel, 1, 1, &(CpGateCall){gpu->gate, GATE_PATIENCE_NS}, stream,
                       error) &&
        CP_CUDA(cudaEventRecord(gpu->start, stream), error) &&
        (!work->both_streams || CP_CUDA(cudaStreamWaitEvent(second, gpu->start, 0), error)) &&
        queue_operations(work, first, count, times, error) &&
        (!work->both_streams || (CP_CUDA(cudaEventRecord(gpu->joined, second), error) &&
                                 CP_CUDA(cudaStreamWaitEvent(stream, gpu->joined, 0), error))) &&
        CP_CUDA(cudaEventRecord(gpu->end, stream), error);
    atomic_thread_fence(memory_order_seq_cst);
    gpu->gate->open = 1;

    float elapsed_ms = 0;
    ok = ok && CP_CUDA(cudaEventSynchronize(gpu->end), error) &&
         CP_CUDA(cudaEventElapsedTime(&elapsed_ms, gpu->start, gpu->end), error);
    times->elapsed_ns = (int64_t)((double)elapsed_ms * 1e6);
    return ok;
}

/* A gate expires when queueing waits for the stream: the driver's queue is full, or a debugger or
 * CUDA_LAUNCH_BLOCKING makes each launch wait. That time is dropped, and fewer are queued. */
bool cp_gpu_time(CpGpu *gpu, const CpGpuWork *work, CpGpuTimes *times, CpError *error)
{
    *times = (CpGpuTimes){0};
    if (!CP_CUDA(cudaSetDevice(gpu->device.index), error))
        return false;
    for (int64_t done = 0; done < work->operations;) {
        int64_t left = work->operations - done, most = gpu->gate_operations;
        bool gated = !work->by_host_clock && !gpu->host_clock && most > 0;
        /* Runs of equal length, since a short last one would be mostly events. */
        int64_t runs = gated ? (left + most - 1) / most : 1, count = left / runs;
        CpGpuTimes run;
        if (!(gated ? time_behind_gate : time_by_host)(gpu, work, done, count, &run, error))
            return false;
        if (gated && gpu->gate->expired) {
            gpu->gate_operations /= GATE_SHRINK;
            continue;
        }
        times->elapsed_ns += run.elapsed_ns;
        times->queueing_ns += run.queueing_ns;
        done += count;
    }
    return true;
}
