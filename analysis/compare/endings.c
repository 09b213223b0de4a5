#include "config.h"
#include "analysis/compare/endings.h"

#include <math.h>

#include "analysis/outcome.h"
#include "analysis/runs.h"

enum { PASSED = 1, FAILED = 2 };

static gboolean is_the_test(const char *name, gconstpointer with_hosts)
{
    CpDimension dimension = cp_dimension_of(name);
    return dimension == CP_DIMENSION_OPERATION || dimension == CP_DIMENSION_SETTING ||
           (with_hosts && g_str_equal(name, "hosts"));
}

static CpLabels *test_of(const CpRun *run, gboolean with_hosts)
{
    g_autoptr(GArray) labels = cp_labels_of_run(run);
    return cp_labels_filter(labels, is_the_test, GINT_TO_POINTER(with_hosts));
}

/* For each test, with and without its hosts, the ways in which its runs ended. */
static GHashTable *index_endings(const GPtrArray *runs)
{
    GHashTable *endings = cp_labels_table_new();
    for (guint i = 0; i < runs->len; i++) {
        CpStatus status = cp_run_verdict(runs->pdata[i]);
        int ending = status == CP_STATUS_OK ? PASSED : cp_status_is_failure(status) ? FAILED : 0;
        for (gboolean with_hosts = FALSE; with_hosts <= TRUE; with_hosts++) {
            CpLabels *test = test_of(runs->pdata[i], with_hosts);
            int earlier = GPOINTER_TO_INT(g_hash_table_lookup(endings, test));
            g_hash_table_insert(endings, test, GINT_TO_POINTER(earlier | ending));
        }
    }
    return endings;
}

static int endings_of(GHashTable *endings, const CpRun *run)
{
    g_autoptr(GArray) here = test_of(run, TRUE), anywhere = test_of(run, FALSE);
    int found = GPOINTER_TO_INT(g_hash_table_lookup(endings, here));
    return found ? found : GPOINTER_TO_INT(g_hash_table_lookup(endings, anywhere));
}

static gboolean has_figures(const CpRun *run)
{
    for (gsize i = 0; i < cp_rows_count(run->rows); i++) {
        const CpMeasurement *row = cp_rows_at(run->rows, i);
        if (!isnan(row->time_us) || !isnan(row->algbw_gb_s) || !isnan(row->busbw_gb_s))
            return TRUE;
    }
    return FALSE;
}

static void report(CpFindings *findings, CpSeverity severity, const char *kind, const char *side,
                   const CpRun *run, const char *remark)
{
    g_autofree char *ending = cp_run_describe_ending(run);
    CpFinding *finding = cp_findings_add(findings, severity, kind, run->benchmark, "In %s, %s%s.",
                                         side, ending, remark);
    cp_json_set_text(finding->facts, "run", run->id);
    cp_json_set_text(finding->facts, "status", cp_status_name(cp_run_verdict(run)));
}

static void report_failures(const GPtrArray *base_runs, const GPtrArray *new_runs,
                            gboolean allow_missing, CpFindings *findings)
{
    g_autoptr(GHashTable) in_base = index_endings(base_runs), in_new = index_endings(new_runs);
    for (guint i = 0; i < new_runs->len; i++) {
        const CpRun *run = new_runs->pdata[i];
        if (!cp_status_is_failure(cp_run_verdict(run)))
            continue;
        if (endings_of(in_base, run) == FAILED && cp_run_verdict(run) != CP_STATUS_WRONG)
            report(findings, CP_SEVERITY_WARNING, "still_failing", "NEW", run,
                   "; it never passed in BASE either");
        else
            report(findings, CP_SEVERITY_FAILURE, "failed_run", "NEW", run, "");
    }
    for (guint i = 0; i < base_runs->len; i++) {
        const CpRun *run = base_runs->pdata[i];
        CpStatus status = cp_run_verdict(run);
        if (cp_status_is_failure(status) && endings_of(in_new, run) != FAILED)
            report(findings, CP_SEVERITY_WARNING, "failed_in_base", "BASE", run,
                   "; its figures are not used");
        if (status == CP_STATUS_OK && !has_figures(run) && endings_of(in_new, run) == 0)
            report(findings, allow_missing ? CP_SEVERITY_WARNING : CP_SEVERITY_FAILURE, "missing",
                   "BASE", run, ", and is missing in NEW");
    }
}

static void report_shared_runs(const GPtrArray *base_runs, const GPtrArray *new_runs,
                               CpFindings *findings)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < base_runs->len; i++)
        if (((const CpRun *)base_runs->pdata[i])->id)
            g_hash_table_add(ids, ((const CpRun *)base_runs->pdata[i])->id);
    guint shared = 0;
    for (guint i = 0; i < new_runs->len; i++) {
        const char *id = ((const CpRun *)new_runs->pdata[i])->id;
        shared += id && g_hash_table_contains(ids, id);
    }
    if (shared > 0)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "shared_runs", "runs",
                        "Runs that are in both BASE and NEW hide any change: %u of NEW's %u.",
                        shared, new_runs->len);
}

void cp_compare_endings(const GPtrArray *base_runs, const GPtrArray *new_runs,
                        gboolean allow_missing, CpFindings *findings)
{
    report_failures(base_runs, new_runs, allow_missing, findings);
    report_shared_runs(base_runs, new_runs, findings);
    cp_runs_report_warnings(base_runs, "A run in BASE", findings);
    cp_runs_report_warnings(new_runs, "A run in NEW", findings);
}
