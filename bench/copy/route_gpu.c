/* Within a GPU, between it and the host, and between GPUs. */
#include "config.h"
#include "bench/copy/route.h"

#include <stdlib.h>

#include "bench/copy/gpu.h"
#include "bench/copy/table.h"

static const struct {
    const char *title;
    const CpMemoryKind *from, *to;
} directions[CP_DIRECTIONS] = {
    [CP_D2D] = {"within", &cp_gpu_memory, &cp_gpu_memory},
    [CP_H2D] = {"pinned host memory to", &cp_pinned_memory, &cp_gpu_memory},
    [CP_D2H] = {"to pinned host memory from", &cp_gpu_memory, &cp_pinned_memory},
    [CP_BIDIRECTIONAL] = {"each way, at once, between pinned host memory and", &cp_pinned_memory,
                          &cp_gpu_memory},
    [CP_H2D_PAGEABLE] = {"pageable host memory to", &cp_host_memory, &cp_gpu_memory},
    [CP_D2H_PAGEABLE] = {"to pageable host memory from", &cp_gpu_memory, &cp_host_memory},
    [CP_P2P] = {NULL, &cp_gpu_memory, &cp_gpu_memory},
};

typedef struct {
    const CpRoute *route;
    CpGpuCopier copier;
    CpWalk *walk;
} Batch;

static bool queue_copy(void *context, int64_t index, CpError *error)
{
    (void)index;
    const Batch *batch = context;
    const CpRoute *route = batch->route;
    int64_t offset = cp_walk_next(batch->walk);
    for (int lane = 0; lane < route->lanes; lane++)
        if (!cp_gpu_queue_copy(route->context, lane, batch->copier, route->to[lane].start + offset,
                               route->from[lane].start + offset, batch->walk->bytes, error))
            return false;
    return true;
}

/* Where a kernel cannot reach the memory, the runtime stages the copy and the host takes part. */
static bool copy(const CpRoute *route, CpMethod method, CpWalk *walk, int64_t copies, bool warming,
                 int64_t *elapsed_ns, CpError *error)
{
    CpGpuCopier kernel = route->within_one_memory ? CP_GPU_BY_KERNEL : CP_GPU_BY_SMALL_KERNEL;
    Batch batch = {route, method == CP_RUNTIME ? CP_GPU_BY_RUNTIME : kernel, walk};
    CpGpuWork work = {.queue = queue_copy,
                      .context = &batch,
                      .operations = copies,
                      .both_streams = route->lanes > 1,
                      .by_host_clock = warming || route->obstacle[CP_KERNEL_COPY]};
    CpGpuTimes times;
    bool ok = cp_gpu_time(route->context, &work, &times, error);
    *elapsed_ns = times.elapsed_ns;
    return ok;
}

static CpRoute route_between(const CpCopyRun *run, const CpSweep *sweep, CpGpu *gpu, CpGpu *peer)
{
    CpRoute route = cp_route_new(run, sweep);
    route.labels.device = gpu->label;
    route.from[0] = (CpRegion){.kind = directions[sweep->direction].from, .gpu = gpu};
    route.to[0] = (CpRegion){.kind = directions[sweep->direction].to, .gpu = peer};
    route.cache_bytes = route.all_caches_bytes = gpu->device.l2_bytes;
    route.copy = copy;
    route.context = gpu;
    return route;
}

bool cp_memcpy_on_gpu(CpCopyRun *run, const CpSweep *sweep, CpError *error)
{
    CpRoute route = route_between(run, sweep, run->gpu, run->gpu);
    snprintf(route.title, sizeof route.title, "%s %s", directions[sweep->direction].title,
             run->device);
    if (sweep->direction == CP_D2D) {
        route.within_one_memory = true;
        route.peak_gb_s = run->gpu->device.peak_gb_s;
    }
    if (sweep->direction == CP_BIDIRECTIONAL) {
        route.lanes = 2;
        route.from[1] = route.to[0];
        route.to[1] = route.from[0];
    }
    if (route.from[0].kind == &cp_host_memory || route.to[0].kind == &cp_host_memory)
        route.obstacle[CP_KERNEL_COPY] = "a kernel cannot reach pageable memory";
    return cp_route_sweep(run, &route, sweep, error);
}

/* Only for as long as a pair is measured: without a switch a GPU may have eight peers at most. */
static bool set_access(const CpGpu *gpu, const CpGpu *peer, bool enabled, CpError *error)
{
    return CP_CUDA(cudaSetDevice(gpu->device.index), error) &&
           (enabled ? CP_CUDA(cudaDeviceEnablePeerAccess(peer->device.index, 0), error)
                    : CP_CUDA(cudaDeviceDisablePeerAccess(peer->device.index), error));
}

/* The source's GPU does the copying. */
static bool sweep_pair(CpCopyRun *run, const CpSweep *sweep, CpRoute *route, CpError *error)
{
    const CpGpu *gpu = route->from[0].gpu, *peer = route->to[0].gpu;
    int there = 0, back = 0;
    if (!CP_CUDA(cudaDeviceCanAccessPeer(&there, gpu->device.index, peer->device.index), error) ||
        !CP_CUDA(cudaDeviceCanAccessPeer(&back, peer->device.index, gpu->device.index), error))
        return false;
    route->labels.peer = peer->label;
    if (there && back)
        return set_access(gpu, peer, true, error) && set_access(peer, gpu, true, error) &&
               cp_route_sweep(run, route, sweep, error) && set_access(gpu, peer, false, error) &&
               set_access(peer, gpu, false, error);
    route->obstacle[CP_KERNEL_COPY] = "no peer access";
    route->labels.note = "through the host: no peer access";
    cp_copy_print(run, "# %s to %s goes %s", gpu->label, peer->label, route->labels.note);
    return cp_route_sweep(run, route, sweep, error);
}

static bool sweep_pairs(CpCopyRun *run, const CpSweep *sweep, CpGpu **gpus, int count,
                        CpError *error)
{
    size_t pairs = (size_t)count * count;
    CpMeasurement *cells = calloc(CP_METHODS * pairs, sizeof *cells);
    const char **labels = calloc(count, sizeof *labels);
    bool ok = cells && labels;
    if (!ok)
        cp_error_set(error, "out of memory for the matrix");
    for (size_t pair = 0; ok && pair < pairs; pair++) {
        CpGpu *gpu = gpus[pair / count], *peer = gpus[pair % count];
        labels[pair / count] = gpu->label;
        CpRoute route = route_between(run, sweep, gpu, peer);
        ok = gpu == peer || sweep_pair(run, sweep, &route, error);
        for (int method = 0; method < CP_METHODS; method++)
            cells[method * pairs + pair] = route.largest[method];
    }
    for (int method = 0; ok && method < CP_METHODS; method++)
        cp_table_print_matrix(run, &cells[method * pairs], labels, count);
    free(cells);
    free((void *)labels);
    return ok;
}

static void skip_pairs(CpCopyRun *run, const CpSweep *sweep, const char *reason)
{
    CpMeasurement row = route_between(run, sweep, run->gpu, run->gpu).labels;
    row.skipped = true;
    row.note = reason;
    cp_copy_record(run, &row, 1);
    cp_copy_print(run, "# %s: skipped: %s", row.direction, reason);
}

bool cp_memcpy_between_gpus(CpCopyRun *run, const CpSweep *sweep, CpError *error)
{
    int count = 0;
    if (!CP_CUDA(cudaGetDeviceCount(&count), error))
        return false;
    if (count < 2 || run->launcher.local_processes > 1) {
        skip_pairs(run, sweep,
                   run->launcher.local_processes > 1 ? "needs one process a node, with every GPU"
                                                     : "only one GPU is visible");
        return true;
    }
    CpGpu **gpus = calloc(count, sizeof *gpus);
    if (!gpus)
        return cp_error_set(error, "out of memory");
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        bool own = i == run->gpu->device.index;
        gpus[i] = own ? run->gpu : cp_gpu_open(i, run->options->host_clock, error);
        ok = gpus[i] != NULL;
    }
    ok = ok && sweep_pairs(run, sweep, gpus, count, error);
    for (int i = 0; i < count; i++)
        if (gpus[i] != run->gpu)
            cp_copy_close_gpu(run, gpus[i]);
    free((void *)gpus);
    return ok;
}
