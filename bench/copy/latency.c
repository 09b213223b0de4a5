/* The time of one dependent load, by the size of the working set. */
#include "config.h"
#include "bench/copy/memcpy.h"

#include <inttypes.h>

#include "bench/copy/kernels.h"
#include "bench/copy/numa.h"
#include "bench/copy/table.h"
#include "bench/cuda/presence.h"
#include "core/bytes.h"

#ifdef HAVE_CUDA
#include "bench/copy/gpu.h"
#endif

/* One lap leaves an outer cache, which fills from the inner ones, still settling. */
enum { WARMING_LAPS = 16 };

typedef struct Chaser Chaser;
struct Chaser {
    CpMeasurement labels;
    CpRegion region;
    CpCaches caches;
    int64_t forgotten_bytes; /* the cache that is emptied between two calls of `chase` */
    bool (*write)(const Chaser *chaser, CpError *error);
    bool (*chase)(const Chaser *chaser, CpChase chase, CpChaseResult *result, CpError *error);

    CpChain chain;
    int64_t steps, wrong_ends;
};

/* Every run of loads must end where the chain says. */
static bool run_batch(void *context, size_t point, int64_t loads, bool warming, int64_t *elapsed_ns,
                      CpError *error)
{
    (void)point, (void)warming;
    Chaser *chaser = context;
    int64_t links = chaser->chain.links;
    bool forgotten = links * CP_CHAIN_LINK_BYTES <= 2 * chaser->forgotten_bytes;
    CpChase chase = {cp_chain_link(chaser->chain, chaser->steps), forgotten ? links : 0, loads};
    CpChaseResult result;
    if (!chaser->chase(chaser, chase, &result, error))
        return false;
    chaser->steps += chase.untimed_loads + loads;
    chaser->wrong_ends += result.end != cp_chain_link(chaser->chain, chaser->steps);
    *elapsed_ns = result.elapsed_ns;
    return true;
}

static const char *level_that_holds(const CpCaches *caches, int64_t bytes)
{
    static const char *const names[CP_CACHE_LEVELS] = {"fits L1", "fits L2", "fits L3", "fits L4"};
    for (int level = 0; level < CP_CACHE_LEVELS; level++)
        if (bytes <= caches->level_bytes[level])
            return names[level];
    return caches->total_bytes > 0 ? "beyond the caches" : NULL;
}

/* Sizes are not interleaved, since each would empty the caches of the others. */
static bool measure_size(const CpCopyRun *run, Chaser *chaser, CpMeasurement *row, CpError *error)
{
    chaser->chain = (CpChain){chaser->region.start, row->size_bytes / CP_CHAIN_LINK_BYTES};
    chaser->steps = chaser->wrong_ends = 0;
    int64_t all_caches = chaser->caches.total_bytes, ignored_ns;
    int64_t laps = row->size_bytes <= all_caches
                       ? WARMING_LAPS
                       : row->size_bytes < cp_copy_bytes_beyond_cache(all_caches);
    if (!chaser->write(chaser, error) ||
        !run_batch(chaser, 0, laps * chaser->chain.links, true, &ignored_ns, error))
        return false;

    CpSampling sampling = cp_copy_sampling(run, chaser->region.kind->on_gpu);
    sampling.rewarm_below_s = 0;
    CpSamples *samples =
        cp_sampler_run(&sampling, &(CpSamplerOps){.run = run_batch, .context = chaser}, 1, error);
    bool ok = samples && (cp_samples_describe(samples->own_us, samples->count, &sampling, row) ||
                          cp_error_set(error, "out of memory for samples"));
    cp_samples_free(samples, 1);
    row->wrong = chaser->wrong_ends;
    row->note = level_that_holds(&chaser->caches, row->size_bytes);
    return ok;
}

static void print_row(const CpCopyRun *run, const CpMeasurement *row)
{
    if (row->skipped)
        cp_copy_print(run, "%11s  skipped: %s", cp_bytes_format(row->size_bytes).text, row->note);
    else
        cp_copy_print(run, "%11s %9s %5s %6" PRId64 "  %s", cp_bytes_format(row->size_bytes).text,
                      cp_table_figure(row->time_us * 1e3).text, cp_table_spread(row).text,
                      row->wrong, row->note ? row->note : "");
}

static bool sweep_sizes(CpCopyRun *run, const CpSweep *sweep, Chaser *chaser, int node,
                        CpError *error)
{
    int64_t room;
    if (!cp_copy_room(run, &chaser->region, &room, error))
        return false;
    for (int i = sweep->size_count; !chaser->region.start && i-- > 0;)
        if (sweep->sizes[i] <= room && !cp_region_allocate(&chaser->region, sweep->sizes[i], error))
            return false;
    bool ok = !chaser->region.start || cp_region_fill(&chaser->region, error);
    if (ok && chaser->region.start)
        cp_copy_check_node(run, &chaser->region, node);

    CpMeasurement labels = chaser->labels;
    labels.host = cp_this_host();
    labels.direction = cp_direction_names[sweep->direction];
    labels.method = "pointer-chase";
    const char *place = labels.device ? labels.device : labels.group;
    cp_copy_print(run, "#");
    cp_copy_print(run, "# %s: one dependent load from %s%s%s", labels.direction,
                  chaser->region.kind->name, place ? ", " : "", place ? place : "");
    cp_copy_print(run, "#      size   time ns   +-%%  wrong");
    for (int i = 0; ok && i < sweep->size_count; i++) {
        CpMeasurement row = labels;
        row.size_bytes = sweep->sizes[i];
        row.skipped = !chaser->region.start || row.size_bytes > chaser->region.bytes;
        row.note = "does not fit in memory";
        ok = row.skipped || measure_size(run, chaser, &row, error);
        if (ok) {
            cp_copy_record(run, &row, 1);
            print_row(run, &row);
        }
    }
    cp_region_release(&chaser->region);
    return ok;
}

static bool write_on_host(const Chaser *chaser, CpError *error)
{
    (void)error;
    cp_chain_write(chaser->chain, 0, 1);
    return true;
}

static bool chase_on_host(const Chaser *chaser, CpChase chase, CpChaseResult *result,
                          CpError *error)
{
    (void)chaser, (void)error;
    cp_chain_chase(chase, result);
    return true;
}

static bool sweep_node(CpCopyRun *run, const CpSweep *sweep, int node, const char *group,
                       CpError *error)
{
    cpu_set_t cpus = cp_numa_cpus(node);
    Chaser chaser = {.labels = cp_measurement_empty(),
                     .region = {.kind = &cp_host_memory},
                     .caches = cp_numa_caches(&cpus, 1),
                     .write = write_on_host,
                     .chase = chase_on_host};
    chaser.labels.group = group;
    return sweep_sizes(run, sweep, &chaser, node, error);
}

bool cp_memcpy_host_latency(CpCopyRun *run, const CpSweep *sweep, CpError *error)
{
    return cp_memcpy_each_node(run, sweep, sweep_node, error);
}

#ifdef HAVE_CUDA

static bool write_on_gpu(const Chaser *chaser, CpError *error)
{
    return cp_gpu_run(chaser->region.gpu, &cp_write_chain_kernel, &chaser->chain,
                      chaser->chain.links, NULL, 0, error);
}

static bool chase_on_gpu(const Chaser *chaser, CpChase chase, CpChaseResult *result, CpError *error)
{
    const CpGpu *gpu = chaser->region.gpu;
    return cp_gpu_run(gpu, &cp_chase_kernel, &(CpChaseCall){chase, gpu->result}, 1, result,
                      sizeof *result, error);
}

/* A kernel starts with an empty L1, so it fills that itself before it reads the clock. */
bool cp_memcpy_device_latency(CpCopyRun *run, const CpSweep *sweep, CpError *error)
{
    const CpCudaDevice *device = &run->gpu->device;
    Chaser chaser = {.labels = cp_measurement_empty(),
                     .region = {.kind = &cp_gpu_memory, .gpu = run->gpu},
                     .caches = {.level_bytes = {device->l1_bytes, device->l2_bytes},
                                .total_bytes = device->l2_bytes},
                     .forgotten_bytes = device->l1_bytes,
                     .write = write_on_gpu,
                     .chase = chase_on_gpu};
    chaser.labels.device = run->device;
    return sweep_sizes(run, sweep, &chaser, run->numa_node, error);
}

#endif
