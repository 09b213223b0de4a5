/* Times a set of points (sizes, say) in interleaved batches, until each one's 95% interval is tight
 * or its time is spent. A sample is the mean of one batch of back-to-back iterations. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/error.h"
#include "core/flags.h"
#include "core/measurement.h"

enum { CP_SAMPLING_AUTO = -1 };

typedef struct {
    double precision_percent; /* the half-width of the interval at which a point stops */
    double batch_s;           /* make it 100 times what starting and ending a batch costs */
    double budget_s;          /* for one point; 0 is a few dozen batches */
    bool spend_budget;        /* all of it, however precise the point is */
    int64_t iterations;       /* unless CP_SAMPLING_AUTO: one batch of exactly so many */
    int64_t warmups;          /* unless CP_SAMPLING_AUTO: exactly so many untimed iterations */
    /* Points quicker than this run untimed before each batch, since the points in between have
     * taken their place in the caches. 0 for none. */
    double rewarm_below_s;
    /* Caches take up to 16 passes to settle. Those run first, as far as they fit in this. */
    double settle_s;
} CpSampling;

CpSampling cp_sampling_defaults(void); /* for host code */

/* Rows for a table of CpFlag. */
// clang-format off
#define CP_SAMPLING_FLAGS(sampling)                                                                \
    {"iters", 'n', "N", "time one batch of exactly N iterations (default: until precise)",         \
     .integer = &(sampling)->iterations, .min = 1, .max = 1e9},                                    \
    {"warmup_iters", 'w', "N", "run exactly N untimed iterations of each size first",              \
     .integer = &(sampling)->warmups, .max = 1e9},                                                 \
    {"precision", 0, "PERCENT", "stop a size when its 95% interval is this tight (default: 1)",    \
     .real = &(sampling)->precision_percent, .max = 100},                                          \
    {"budget", 0, "TIME", "the most time to spend on one size, beyond its first few samples",      \
     .seconds = &(sampling)->budget_s}
// clang-format on

/* False if those flags contradict each other. */
bool cp_sampling_check(const CpSampling *sampling, CpError *error);

typedef struct {
    /* Runs so many iterations of a point back to back, and says how long they took. The time is
     * thrown away if `warming`. */
    bool (*run)(void *context, size_t point, int64_t iterations, bool warming, int64_t *elapsed_ns,
                CpError *error);
    /* Optional. Replaces each value by its average over the processes. They all get the same
     * figures, so they all choose the same batches and stop together. */
    bool (*agree)(void *context, int64_t *values_ns, size_t count, CpError *error);
    /* Optional. Takes each point's first sample, as soon as there is one. */
    void (*first_sample)(void *context, size_t point, double time_us);
    void *context;
} CpSamplerOps;

/* One point's samples, in microseconds an iteration and in the order in which they were taken. */
typedef struct {
    double *agreed_us;
    double *own_us; /* this process's */
    size_t count;
    int64_t iterations; /* of the last batch */
} CpSamples;

/* Gives an array with an entry for each point. On failure: NULL, with `error` set. */
CpSamples *cp_sampler_run(const CpSampling *sampling, const CpSamplerOps *ops, size_t points,
                          CpError *error);
void cp_samples_free(CpSamples *samples, size_t points); /* Accepts NULL. */

/* Fills the row's times, `samples` and `converged` from samples in the order of their taking.
 * One sample has no interval. False if memory runs out. */
bool cp_samples_describe(const double *times_us, size_t count, const CpSampling *sampling,
                         CpMeasurement *row);
