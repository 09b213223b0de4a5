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

/* The test's name and variables: what a run must share with a failed one to say anything of it. */
static char *describe_test(const CpRun *run)
{
    g_autoptr(GArray) labels = cp_labels_of_run(run);
    GString *text = g_string_new(title_of(run));
    for (guint i = 0; i < labels->len; i++)
        if (g_str_has_prefix(cp_labels_at(labels, i)->name, "env."))
            g_string_append_printf(text, " %s=%s", cp_labels_at(labels, i)->name,
                                   cp_labels_at(labels, i)->value);
    return g_string_free(text, FALSE);
}

/* `passed` gives for each test the host that it passed on, or "" for several. */
static gboolean passed_elsewhere(const CpRun *run, GHashTable *passed)
{
    g_autofree char *test = describe_test(run);
    const char *host = g_hash_table_lookup(passed, test);
    return host && g_strcmp0(host, run->hosts) != 0;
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
    gboolean alone = g_strcmp0(run->benchmark, "preflight") == 0 || passed_elsewhere(run, passed);
    return alone && is_on_one_host(run) ? run->hosts : NULL;
}

/* A dead NIC stops both ends of its pair, and nothing tells which end has it. */
static void report_pair(CpEvidence *evidence, const char *one, const char *other,
                        const char *ending)
{
    const char *hosts[] = {one, other};
    g_autofree char *subject = g_strconcat(one, "<->", other, NULL);
    json_t *facts = cp_evidence_add(evidence, CP_SEVERITY_FAILURE, "link", subject,
                                    "either end may be at fault; pairs ended as %s", ending);
    for (int end = 0; end < 2; end++) {
        cp_evidence_list(facts, "hosts", hosts[end]);
        cp_evidence_list(facts, "exclude", hosts[end]);
    }
}

/* Whether the rows with wrong bytes all have one host, or all the same two, and these are named. */
static gboolean report_wrong_bytes(CpEvidence *evidence, const CpRun *run)
{
    const char *ends[2] = {NULL, NULL};
    guint transfers = 0;
    for (gsize i = 0; i < cp_rows_count(run->rows); i++) {
        const CpMeasurement *row = cp_rows_at(run->rows, i);
        if (row->wrong <= 0)
            continue;
        if (transfers++ == 0) {
            ends[0] = row->host;
            ends[1] = row->peer;
        }
        for (int end = 0; end < 2; end++)
            if (ends[end] != row->host && ends[end] != row->peer)
                ends[end] = NULL;
    }
    if (ends[0] && ends[1])
        report_pair(evidence, ends[0], ends[1], "wrong: bytes between them arrived changed");
    else if (ends[0] || ends[1])
        cp_evidence_add(evidence, CP_SEVERITY_FAILURE, "node", ends[0] ? ends[0] : ends[1],
                        "it took part in all %u transfers whose bytes arrived wrong", transfers);
    return ends[0] || ends[1];
}

static void report(CpEvidence *evidence, const CpRun *run, GHashTable *passed)
{
    gboolean is_pairs = cp_run_is_pairs(run);
    if (is_pairs && report_wrong_bytes(evidence, run) && cp_run_verdict(run) == CP_STATUS_WRONG)
        return;
    g_autofree char *ending = g_strconcat(cp_status_name(cp_run_verdict(run)),
                                          run->detail ? ": " : NULL, run->detail, NULL);
    const char *guilty = guilty_hosts(run, passed);
    char **hosts = guilty ? cp_hostlist_expand(guilty, NULL) : NULL;
    if (hosts && g_strv_length(hosts) == 2 && is_pairs)
        report_pair(evidence, hosts[0], hosts[1], ending);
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
    g_autoptr(GHashTable) passed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < runs->len; i++) {
        const CpRun *run = runs->pdata[i];
        if (cp_run_verdict(run) != CP_STATUS_OK || !is_on_one_host(run))
            continue;
        const char *host = passed_elsewhere(run, passed) ? "" : run->hosts;
        g_hash_table_insert(passed, describe_test(run), (gpointer)host);
    }
    for (guint i = 0; i < runs->len; i++)
        if (cp_status_is_failure(cp_run_verdict(runs->pdata[i])))
            report(evidence, runs->pdata[i], passed);
}
