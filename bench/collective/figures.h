/* Turns every process's samples into rows, for the whole run and for each group. */
#pragma once
#include "bench/collective/sweep.h"

void cp_figures_provisional(const CpBench *bench, const CpSweep *sweep, const CpPoint *point,
                            double iteration_us);

/* Writes the rows, and leaves those of the whole run in the points. Together. */
void cp_figures_write(const CpBench *bench, CpSweep *sweep, const CpSamples *samples);
