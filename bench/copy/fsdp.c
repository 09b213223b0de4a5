#include "config.h"
#include "bench/copy/fsdp.h"

#include <inttypes.h>
#include <math.h>

#include "bench/copy/numa.h"
#include "bench/copy/table.h"
#include "core/clock.h"
#include "core/stats.h"

#ifdef HAVE_CUDA
#include "bench/copy/gpu.h"
#endif

enum { KEPT_CPU_TIMES = 256 };

const char *const cp_fsdp_direction_names[] = {"copy-out", "copy-in", NULL};
const char *const cp_move_method_names[] = {"per-tensor", "fused", "plain", NULL};

typedef struct {
    const CpMover *mover;
    int64_t cache_bytes;
    double peak_gb_s;
} Hardware;

typedef struct {
    CpMoveMethod method;
    int64_t bus_bytes;
    double cpu_us[KEPT_CPU_TIMES]; /* of the latest batches */
    size_t batches;
} Point;

typedef struct {
    CpCopyRun *run;
    Hardware hardware;
    CpMove move;
    Point points[CP_MOVE_METHODS];
    CpMeasurement rows[CP_MOVE_METHODS];
    size_t count;
    double planning_us;
} Trial;

static Hardware hardware_of(const CpCopyRun *run)
{
#ifdef HAVE_CUDA
    if (run->gpu)
        return (Hardware){&cp_gpu_mover, run->gpu->device.l2_bytes, run->gpu->device.peak_gb_s};
#endif
    cpu_set_t cpus = cp_numa_cpus(run->numa_node);
    return (Hardware){&cp_host_mover, cp_numa_caches(&cpus, 1).largest_bytes, NAN};
}

static void add_point(Trial *trial, CpMoveMethod method, CpFsdpSizes sizes,
                      const CpMeasurement *labels)
{
    bool plain = method == CP_PLAIN;
    Point *point = &trial->points[trial->count];
    CpMeasurement *row = &trial->rows[trial->count++];
    *row = *labels;
    row->method = cp_move_method_names[point->method = method];
    row->size_bytes = plain ? trial->move.plain_bytes : sizes.written_bytes;
    point->bus_bytes = row->size_bytes + (plain ? row->size_bytes : sizes.read_bytes);
    row->residence = cp_copy_residence(point->bus_bytes, trial->hardware.cache_bytes);
}

/* Leaves `to` unallocated if the two and their plan do not fit. */
static bool allocate(Trial *trial, const CpFsdpCopy *copy, CpFsdpSizes sizes, CpError *error)
{
    CpMove *move = &trial->move;
    const CpMover *mover = trial->hardware.mover;
    move->from = move->to = (CpRegion){.kind = mover->memory, .gpu = trial->run->gpu};
    int64_t room,
        plan_bytes = cp_plan_most_tiles(copy, mover->tile_bytes) * (int64_t)sizeof(CpTile);
    if (!cp_copy_room(trial->run, &move->to, &room, error))
        return false;
    if (sizes.from_bytes + sizes.to_bytes + plan_bytes > room ||
        plan_bytes > trial->run->host_room_bytes)
        return true;
    return cp_region_allocate(&move->from, sizes.from_bytes, error) &&
           (!move->from.start || cp_region_allocate(&move->to, sizes.to_bytes, error));
}

static bool prepare(Trial *trial, const CpFsdpCopy *copy, CpError *error)
{
    CpMove *move = &trial->move;
    const CpMover *mover = trial->hardware.mover;
    if (!cp_region_fill(&move->from, error) || !cp_region_fill(&move->to, error))
        return false;
    cp_copy_check_node(trial->run, &move->to, trial->run->numa_node);

    int64_t start_ns = cp_clock_now_ns();
    if (!cp_plan_make(copy, move->to.start, move->from.start, mover->tile_bytes, &move->plan))
        return cp_error_set(error, "out of memory for the plan");
    if (mover->prepare && !mover->prepare(move, error))
        return false;
    trial->planning_us = (double)(cp_clock_now_ns() - start_ns) / 1e3;
    cp_output_fact(trial->run->output,
                   copy->direction == CP_COPY_OUT ? "info.copy_out_planning_us"
                                                  : "info.copy_in_planning_us",
                   "%.1f", trial->planning_us);
    return true;
}

static bool run_batch(void *context, size_t index, int64_t iterations, bool warming,
                      int64_t *elapsed_ns, CpError *error)
{
    Trial *trial = context;
    Point *point = &trial->points[index];
    CpMoveTimes times;
    if (!trial->hardware.mover->run(&trial->move, point->method, iterations, warming, &times,
                                    error))
        return false;
    *elapsed_ns = times.elapsed_ns;
    if (!warming)
        point->cpu_us[point->batches++ % KEPT_CPU_TIMES] =
            (double)times.cpu_ns / (double)iterations / 1e3;
    return true;
}

static bool verify(Trial *trial, size_t index, CpError *error)
{
    const CpMove *move = &trial->move;
    int64_t *wrong = &trial->rows[index].wrong, ignored_ns;
    *wrong = 0;
    if (!cp_region_spoil(&move->to, 0, move->to.bytes, error) ||
        !run_batch(trial, index, 1, true, &ignored_ns, error))
        return false;
    if (trial->points[index].method == CP_PLAIN)
        return cp_region_check(&move->to, 0, move->plain_bytes, wrong, error);
    for (size_t i = 0; i < move->plan.tensor_count; i++) {
        int64_t found = 0;
        if (!trial->hardware.mover->count_wrong(move, &move->plan.tensors[i], &found, error))
            return false;
        *wrong += found;
    }
    return true;
}

/* An iteration is long, and there are few points, so each gets more time than one size of a sweep.
 */
static bool sample(Trial *trial, CpError *error)
{
    CpSampling sampling = cp_copy_sampling(trial->run, trial->run->gpu != NULL);
    if (trial->run->options->sampling.budget_s == 0)
        sampling.budget_s = 0.1;
    /* A Llama layer would be a batch by itself, and pay for a whole launch and wait each time. */
    if (trial->run->gpu)
        sampling.batch_s = 5e-3;
    CpSamples *samples = cp_sampler_run(
        &sampling, &(CpSamplerOps){.run = run_batch, .context = trial}, trial->count, error);
    bool ok = samples != NULL;
    for (size_t i = 0; ok && i < trial->count; i++) {
        Point *point = &trial->points[i];
        CpMeasurement *row = &trial->rows[i];
        ok = cp_samples_describe(samples[i].own_us, samples[i].count, &sampling, row)
                 ? verify(trial, i, error)
                 : cp_error_set(error, "out of memory for samples");
        size_t kept = point->batches < KEPT_CPU_TIMES ? point->batches : KEPT_CPU_TIMES;
        row->cpu_time_us = trial->run->gpu ? cp_stats_median(point->cpu_us, kept) : row->time_us;
        cp_copy_set_bandwidth(row, point->bus_bytes, trial->hardware.peak_gb_s);
    }
    cp_samples_free(samples, trial->count);
    return ok;
}

#define LINE_FORMAT "%-11s %-10s %9s %9s %5s %9s %8s %8s %7s %6s  %s"

static void print_heading(const CpCopyRun *run)
{
    cp_copy_print(run, LINE_FORMAT, "# direction", "method", "MB", "time us", "+-%", "CPU us",
                  "GB/s", "r+w GB/s", "% peak", "wrong", "data in");
}

static void print_row(const CpCopyRun *run, const CpMeasurement *row)
{
    char wrong[24] = "-";
    if (!row->skipped)
        snprintf(wrong, sizeof wrong, "%" PRId64, row->wrong);
    cp_copy_print(run, LINE_FORMAT, row->direction, row->method,
                  cp_table_figure((double)row->size_bytes / 1e6).text,
                  cp_table_figure(row->time_us).text, cp_table_spread(row).text,
                  cp_table_figure(row->cpu_time_us).text, cp_table_figure(row->algbw_gb_s).text,
                  cp_table_figure(row->busbw_gb_s).text, cp_table_figure(row->peak_percent).text,
                  wrong, row->skipped ? "skipped: does not fit in memory" : row->residence);
}

bool cp_fsdp_measure(CpCopyRun *run, const CpFsdpCopy *copy, unsigned methods,
                     const CpMeasurement *labels, CpError *error)
{
    CpFsdpSizes sizes = cp_plan_sizes(copy);
    Trial trial = {.run = run, .hardware = hardware_of(run)};
    CpMove *move = &trial.move;
    move->plain_bytes =
        sizes.read_bytes < sizes.written_bytes ? sizes.read_bytes : sizes.written_bytes;
    move->fits_cache =
        cp_copy_fits_cache(sizes.read_bytes + sizes.written_bytes, trial.hardware.cache_bytes);
    for (int method = 0; method < CP_MOVE_METHODS; method++)
        if (methods & 1U << method)
            add_point(&trial, method, sizes, labels);

    bool ok = allocate(&trial, copy, sizes, error), fits = move->to.start != NULL;
    ok = ok && (!fits || (prepare(&trial, copy, error) && sample(&trial, error)));
    for (size_t i = 0; !fits && i < trial.count; i++) {
        trial.rows[i].skipped = true;
        trial.rows[i].note = "does not fit in memory";
    }
    if (ok) {
        cp_copy_record(run, trial.rows, trial.count);
        print_heading(run);
    }
    for (size_t i = 0; ok && i < trial.count; i++)
        print_row(run, &trial.rows[i]);
    if (ok && fits)
        cp_copy_print(run, "# %s was planned once, in %.0f us", labels->direction,
                      trial.planning_us);
    cp_plan_free(&move->plan);
    cp_region_release(&move->tiles);
    cp_region_release(&move->to);
    cp_region_release(&move->from);
    return ok;
}
