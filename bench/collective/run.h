/* Runs the benchmarks of a launch, one after another. */
#pragma once
#include "bench/collective/options.h"

/* Gives the exit status. */
int cp_run_benchmarks(const CpOptions *benchmarks, int count);
