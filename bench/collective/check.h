/* Runs a point's operation on known values, outside any timing, and counts what comes out wrong. */
#pragma once
#include "bench/collective/sweep.h"

/* Sets point->wrong, unless the point cannot be checked. Together. */
void cp_check_point(const CpBench *bench, const CpSweep *sweep, CpPoint *point);
