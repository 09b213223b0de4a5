#include "config.h"
#include "analysis/runs.h"

CpStatus cp_run_verdict(const CpRun *run)
{
    for (gsize i = 0; run->status == CP_STATUS_OK && i < cp_rows_count(run->rows); i++)
        if (cp_rows_at(run->rows, i)->wrong > 0)
            return CP_STATUS_WRONG;
    return run->status;
}

gboolean cp_run_is_checked(const CpRun *run)
{
    for (gsize i = 0; i < cp_rows_count(run->rows); i++)
        if (cp_rows_at(run->rows, i)->wrong != CP_NO_INTEGER)
            return TRUE;
    return FALSE;
}

gboolean cp_run_used_sockets(const CpRun *run)
{
    const char *network = cp_fields_get(run->fields, "info.network");
    return run->nodes > 1 && network && strstr(network, "Socket");
}

GPtrArray *cp_runs_ok(const GPtrArray *runs)
{
    GPtrArray *ok = g_ptr_array_new();
    for (guint i = 0; i < runs->len; i++)
        if (cp_run_verdict(runs->pdata[i]) == CP_STATUS_OK)
            g_ptr_array_add(ok, runs->pdata[i]);
    return ok;
}

char *cp_run_describe_ending(const CpRun *run)
{
    static const char *const endings[] = {
        [CP_STATUS_TRUNCATED] = "was cut short", [CP_STATUS_OK] = "passed",
        [CP_STATUS_WRONG] = "gave wrong values", [CP_STATUS_FAILED] = "failed",
        [CP_STATUS_TIMEOUT] = "timed out",       [CP_STATUS_SKIPPED] = "was skipped",
    };
    g_autoptr(GArray) labels = cp_labels_of_run(run);
    g_autofree char *title = cp_labels_title(labels, (const char *const[]){"name", "hosts", NULL});
    GString *text = g_string_new(title);
    if (run->source)
        g_string_append_printf(text, " (%s)", run->source);
    g_string_append_printf(text, " %s", endings[cp_run_verdict(run)]);
    if (run->detail && !g_str_has_suffix(text->str, run->detail))
        g_string_append_printf(text, ": %s", run->detail);
    return g_string_free(text, FALSE);
}

void cp_runs_report_warnings(const GPtrArray *runs, const char *who, CpFindings *findings)
{
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < runs->len; i++) {
        const CpRun *run = runs->pdata[i];
        if (run->warnings && g_hash_table_add(said, run->warnings))
            cp_findings_add(findings, CP_SEVERITY_WARNING, "run_warning", run->benchmark,
                            "%s warned: %s.", who, run->warnings);
    }
}
