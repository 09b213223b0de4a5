#include "config.h"
#include "bench/collective/measure.h"

#include <stdlib.h>

#include "bench/collective/batch.h"
#include "bench/collective/check.h"
#include "bench/collective/figures.h"
#include "core/stats.h"

enum {
    /* The sampler accepts half a batch, in which the overhead must still be under 1%. */
    BATCH_OVER_OVERHEAD = 200,
    BUDGET_BATCHES = 50,
    FEWEST_BATCHES = 5,
    TRIAL_UNITS = 1 << 16,
    TRIALS = 5,
    SOAK_CYCLES = 60,
    LONGEST_SOAK_CYCLE_S = 60,
};

#define GPU_WAIT_S 20e-6      /* allowed for the first launch of a batch and the last wait */
#define GRAPH_LAUNCH_S 200e-6 /* about the 20 small operations of a graph in nccl-tests */
#define HOST_SETTLE_S 6e-3
#define LEAST_CYCLE_S 0.2
#define LONGEST_HOST_BATCH_S 1.6e-3
#define LONGEST_GPU_BATCH_S 0.2
#define LONGEST_HOST_BUDGET_S 0.008
#define LONGEST_GPU_BUDGET_S 0.1

/* A short sweep can afford more for each point. A soak's cycles are few enough to plot, and so long
 * that hardly a moment goes unmeasured. */
static void choose_budget(CpBench *bench, bool on_host, size_t points)
{
    CpSampling *sampling = &bench->sampling;
    double duration_s = bench->options->duration_s;
    double cycle_s =
        duration_s > 0 ? fmin(duration_s / SOAK_CYCLES, LONGEST_SOAK_CYCLE_S) : LEAST_CYCLE_S;
    double usual_s = fmin(BUDGET_BATCHES * sampling->batch_s,
                          on_host ? LONGEST_HOST_BUDGET_S : LONGEST_GPU_BUDGET_S);
    sampling->budget_s = fmax(usual_s, cycle_s / fmax((double)points, 1));
    sampling->spend_budget = duration_s > 0;
}

void cp_measure_calibrate(CpBench *bench, size_t points)
{
    CpSampling *sampling = &bench->sampling;
    bool on_host = bench->launch->backend->kind == CP_BACKEND_MPI;
    /* Ranks that share cores wait for the scheduler, which no batch is long enough to hide. */
    double overhead_s = bench->launch->cores.shared ? 0 : cp_batch_overhead_s(bench);
    double wanted_s = BATCH_OVER_OVERHEAD * (overhead_s + (bench->on_nccl ? GPU_WAIT_S : 0));
    double longest_s = bench->on_nccl ? LONGEST_GPU_BATCH_S : LONGEST_HOST_BATCH_S;
    if (sampling->budget_s > 0)
        longest_s = fmin(longest_s, sampling->budget_s / FEWEST_BATCHES);
    sampling->batch_s = fmax(sampling->batch_s, fmin(wanted_s, longest_s));
    sampling->batch_s =
        fmax(sampling->batch_s, GRAPH_LAUNCH_S * (double)bench->options->graph_launches);
    if (on_host)
        sampling->settle_s = HOST_SETTLE_S;
    if (sampling->budget_s == 0)
        choose_budget(bench, on_host, points);
    if (sampling->iterations != CP_SAMPLING_AUTO)
        return;
    CpOutput *output = bench->launch->output;
    cp_output_fact(output, "info.batch_us", "%.0f", sampling->batch_s * 1e6);
    if (bench->on_nccl && sampling->batch_s < wanted_s)
        cp_output_warn(output,
                       "starting a batch takes up to %.0f us, which may add over 1%% to the times; "
                       "raise --budget, or give a large -n",
                       wanted_s / BATCH_OVER_OVERHEAD * 1e6);
}

typedef struct {
    const CpBench *bench;
    CpSweep *sweep;
    bool
        computing; /* then each point is two: computing alone, and computing beside the operation */
} Pass;

static bool run_batch(void *context, size_t index, int64_t iterations, bool warming,
                      int64_t *elapsed_ns, CpError *error)
{
    (void)error;
    const Pass *pass = context;
    CpPoint *point = &pass->sweep->points[pass->computing ? index / 2 : index];
    CpBatchWork work = !pass->computing ? CP_COMMUNICATE
                       : index % 2      ? CP_COMMUNICATE_AND_COMPUTE
                                        : CP_COMPUTE;
    *elapsed_ns = cp_batch_run(pass->bench, pass->sweep, point, iterations,
                               warming ? CP_BATCH_WARMING : CP_BATCH_TIMED, work);
    return true;
}

static bool agree(void *context, int64_t *values_ns, size_t count, CpError *error)
{
    (void)error;
    const Pass *pass = context;
    PMPI_Allreduce(MPI_IN_PLACE, values_ns, (int)count, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    for (size_t i = 0; i < count; i++)
        values_ns[i] /= pass->bench->launch->session.processes;
    return true;
}

static void take_first_sample(void *context, size_t index, double iteration_us)
{
    const Pass *pass = context;
    cp_figures_provisional(pass->bench, pass->sweep, &pass->sweep->points[index], iteration_us);
}

static CpSamples *sample(const CpBench *bench, CpSweep *sweep, bool computing)
{
    Pass pass = {bench, sweep, computing};
    CpSamplerOps ops = {run_batch, agree, computing ? NULL : take_first_sample, &pass};
    CpError error;
    CpSamples *samples =
        cp_sampler_run(&bench->sampling, &ops, sweep->point_count * (computing ? 2 : 1), &error);
    cp_bench_require(bench, samples, &error);
    return samples;
}

static double median_us(const CpSamples *samples)
{
    double *sorted = cp_session_allocate(samples->count, sizeof *sorted);
    double median = cp_stats_median_interval(samples->agreed_us, samples->count, sorted).median;
    free(sorted);
    return median;
}

static double time_computing_us(const CpBench *bench, const CpSweep *sweep, int64_t units)
{
    CpPoint trial = sweep->points[0];
    trial.compute_units = units;
    double least_us = INFINITY;
    for (int i = 0; i < TRIALS; i++)
        least_us =
            fmin(least_us,
                 (double)cp_batch_run(bench, sweep, &trial, 1, CP_BATCH_WARMING, CP_COMPUTE) / 1e3);
    return least_us;
}

/* Starts each operation, does a fixed amount of work that takes about as long, and waits. Work
 * that is fixed, unlike a wait for the clock, slows down if progress takes its core. */
static void measure_overlap(const CpBench *bench, CpSweep *sweep, const CpSamples *alone)
{
    double idle_us = time_computing_us(bench, sweep, 0);
    double unit_us = fmax(time_computing_us(bench, sweep, TRIAL_UNITS) - idle_us, 1) / TRIAL_UNITS;
    for (size_t i = 0; i < sweep->point_count; i++)
        sweep->points[i].compute_units = (int64_t)(median_us(&alone[i]) / unit_us);
    CpSamples *samples = sample(bench, sweep, true);
    for (size_t i = 0; i < sweep->point_count; i++) {
        double exposed_us = median_us(&samples[2 * i + 1]) - median_us(&samples[2 * i]);
        sweep->points[i].overlap_percent =
            fmin(fmax(100 * (1 - exposed_us / median_us(&alone[i])), 0), 100);
    }
    cp_samples_free(samples, 2 * sweep->point_count);
}

void cp_measure_sweep(const CpBench *bench, CpSweep *sweep)
{
    CpSamples *samples = sample(bench, sweep, false);
    if (bench->options->overlap && sweep->point_count > 0)
        measure_overlap(bench, sweep, samples);
    for (size_t i = 0; i < sweep->point_count; i++)
        cp_check_point(bench, sweep, &sweep->points[i]);
    cp_figures_write(bench, sweep, samples);
    cp_samples_free(samples, sweep->point_count);
}
