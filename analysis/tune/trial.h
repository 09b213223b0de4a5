/* The trial of a tuning: default against tuned, in turns. */
#pragma once
#include "analysis/outcome.h"
#include "analysis/tune/library.h"
#include "results/set.h"

/* Writes a testset that repeats the cases without and with `variables`. */
void cp_trial_write_testset(const CpLibrary *library, const GPtrArray *cases,
                            const CpFields *variables, FILE *out);

/* Compares the two halves of that testset's results. The caller frees the outcome. */
CpOutcome *cp_trial_judge(const CpResults *results, double tolerance_percent);

gboolean cp_trial_has_run(const CpRun *run);

/* Leaves to the default every size at which the trials among `runs` found tuned to be slower. */
void cp_trial_veto(const GPtrArray *runs, const GPtrArray *cases, double tolerance_percent,
                   CpFindings *findings);
