/* What the command line and the environment ask of one benchmark. */
#pragma once
#include "bench/collective/environment.h"
#include "bench/collective/operation.h"
#include "bench/ranks/launch.h"
#include "bench/sampler.h"

enum { CP_ALL = -1 };

typedef enum { CP_BOTH_PLACEMENTS, CP_OUT_OF_PLACE, CP_IN_PLACE } CpPlacement;
extern const char *const cp_placement_names[];

/* The values of -a and -z. */
typedef enum { CP_OF_FIRST_RANK, CP_MEAN_OF_RANKS, CP_FASTEST_RANK, CP_SLOWEST_RANK } CpAverage;
typedef enum { CP_BACK_TO_BACK, CP_WAIT_AND_BARRIER, CP_WAIT, CP_UNTIMED_BARRIER } CpBlocking;

typedef struct {
    const CpOperation *operation;
    int argc;
    char **argv;
    CpLaunchOptions launch;
    CpSampling sampling;

    int64_t min_bytes, max_bytes, step_bytes, step_factor;
    int64_t *sizes;             /* from --sizes, rising and ending with -1; or NULL */
    int dtype, reduction, root; /* each may be CP_ALL */
    int placement;
    int64_t checks, average, blocking, aggregated, cycles, graph_launches, unalign;
    int64_t parallel_init, registration, cta_policy /* or -1 */;
    int64_t report_cpu_time, report_timestamps, report_memory, per_iteration, skipped_iterations;
    int64_t largest_mpi_count;
    const char *json_path;
    double duration_s;
    bool overlap, preflight;

    CpSplit split;
    CpTraffic traffic;
    double least_bandwidth; /* NCCL_TESTS_MIN_BW, or NAN */

    struct CpOptionsParser *parser;
    const CpUsage *usage;
} CpOptions;

/* `options` must not move afterwards. Call cp_options_clear whatever the result. */
CpFlagsResult cp_options_parse(CpOptions *options, const CpOperation *operation, int argc,
                               char **argv, CpError *error);
void cp_options_clear(CpOptions *options);

/* Steps through the sweep: the size after `bytes`, or -1. */
int64_t cp_options_next_size(const CpOptions *options, int64_t bytes);

const char *cp_reduction_name(CpReduction reduction); /* "none" for CP_NO_REDUCTION */
