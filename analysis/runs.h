/* What every analysis asks about a run. */
#pragma once
#include "analysis/finding.h"
#include "analysis/labels.h"

/* The run's status, but CP_STATUS_WRONG for an ok run with a wrong value in any row. */
CpStatus cp_run_verdict(const CpRun *run);

/* Whether any row's values were checked. */
gboolean cp_run_is_checked(const CpRun *run);

/* Whether NCCL sent the run's data through TCP sockets. On one node it only opens them. */
gboolean cp_run_used_sockets(const CpRun *run);

/* The borrowed runs whose verdict is ok. */
GPtrArray *cp_runs_ok(const GPtrArray *runs);

/* "allreduce, 2 nodes, 16 ranks, n[1-2] (old.log) timed out: DETAIL". The caller frees it. */
char *cp_run_describe_ending(const CpRun *run);

/* Adds "WHO warned: ..." for each warning once, however many runs have it. */
void cp_runs_report_warnings(const GPtrArray *runs, const char *who, CpFindings *findings);

static inline gboolean cp_run_is_pairs(const CpRun *run)
{
    return g_strcmp0(run->benchmark, "pairs") == 0;
}
