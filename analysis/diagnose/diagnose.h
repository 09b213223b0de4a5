/* Which node, GPU, rail or link is at fault: see docs/diagnose.md. */
#pragma once
#include "analysis/outcome.h"
#include "results/set.h"

#define CP_DIAGNOSE_TOLERANCE_PERCENT 10.0

/* Adds what pair measurements, like runs in different places, failed runs and the nodes' facts
 * show. A suspect is a failure of kind "node", "group", "rail" or "link". Where a slow part could
 * not have shown, or did not show clearly, there is a warning of kind "inconclusive". */
void cp_diagnose(const CpResults *results, double tolerance_percent, CpFindings *findings);

/* Gives an outcome with such findings its summary: the --exclude option, if there are suspects.
 * Without one, it fails all the same if a warning was left open. */
void cp_diagnose_sum_up(CpOutcome *outcome);
