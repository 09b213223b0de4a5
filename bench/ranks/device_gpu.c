#include "config.h"
#include "bench/ranks/device.h"

#include <stdio.h>

#include "bench/cuda/device.h"
#include "bench/ranks/kernels.h"

enum { THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 8 };

static bool use(const CpDevice *device, CpError *error)
{
    return CP_CUDA(cudaSetDevice(device->gpu), error);
}

static bool allocate(CpDevice *device, int64_t bytes, char **buffer, CpError *error)
{
    return use(device, error) && CP_CUDA(cudaMalloc((void **)buffer, (size_t)bytes), error);
}

static void release(CpDevice *device, char *buffer)
{
    if (buffer && use(device, NULL))
        cudaFree(buffer);
}

static bool set(CpDevice *device, char *buffer, int byte, int64_t bytes, CpError *error)
{
    return use(device, error) &&
           CP_CUDA(cudaMemsetAsync(buffer, byte, (size_t)bytes, device->stream), error);
}

static bool copy(CpDevice *device, char *to, const char *from, int64_t bytes, CpError *error)
{
    return use(device, error) && CP_CUDA(cudaMemcpyAsync(to, from, (size_t)bytes,
                                                         cudaMemcpyDeviceToDevice, device->stream),
                                         error);
}

static bool wait_for_stream(CpDevice *device, CpError *error)
{
    return use(device, error) && CP_CUDA(cudaStreamSynchronize(device->stream), error);
}

static bool launch_pattern(CpDevice *device, const CpPatternWork *work, CpError *error)
{
    int64_t blocks = work->count / THREADS + 1;
    int64_t most = (int64_t)device->multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
    return use(device, error) &&
           cp_cuda_launch(&cp_ranks_pattern_kernel, (unsigned)(blocks < most ? blocks : most),
                          THREADS, work, device->stream, error);
}

static bool fill(CpDevice *device, char *elements, int64_t count, const CpPattern *pattern,
                 CpError *error)
{
    return launch_pattern(device, &(CpPatternWork){elements, NULL, count, *pattern}, error);
}

static bool compare(CpDevice *device, const char *elements, int64_t count, const CpPattern *pattern,
                    int64_t *wrong, CpError *error)
{
    unsigned long long found = 0;
    CpPatternWork work = {(char *)elements, (unsigned long long *)device->scratch, count, *pattern};
    bool ok = set(device, device->scratch, 0, sizeof found, error) &&
              launch_pattern(device, &work, error) && wait_for_stream(device, error) &&
              CP_CUDA(cudaMemcpy(&found, work.wrong, sizeof found, cudaMemcpyDeviceToHost), error);
    *wrong += (int64_t)found;
    return ok;
}

static bool compute(CpDevice *device, int64_t units, CpError *error)
{
    return use(device, error) &&
           cp_cuda_launch(&cp_ranks_busy_kernel, (unsigned)device->multiprocessors, THREADS,
                          &(CpBusyWork){(float *)device->scratch, units}, device->compute_stream,
                          error) &&
           CP_CUDA(cudaStreamSynchronize(device->compute_stream), error);
}

bool cp_device_free_bytes(CpDevice *device, int64_t *bytes, CpError *error)
{
    size_t free_bytes = 0, total_bytes;
    bool ok = use(device, error) && CP_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes), error);
    *bytes = (int64_t)free_bytes;
    return ok;
}

static bool create_stream(cudaStream_t *stream, CpError *error)
{
    return CP_CUDA(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking), error);
}

bool cp_device_open_gpu(CpDevice *device, int gpu, bool null_stream, CpError *error)
{
    static const CpDeviceOps ops = {allocate, release, set,     copy,
                                    fill,     compare, compute, wait_for_stream};
    *device = (CpDevice){.ops = &ops, .gpu = gpu};
    CpCudaDevice described;
    struct cudaDeviceProp properties;
    if (!cp_cuda_use(gpu, error) || !cp_cuda_describe(gpu, &described, error) ||
        !CP_CUDA(cudaGetDeviceProperties(&properties, gpu), error))
        return false;
    snprintf(device->name, sizeof device->name, "%s", described.name);
    snprintf(device->bus_id, sizeof device->bus_id, "%s", described.bus_id);
    snprintf(device->cuda_version, sizeof device->cuda_version, "%s", described.cuda_version);
    snprintf(device->driver_version, sizeof device->driver_version, "%s", described.driver_version);
    device->generation = properties.major;
    device->multiprocessors = described.multiprocessors;
    /* Loading a kernel later would wait for a collective that may be waiting for this process. */
    return cp_cuda_load(&cp_ranks_pattern_kernel, error) &&
           cp_cuda_load(&cp_ranks_busy_kernel, error) &&
           (null_stream || create_stream(&device->stream, error)) &&
           create_stream(&device->compute_stream, error) &&
           allocate(device, CP_DEVICE_SCRATCH_BYTES, &device->scratch, error) &&
           set(device, device->scratch, 0, CP_DEVICE_SCRATCH_BYTES, error) &&
           wait_for_stream(device, error);
}
