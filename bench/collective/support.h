/* What the back end and the ranks at hand can do of what the options ask. */
#pragma once
#include "bench/collective/sweep.h"

/* False, with the flag at fault, if one cannot be honoured. Together. */
bool cp_support_check(const CpBench *bench, CpError *error);

/* Steps through the types, reductions and roots. Start from a zeroed `position`. */
bool cp_support_next_sweep(const CpBench *bench, int64_t *position, CpSweep *sweep);
