/* Every decision here rests on agreed integers and exactly rounded arithmetic, never on a local
 * clock or on libm, so that ranks on different processors cannot part ways. */
#include "config.h"
#include "bench/sampler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/stats.h"

enum {
    FEWEST_SAMPLES = 5,
    FEWEST_SLOW_SAMPLES = 3, /* of a point that has overrun its budget */
    SLOW_OVERRUN = 3,        /* by so many times */
    FIRST_LOOK = 16,         /* fewer samples look tight by luck too often */
    DEFAULT_BUDGET_BATCHES = 50,
    MOST_ROUNDS = 2000, /* a larger budget makes longer batches */
    MOST_ITERATIONS = 1 << 24,
    LEAD_IN_SHARE = 8, /* of a batch */
    SETTLING_ITERATIONS = 16,
    SETTLED_SHARE = 4, /* of those, the shortest batch */
    STALL_CHARGE = 2,  /* times the point's cheapest batch */
    STALL_OVERRUN = 8, /* times the budget */
};

typedef struct {
    int64_t iterations; /* of the next batch */
    double iteration_ns;
    double spent_ns, charged_ns, cheapest_ns;
    size_t capacity, next_look;
    bool precise;
} Progress;

/* What a batch took, timed and in all. Two values for CpSamplerOps.agree. */
typedef struct {
    int64_t timed_ns, wall_ns;
} Batch;

typedef struct {
    const CpSampling *sampling;
    const CpSamplerOps *ops;
    CpError *error;
    size_t points;
    double batch_ns, budget_ns;
    CpSamples *samples;
    Progress *progress;
    size_t *due; /* the points of this round, with their batches in the next two */
    Batch *own, *agreed;
} Sampler;

CpSampling cp_sampling_defaults(void)
{
    return (CpSampling){.precision_percent = 1,
                        .batch_s = 150e-6,
                        .iterations = CP_SAMPLING_AUTO,
                        .warmups = CP_SAMPLING_AUTO,
                        .rewarm_below_s = 5e-3};
}

bool cp_sampling_check(const CpSampling *sampling, CpError *error)
{
    return sampling->iterations == CP_SAMPLING_AUTO ||
           (sampling->budget_s == 0 &&
            sampling->precision_percent == cp_sampling_defaults().precision_percent) ||
           cp_error_set(error, "the count of iterations is fixed, as by -n, so --precision and "
                               "--budget cannot apply");
}

static bool is_tight(CpInterval interval, double precision_percent)
{
    return (interval.high - interval.low) / 2 <= interval.median * precision_percent / 100;
}

bool cp_samples_describe(const double *times_us, size_t count, const CpSampling *sampling,
                         CpMeasurement *row)
{
    double *sorted = malloc(count * sizeof *sorted);
    if (!sorted)
        return false;
    CpInterval interval = cp_stats_median_interval(times_us, count, sorted);
    row->time_us = interval.median;
    row->time_low_us = interval.low;
    row->time_high_us = interval.high;
    row->time_mean_us = cp_stats_mean(times_us, count);
    row->time_p99_us = cp_stats_sorted_quantile(sorted, count, 0.99);
    row->time_max_us = cp_stats_sorted_quantile(sorted, count, 1);
    row->samples = (int64_t)count;
    if (count > 1)
        row->converged = is_tight(interval, sampling->precision_percent);
    free(sorted);
    return true;
}

static bool warm(const Sampler *sampler, size_t point, int64_t iterations)
{
    int64_t ignored_ns;
    return iterations == 0 || sampler->ops->run(sampler->ops->context, point, iterations, true,
                                                &ignored_ns, sampler->error);
}

static int64_t settling_iterations(const Sampler *sampler, const Progress *progress)
{
    double fitting = sampler->sampling->settle_s * 1e9 / progress->iteration_ns;
    return (int64_t)fmin(fitting, SETTLING_ITERATIONS);
}

static int64_t lead_in(const Sampler *sampler, const Progress *progress)
{
    bool wanted = sampler->sampling->warmups == CP_SAMPLING_AUTO && progress->iteration_ns > 0 &&
                  progress->iteration_ns < sampler->sampling->rewarm_below_s * 1e9;
    if (!wanted)
        return 0;
    int64_t settling = settling_iterations(sampler, progress);
    int64_t share = 1 + progress->iterations / LEAD_IN_SHARE;
    return share > settling ? share : settling;
}

static bool append(CpSamples *samples, Progress *progress, double own_us, double agreed_us)
{
    if (!samples->own_us || !samples->agreed_us || samples->count == progress->capacity) {
        progress->capacity = 2 * progress->capacity + FIRST_LOOK;
        double *own = reallocarray(samples->own_us, progress->capacity, sizeof *own);
        if (own)
            samples->own_us = own;
        double *agreed = reallocarray(samples->agreed_us, progress->capacity, sizeof *agreed);
        if (agreed)
            samples->agreed_us = agreed;
        if (!own || !agreed)
            return false;
    }
    samples->own_us[samples->count] = own_us;
    samples->agreed_us[samples->count++] = agreed_us;
    samples->iterations = progress->iterations;
    return true;
}

/* Each look is a chance to stop on a lucky streak, so the looks grow rarer. */
static bool look(const Sampler *sampler, const CpSamples *samples, Progress *progress)
{
    if (samples->count < progress->next_look)
        return true;
    progress->next_look += progress->next_look / 2;
    CpMeasurement row = cp_measurement_empty();
    if (!cp_samples_describe(samples->agreed_us, samples->count, sampler->sampling, &row))
        return false;
    progress->precise = row.converged == 1 && sampler->sampling->precision_percent > 0 &&
                        !sampler->sampling->spend_budget;
    return true;
}

/* A stall is charged little, or one would end a point just when it needs more samples. */
static void charge(Progress *progress, double wall_ns)
{
    if (progress->cheapest_ns == 0 || wall_ns < progress->cheapest_ns)
        progress->cheapest_ns = wall_ns;
    progress->spent_ns += wall_ns;
    progress->charged_ns += fmin(wall_ns, STALL_CHARGE * progress->cheapest_ns);
}

static bool absorb(const Sampler *sampler, size_t point, Batch own, Batch agreed)
{
    CpSamples *samples = &sampler->samples[point];
    Progress *progress = &sampler->progress[point];
    double iterations = (double)progress->iterations;
    bool is_first = progress->iteration_ns == 0;
    progress->iteration_ns = fmax((double)agreed.timed_ns, 1) / iterations;
    bool unsettled = is_first && sampler->sampling->settle_s > 0 &&
                     lead_in(sampler, progress) > 0 &&
                     sampler->sampling->iterations == CP_SAMPLING_AUTO;
    bool too_short = sampler->sampling->iterations == CP_SAMPLING_AUTO &&
                     (double)agreed.timed_ns < sampler->batch_ns / 2 &&
                     progress->iterations < MOST_ITERATIONS;

    /* Such a batch serves as warm-up, unless the user has said how much of that to do. */
    if (!(too_short || unsettled) || sampler->sampling->warmups != CP_SAMPLING_AUTO) {
        if (!append(samples, progress, (double)own.timed_ns / iterations / 1e3,
                    progress->iteration_ns / 1e3) ||
            !look(sampler, samples, progress))
            return cp_error_set(sampler->error, "out of memory for samples");
        charge(progress, fmax((double)agreed.wall_ns, 1));
    }
    if (too_short) {
        /* Iterations that only queue work can look a hundred times quicker than they are. */
        double wanted = fmin(ceil(sampler->batch_ns / progress->iteration_ns), 100 * iterations);
        progress->iterations = (int64_t)fmin(wanted, MOST_ITERATIONS);
        progress->cheapest_ns = 0;
    }
    /* After so long a lead-in, a few more iterations cost little and steady the sample. */
    int64_t worthwhile = unsettled ? settling_iterations(sampler, progress) / SETTLED_SHARE : 0;
    if (progress->iterations < worthwhile)
        progress->iterations = worthwhile;
    return true;
}

/* Takes a batch of each of the first `count` points in sampler->due. */
static bool run_round(const Sampler *sampler, size_t count)
{
    const CpSamplerOps *ops = sampler->ops;
    for (size_t i = 0; i < count; i++) {
        size_t point = sampler->due[i];
        const Progress *progress = &sampler->progress[point];
        int64_t start_ns = cp_clock_now_ns();
        if (!warm(sampler, point, lead_in(sampler, progress)) ||
            !ops->run(ops->context, point, progress->iterations, false, &sampler->own[i].timed_ns,
                      sampler->error))
            return false;
        sampler->own[i].wall_ns = cp_clock_now_ns() - start_ns;
    }
    memcpy(sampler->agreed, sampler->own, count * sizeof *sampler->own);
    if (ops->agree &&
        !ops->agree(ops->context, (int64_t *)sampler->agreed, 2 * count, sampler->error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!absorb(sampler, sampler->due[i], sampler->own[i], sampler->agreed[i]))
            return false;
    return true;
}

/* Warms a point, finds its batch length and takes its first sample. */
static bool start_point(const Sampler *sampler, size_t point)
{
    const CpSampling *sampling = sampler->sampling;
    const CpSamples *samples = &sampler->samples[point];
    Progress *progress = &sampler->progress[point];
    *progress = (Progress){.iterations =
                               sampling->iterations == CP_SAMPLING_AUTO ? 1 : sampling->iterations,
                           .next_look = FIRST_LOOK};
    if (!warm(sampler, point, sampling->warmups == CP_SAMPLING_AUTO ? 1 : sampling->warmups))
        return false;
    sampler->due[0] = point;
    while (samples->count == 0 || samples->iterations != progress->iterations)
        if (!run_round(sampler, 1))
            return false;
    if (sampler->ops->first_sample)
        sampler->ops->first_sample(sampler->ops->context, point,
                                   samples->agreed_us[samples->count - 1]);
    return true;
}

/* How far a point has come; it is finished at 1. */
static double completion(const Sampler *sampler, size_t point)
{
    const Progress *progress = &sampler->progress[point];
    if (progress->precise || sampler->sampling->iterations != CP_SAMPLING_AUTO)
        return 1;
    double used_ns = fmax(progress->charged_ns, progress->spent_ns / STALL_OVERRUN);
    double count = (double)sampler->samples[point].count;
    double overrun = progress->charged_ns / sampler->budget_ns / SLOW_OVERRUN;
    return fmin(used_ns / sampler->budget_ns,
                fmax(count / FEWEST_SAMPLES, fmin(count / FEWEST_SLOW_SAMPLES, overrun)));
}

/* A point sits out the rounds in which it is ahead, which spreads a slow point's few samples over
 * the whole sweep. */
static bool run_rounds(const Sampler *sampler)
{
    double pace = sampler->batch_ns / sampler->budget_ns;
    for (int64_t round = 2;; round++) {
        double schedule = fmin((double)round * pace, 1);
        size_t count = 0;
        for (size_t point = 0; point < sampler->points; point++)
            if (completion(sampler, point) < schedule)
                sampler->due[count++] = point;
        if (count == 0 && schedule == 1)
            return true;
        if (count > 0 && !run_round(sampler, count))
            return false;
    }
}

CpSamples *cp_sampler_run(const CpSampling *sampling, const CpSamplerOps *ops, size_t points,
                          CpError *error)
{
    double budget_s =
        sampling->budget_s > 0 ? sampling->budget_s : DEFAULT_BUDGET_BATCHES * sampling->batch_s;
    Sampler sampler = {
        .sampling = sampling,
        .ops = ops,
        .error = error,
        .points = points,
        .batch_ns = fmax(sampling->batch_s, budget_s / MOST_ROUNDS) * 1e9,
        .budget_ns = budget_s * 1e9,
        .samples = calloc(points + 1, sizeof(CpSamples)),
        .progress = calloc(points + 1, sizeof(Progress)),
        .due = calloc(points + 1, sizeof(size_t)),
        .own = calloc(points + 1, sizeof(Batch)),
        .agreed = calloc(points + 1, sizeof(Batch)),
    };
    bool ok = sampler.samples && sampler.progress && sampler.due && sampler.own && sampler.agreed;
    if (!ok)
        cp_error_set(error, "out of memory for samples");
    for (size_t point = 0; ok && point < points; point++)
        ok = start_point(&sampler, point);
    ok = ok && run_rounds(&sampler);

    free(sampler.progress);
    free(sampler.due);
    free(sampler.own);
    free(sampler.agreed);
    if (ok)
        return sampler.samples;
    cp_samples_free(sampler.samples, points);
    return NULL;
}

void cp_samples_free(CpSamples *samples, size_t points)
{
    for (size_t point = 0; samples && point < points; point++) {
        free(samples[point].agreed_us);
        free(samples[point].own_us);
    }
    free(samples);
}
