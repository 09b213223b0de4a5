/* A run as flat records, the way every writer and store sees it. */
#pragma once
#include "results/run.h"

/* Its rows, and one with empty figures if no row would show the run's status. */
gsize cp_records_count(CpRun *run);

/* Valid until the next call. *status is the record's `status` column. */
const CpMeasurement *cp_records_at(CpRun *run, gsize index, CpStatus *status);

/* The way back. Start the run as CP_STATUS_SKIPPED, which any other status replaces. */
void cp_records_add(CpRun *run, CpMeasurement *row, CpStatus status);
