/* Evidence from runs that hung, died or gave wrong values. */
#include "config.h"
#include "analysis/diagnose/evidence.h"
#include "analysis/runs.h"
#include "core/hostlist.h"

static const char *title_of(const CpRun *run)
{
    return run->name ? run->name : run->benchmark ? run->benchmark : "of unknown kind";
}

static gboolean is_on_one_host(const CpRun *run)
{
    return run->hosts && !strpbrk(run->hosts, ",[");
}

/* A test that fails everywhere says more of the test than of any node, and a log that is cut short
 * more of the job. */
static const char *guilty_hosts(const CpRun *run, GHashTable *passed)
{
    const char *absent = cp_fields_get(run->fields, "info.absent_hosts");
    if (absent)
        return absent;
    if (run->status == CP_STATUS_TRUNCATED || (!run->name && !run->benchmark))
        return NULL;
    gboolean alone =
        g_strcmp0(run->benchmark, "preflight") == 0 || g_hash_table_contains(passed, title_of(run));
    return alone && is_on_one_host(run) ? run->hosts : NULL;
}

/* A dead NIC stops both ends of its pair, and nothing tells which end has it. */
static void report_stuck_pair(CpEvidence *evidence, char *const *hosts, const char *ending)
{
    g_autofree char *subject = g_strconcat(hosts[0], "<->", hosts[1], NULL);
    json_t *facts = cp_evidence_add(evidence, CP_SEVERITY_FAILURE, "link", subject,
                                    "either end may be at fault; pairs ended as %s", ending);
    for (int end = 0; end < 2; end++) {
        cp_evidence_list(facts, "hosts", hosts[end]);
        cp_evidence_list(facts, "exclude", hosts[end]);
    }
}

static void report(CpEvidence *evidence, const CpRun *run, GHashTable *passed)
{
    g_autofree char *ending = g_strconcat(cp_status_name(cp_run_verdict(run)),
                                          run->detail ? ": " : NULL, run->detail, NULL);
    const char *guilty = guilty_hosts(run, passed);
    char **hosts = guilty ? cp_hostlist_expand(guilty, NULL) : NULL;
    if (hosts && g_strv_length(hosts) == 2 && g_strcmp0(run->benchmark, "pairs") == 0)
        report_stuck_pair(evidence, hosts, ending);
    else
        for (char **host = hosts; host && *host; host++)
            cp_evidence_add(evidence, CP_SEVERITY_FAILURE, "node", *host, "%s ended as %s",
                            title_of(run), ending);
    if (!hosts || !*hosts)
        cp_evidence_add(evidence, CP_SEVERITY_FAILURE, "run", title_of(run), "ended%s%s as %s",
                        run->hosts ? " on " : "", run->hosts ? run->hosts : "", ending);
    cp_hostlist_free(hosts);
}

void cp_evidence_from_failures(CpEvidence *evidence, const GPtrArray *runs)
{
    g_autoptr(GHashTable) passed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < runs->len; i++) {
        const CpRun *run = runs->pdata[i];
        if (cp_run_verdict(run) == CP_STATUS_OK && is_on_one_host(run))
            g_hash_table_add(passed, (gpointer)title_of(run));
    }
    for (guint i = 0; i < runs->len; i++)
        if (cp_status_is_failure(cp_run_verdict(runs->pdata[i])))
            report(evidence, runs->pdata[i], passed);
}
