#include "config.h"
#include "analysis/diagnose/diagnose.h"

#include <math.h>

#include "analysis/diagnose/evidence.h"
#include "analysis/runs.h"
#include "core/hostlist.h"

static gboolean is_pairs(const CpRun *run)
{
    return g_strcmp0(run->benchmark, "pairs") == 0;
}

/* A fault of last month's run must not read as today's. The heat maps have the same numbers. */
static char *describe_source(const CpRun *run, guint number)
{
    return g_strdup_printf("in run %u%s%s%s%s, ", number, run->backend ? " with " : "",
                           run->backend ? run->backend : "", run->started ? " at " : "",
                           run->started ? run->started : "");
}

void cp_diagnose(const CpResults *results, double tolerance_percent, CpFindings *findings)
{
    double tolerance = -log1p(-tolerance_percent / 100);
    g_autoptr(CpEvidence) evidence = cp_evidence_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    gboolean compared = FALSE, crowded = FALSE;
    guint pairs_runs = 0, number = 0;
    for (guint i = 0; i < results->runs->len; i++)
        pairs_runs += (guint)is_pairs(results->runs->pdata[i]);
    for (guint i = 0; i < results->runs->len; i++) {
        CpRun *run = results->runs->pdata[i];
        if (is_pairs(run)) {
            g_autofree char *source = pairs_runs > 1 ? describe_source(run, ++number) : NULL;
            cp_evidence_set_source(evidence, source);
            compared |= cp_evidence_from_pairs(evidence, run, tolerance);
            cp_evidence_set_source(evidence, NULL);
            crowded |= cp_evidence_is_disturbed(run);
        } else if (cp_run_verdict(run) == CP_STATUS_OK) {
            g_ptr_array_add(others, run);
        }
    }
    compared |= cp_evidence_from_peers(evidence, others, tolerance, crowded);
    cp_evidence_from_failures(evidence, results->runs);
    cp_evidence_from_facts(evidence, results->nodes);
    if (!compared)
        cp_evidence_add(evidence, CP_SEVERITY_WARNING, "inconclusive", "",
                        "nothing here compares three or more nodes, GPUs or rails; run "
                        "'commsperf run --testset diagnose' on three or more nodes");
    cp_evidence_conclude(evidence, findings);
}

void cp_diagnose_nodes(const CpResults *results, CpFindings *findings)
{
    g_autoptr(CpEvidence) evidence = cp_evidence_new();
    cp_evidence_from_facts(evidence, results->nodes);
    cp_evidence_conclude(evidence, findings);
}

/* The host list that avoids every suspect, or NULL if there is none. */
static char *list_exclusions(const CpFindings *findings)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    for (guint i = 0; i < findings->len; i++) {
        json_t *lists = json_object_get(((CpFinding *)findings->pdata[i])->facts, "exclude");
        for (size_t l = 0; l < json_array_size(lists); l++) {
            char **names = cp_hostlist_expand(json_string_value(json_array_get(lists, l)), NULL);
            for (char **name = names; name && *name; name++) {
                gpointer host = (gpointer)g_intern_string(*name);
                if (g_hash_table_add(seen, host))
                    g_ptr_array_add(hosts, host);
            }
            cp_hostlist_free(names);
        }
    }
    return hosts->len ? cp_evidence_hostlist(hosts) : NULL;
}

static gboolean is_inconclusive(const CpFindings *findings)
{
    for (guint i = 0; i < findings->len; i++)
        if (strcmp(((CpFinding *)findings->pdata[i])->kind, "inconclusive") == 0)
            return TRUE;
    return FALSE;
}

void cp_diagnose_sum_up(CpOutcome *outcome)
{
    g_autofree char *hosts = list_exclusions(outcome->findings);
    cp_json_set_text(outcome->details, "exclude", hosts);
    if (hosts) {
        /* The line is for pasting into a shell, and the names come from a file. */
        gboolean plain =
            hosts[strspn(hosts, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".,-_[]")] == 0;
        g_autofree char *word = plain ? g_strdup(hosts) : g_shell_quote(hosts);
        outcome->summary = g_strconcat("--exclude=", word, NULL);
    } else if (!cp_outcome_passed(outcome)) {
        outcome->summary = g_strdup("There is a fault, but it points to no node to leave out.");
    } else {
        outcome->summary = g_strdup(is_inconclusive(outcome->findings)
                                        ? "No suspect, but the evidence is not conclusive."
                                        : "No suspect.");
    }
}
