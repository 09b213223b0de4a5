/* A GPU as the copy benchmarks use it: two streams, its memory, and a timer. Needs CUDA. */
#pragma once
#include "bench/copy/region.h"
#include "bench/cuda/device.h"

enum { CP_GPU_STREAMS = 2 };

struct CpGpu {
    CpCudaDevice device;
    char label[16]; /* "gpu3", by its place on the PCI bus, so the same in every process */
    cudaStream_t streams[CP_GPU_STREAMS];
    cudaEvent_t start, end, joined;
    volatile struct CpGate *gate;
    int64_t gate_operations; /* how many may queue behind the gate; 0 if it does not work here */
    bool host_clock;         /* times all work as `by_host_clock` does */
    void *result;            /* in GPU memory, for a kernel to report in */
};

extern const CpMemoryKind cp_gpu_memory, cp_pinned_memory;

/* Also makes it the current device. On failure: NULL. */
CpGpu *cp_gpu_open(int index, bool host_clock, CpError *error);
void cp_gpu_free(CpGpu *gpu); /* Accepts NULL. */

/* What can be allocated now, less a margin for the driver. */
bool cp_gpu_room(const CpGpu *gpu, int64_t *bytes, CpError *error);

/* Runs a kernel that takes any grid over `items`, and waits for it. Unless `result` is NULL, the
 * kernel finds zeros at gpu->result, and the first `result_bytes` (at most 256) are fetched. */
bool cp_gpu_run(const CpGpu *gpu, const CpKernel *kernel, const void *arguments, int64_t items,
                void *result, size_t result_bytes, CpError *error);

typedef enum {
    CP_GPU_BY_RUNTIME,
    CP_GPU_BY_KERNEL,
    CP_GPU_BY_SMALL_KERNEL, /* enough to fill a link, and leaves room for another beside it */
} CpGpuCopier;

/* Queues a copy on one of the streams of the current device. */
bool cp_gpu_queue_copy(const CpGpu *gpu, int stream, CpGpuCopier copier, void *to, const void *from,
                       int64_t bytes, CpError *error);

typedef struct {
    /* Queues operation number `index`. It may be asked for one again. */
    bool (*queue)(void *context, int64_t index, CpError *error);
    void *context;
    int64_t operations;
    bool both_streams;
    bool by_host_clock; /* for work that makes the host wait, or that may load code */
} CpGpuWork;

typedef struct {
    int64_t elapsed_ns;
    int64_t queueing_ns; /* what the calls took the host */
} CpGpuTimes;

/* Times the work on the GPU, free of the host's part: it is all queued before any of it starts. */
bool cp_gpu_time(CpGpu *gpu, const CpGpuWork *work, CpGpuTimes *times, CpError *error);
