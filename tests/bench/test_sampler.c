#include "config.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/sampler.h"
#include "core/random.h"
#include "tests/unit.h"

enum { TRIALS = 600, MOST_BATCHES = 4096 };

/* A machine whose iterations take 100 ns times some noise. It runs in no time at all. */
typedef struct Machine Machine;
struct Machine {
    double (*noise)(Machine *machine);
    CpRandom random;
    double level, state;
    int64_t iteration_ns[2];
    int64_t warming[2], timed[2];
    int order[MOST_BATCHES], batches;
};

static bool simulate(void *context, size_t point, int64_t iterations, bool warming,
                     int64_t *elapsed_ns, CpError *error)
{
    (void)error;
    Machine *machine = context;
    (warming ? machine->warming : machine->timed)[point] += iterations;
    if (!warming && machine->batches < MOST_BATCHES)
        machine->order[machine->batches++] = (int)point;
    double noise = machine->noise && !warming ? machine->noise(machine) : 1;
    *elapsed_ns = llround((double)(iterations * machine->iteration_ns[point]) * noise);
    return true;
}

/* Makes each batch cost its simulated time rather than its real one. */
static bool charge_simulated_time(void *context, int64_t *values_ns, size_t count, CpError *error)
{
    (void)context, (void)error;
    for (size_t i = 0; i < count; i += 2)
        values_ns[i + 1] = values_ns[i];
    return true;
}

static CpSamples *sample(Machine *machine, const CpSampling *sampling, size_t points)
{
    CpSamplerOps ops = {.run = simulate, .agree = charge_simulated_time, .context = machine};
    CpSamples *samples = cp_sampler_run(sampling, &ops, points, NULL);
    ck_assert_ptr_nonnull(samples);
    return samples;
}

static CpMeasurement measure(Machine *machine, const CpSampling *sampling)
{
    CpSamples *samples = sample(machine, sampling, 1);
    CpMeasurement row = cp_measurement_empty();
    ck_assert(cp_samples_describe(samples->agreed_us, samples->count, sampling, &row));
    cp_samples_free(samples, 1);
    return row;
}

static double normal(Machine *machine)
{
    return sqrt(-2 * log(cp_random_unit(&machine->random))) *
           cos(2 * M_PI * cp_random_unit(&machine->random));
}

/* Each kind of noise has a median of 1, in the long run. */
static double plain(Machine *machine)
{
    return exp(machine->level * normal(machine));
}

/* Pareto with no finite mean. */
static double heavy_tail(Machine *machine)
{
    return 1 + machine->level * (1 / cp_random_unit(&machine->random) - 2);
}

/* Three times slower for five batches on end on average, a tenth of the time. The median of the
 * mixture is the 5/9 quantile of the quiet batches. */
static double bursts(Machine *machine)
{
    double chance = machine->state != 0 ? 0.8 : 0.2 / 9;
    machine->state = cp_random_unit(&machine->random) < chance;
    return exp(machine->level * (normal(machine) - 0.1397)) * (machine->state != 0 ? 3 : 1);
}

/* Wanders as much as it jitters, with a memory of five batches. */
static double wander(Machine *machine)
{
    machine->state =
        machine->batches == 1 ? normal(machine) : 0.8 * machine->state + 0.6 * normal(machine);
    return exp(machine->level * (machine->state + normal(machine)) / M_SQRT2);
}

/* Slows steadily, by its noise level every ten batches. */
static double ramp(Machine *machine)
{
    return exp(machine->level * (machine->batches / 10.0 + normal(machine)));
}

static double coverage(double (*noise)(Machine *), double level, int64_t iteration_ns,
                       double budget_s)
{
    CpSampling sampling = cp_sampling_defaults();
    sampling.budget_s = budget_s;
    int covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        Machine machine = {noise, {(uint64_t)trial}, level, .iteration_ns = {iteration_ns}};
        CpMeasurement row = measure(&machine, &sampling);
        double truth_us = (double)iteration_ns / 1e3;
        if (noise == ramp) /* its median is its level halfway through the samples */
            truth_us *= exp(level * (machine.batches - ((double)row.samples - 1) / 2) / 10);
        covered += row.time_low_us <= truth_us && truth_us <= row.time_high_us;
    }
    return (double)covered / TRIALS;
}

START_TEST(intervals_cover_the_truth_under_the_stopping_rule)
{
    static const struct {
        const char *name;
        double (*noise)(Machine *);
    } kinds[] = {{"plain", plain},
                 {"heavy tail", heavy_tail},
                 {"bursts", bursts},
                 {"wander", wander},
                 {"ramp", ramp}};
    static const double levels[] = {0.005, 0.02, 0.1};
    static const struct {
        const char *name;
        int64_t iteration_ns;
        double budget_s;
    } points[] = {{"quick", 100, 0}, {"slow", 50000000, 0}, {"well-funded", 100, 0.05}};
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
        for (int i = 0; i < 9; i++) {
            double covered = coverage(kinds[kind].noise, levels[i % 3], points[i / 3].iteration_ns,
                                      points[i / 3].budget_s);
            printf("# %s, %g%% noise, %s point: %.1f%%\n", kinds[kind].name, 100 * levels[i % 3],
                   points[i / 3].name, 100 * covered);
            ck_assert_double_ge(covered, 0.9);
        }
    }
    fflush(stdout);
}
END_TEST

START_TEST(a_steady_point_stops_early_and_a_noisy_one_at_its_budget)
{
    CpSampling sampling = cp_sampling_defaults();
    sampling.budget_s = 200 * sampling.batch_s;
    Machine steady = {plain, .level = 0.001, .iteration_ns = {100}};
    CpMeasurement row = measure(&steady, &sampling);
    ck_assert_int_eq(row.converged, 1);
    ck_assert_int_lt(row.samples, 40);
    ck_assert_double_eq_tol(row.time_us, 0.1, 0.001);

    Machine noisy = {plain, .level = 0.2, .iteration_ns = {100}};
    row = measure(&noisy, &sampling);
    ck_assert_int_eq(row.converged, 0);
    ck_assert_double_eq_tol((double)noisy.timed[0] * 100e-9, sampling.budget_s,
                            sampling.budget_s / 4);
}
END_TEST

START_TEST(given_counts_are_run_exactly)
{
    CpSampling sampling = cp_sampling_defaults();
    sampling.iterations = 20;
    sampling.warmups = 3;
    Machine machine = {.iteration_ns = {100}};
    CpMeasurement row = measure(&machine, &sampling);
    ck_assert_int_eq(machine.timed[0], 20);
    ck_assert_int_eq(machine.warming[0], 3);
    ck_assert_int_eq(row.samples, 1);
    ck_assert(isnan(row.time_low_us));

    sampling.iterations = CP_SAMPLING_AUTO;
    sampling.warmups = 0;
    machine = (Machine){.iteration_ns = {100}};
    measure(&machine, &sampling);
    ck_assert_int_eq(machine.warming[0], 0);
}
END_TEST

START_TEST(a_slow_point_is_spread_among_the_quick_one)
{
    CpSampling sampling = cp_sampling_defaults();
    sampling.precision_percent = 0;
    Machine machine = {.iteration_ns = {100, 50000000}};
    CpSamples *samples = sample(&machine, &sampling, 2);
    ck_assert_uint_lt(samples[1].count, 10);
    ck_assert_uint_gt(samples[0].count, 30);
    for (int i = 1; i < machine.batches; i++)
        ck_assert_int_lt(machine.order[i - 1] + machine.order[i], 2);
    cp_samples_free(samples, 2);
}
END_TEST

START_TEST(caches_settle_before_each_batch_as_far_as_time_allows)
{
    CpSampling sampling = cp_sampling_defaults();
    sampling.settle_s = 6e-3;
    static const struct {
        int64_t iteration_ns, lead_in, batch;
    } cases[] = {{200000, 16, 4}, {2500000, 2, 1}, {7000000, 0, 1}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Machine machine = {.iteration_ns = {cases[i].iteration_ns}};
        CpSamples *samples = sample(&machine, &sampling, 1);
        ck_assert_int_eq(samples->iterations, cases[i].batch);
        ck_assert_int_eq(machine.warming[0], 1 + (int64_t)samples->count * cases[i].lead_in);
        cp_samples_free(samples, 1);
    }
}
END_TEST

static double stall_once(Machine *machine)
{
    return machine->batches == 10 ? 1000 : 1;
}

START_TEST(a_stall_shows_in_the_mean_and_the_maximum)
{
    CpSampling sampling = cp_sampling_defaults();
    Machine machine = {stall_once, .iteration_ns = {100}};
    CpMeasurement row = measure(&machine, &sampling);
    ck_assert_double_eq_tol(row.time_us, 0.1, 1e-9);
    ck_assert_double_eq_tol(row.time_max_us, 100, 1e-6);
    ck_assert_double_gt(row.time_mean_us, 1);
}
END_TEST

CP_TEST_SUITE("sampler", intervals_cover_the_truth_under_the_stopping_rule,
              a_steady_point_stops_early_and_a_noisy_one_at_its_budget,
              given_counts_are_run_exactly, a_slow_point_is_spread_among_the_quick_one,
              caches_settle_before_each_batch_as_far_as_time_allows,
              a_stall_shows_in_the_mean_and_the_maximum)
