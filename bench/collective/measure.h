/* Samples a sweep, checks it, and writes its rows. */
#pragma once
#include "bench/collective/sweep.h"

/* Chooses the length of batches and each point's budget. Together. */
void cp_measure_calibrate(CpBench *bench, size_t points);

/* Leaves each point's row in process 0. Together. */
void cp_measure_sweep(const CpBench *bench, CpSweep *sweep);
