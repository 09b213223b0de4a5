/* Runs one point's operation back to back, on all ranks of this process. */
#pragma once
#include "bench/collective/sweep.h"

typedef enum {
    CP_BATCH_TIMED,
    CP_BATCH_WARMING,
    CP_BATCH_CHECKED, /* at the start of the buffers, where cp_batch_call points */
} CpBatchPurpose;

typedef enum { CP_COMMUNICATE, CP_COMPUTE, CP_COMMUNICATE_AND_COMPUTE } CpBatchWork;

/* Gives the nanoseconds that it took. Together. */
int64_t cp_batch_run(const CpBench *bench, const CpSweep *sweep, CpPoint *point, int64_t iterations,
                     CpBatchPurpose purpose, CpBatchWork work);

/* How many operations the time of one timed iteration stands for. */
int64_t cp_batch_operations(const CpBench *bench, const CpShape *shape, CpDtype dtype);

/* A local rank's call. Free it with cp_call_release. */
CpCall cp_batch_call(const CpBench *bench, const CpSweep *sweep, const CpPoint *point,
                     int local_rank, CpError *error);

/* What it costs to start and end a batch, in the slowest process. Together. */
double cp_batch_overhead_s(const CpBench *bench);
