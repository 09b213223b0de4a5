#pragma once
#include "analysis/table.h"
#include "results/set.h"

/* One row for each benchmark and setting, with its small-message latency and its bus bandwidth.
 * The caller frees the table. */
CpTable *cp_summary_table(const CpResults *results);
