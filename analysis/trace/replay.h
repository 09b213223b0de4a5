/* A traced job's collectives as benchmarks, and their results beside the job's. */
#pragma once
#include "analysis/trace/review.h"
#include "results/set.h"

enum { CP_REPLAY_DEFAULT_SIZES = 32 };

typedef struct {
    gint64 max_sizes; /* for each test: those that took the most time */
    bool any_scale;   /* leave the numbers of nodes and ranks to the job */
} CpReplayOptions;

/* A testset's YAML, which the caller frees; NULL if no benchmark does what the job did. What is
 * left out becomes a note in `notes`. */
char *cp_replay_write_testset(const GArray *tallies, const CpReplayOptions *options,
                              CpFindings *notes);

/* For each of `tallies`, the median time in microseconds (a double) that the sound
 * runs among `benchmarks` took for the same work, or NAN. */
GArray *cp_replay_match(const GArray *tallies, const CpResults *benchmarks);

/* A row for each tally that has a match. The caller frees it. */
CpTable *cp_replay_tabulate(const GArray *tallies, const GArray *benchmark_us);
