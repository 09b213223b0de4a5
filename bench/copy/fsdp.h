/* Measures one direction of FSDP's copies by each method, checks it, and records it. */
#pragma once
#include "bench/copy/mover.h"
#include "bench/copy/run.h"

extern const char *const cp_fsdp_direction_names[], *const cp_move_method_names[];

/* `methods` has a bit for each CpMoveMethod. `labels` gives the rows their types. */
bool cp_fsdp_measure(CpCopyRun *run, const CpFsdpCopy *copy, unsigned methods,
                     const CpMeasurement *labels, CpError *error);
