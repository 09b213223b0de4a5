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
