/* How the runs on the two sides of a comparison ended. */
#pragma once
#include "analysis/finding.h"

/* Reports failed runs, lost runs that had no figures, and reasons to distrust the rest. */
void cp_compare_endings(const GPtrArray *base_runs, const GPtrArray *new_runs,
                        gboolean allow_missing, CpFindings *findings);
