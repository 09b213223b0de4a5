/* Why a job stopped, from the operations that were in flight when its ranks last wrote. */
#pragma once
#include "analysis/finding.h"
#include "recording/recording.h"

/* Adds a failure of kind "stuck" for each stuck operation, and one of kind "rank" for each rank
 * that holds one up. Their fact `cause` is "stopped-writing", "never-entered", "mismatch",
 * "no-trace" or "never-finished"; or "idle", for a job that stopped where no trace can see. */
void cp_hangs_add_findings(CpRecording *recording, CpFindings *findings);
