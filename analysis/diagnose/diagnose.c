#include "config.h"
#include "analysis/diagnose/diagnose.h"

#include <math.h>

#include "analysis/diagnose/evidence.h"
#include "analysis/hostset.h"
#include "analysis/runs.h"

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
        pairs_runs += (guint)cp_run_is_pairs(results->runs->pdata[i]);
    for (guint i = 0; i < results->runs->len; i++) {
        CpRun *run = results->runs->pdata[i];
        if (cp_run_is_pairs(run)) {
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
        cp_evidence_leave_open(
            cp_evidence_add(evidence, CP_SEVERITY_WARNING, "inconclusive", "",
                            "nothing here compares three or more nodes, GPUs or rails; run "
                            "'commsperf run --testset diagnose' on three or more nodes"));
    cp_evidence_conclude(evidence, findings);
}

void cp_diagnose_sum_up(CpOutcome *outcome)
{
    g_autoptr(GHashTable) suspects = cp_host_set_new();
    gboolean is_inconclusive = FALSE, is_open = FALSE;
    for (guint i = 0; i < outcome->findings->len; i++) {
        const CpFinding *finding = outcome->findings->pdata[i];
        const json_t *lists = json_object_get(finding->facts, "exclude");
        for (size_t l = 0; l < json_array_size(lists); l++)
            cp_host_set_add(suspects, json_string_value(json_array_get(lists, l)));
        is_inconclusive |= g_str_equal(finding->kind, "inconclusive");
        is_open |= json_is_true(json_object_get(finding->facts, "open"));
    }
    g_autofree char *hosts = cp_host_set_join(suspects);
    cp_json_set_text(outcome->details, "exclude", hosts);
    if (hosts) {
        /* The line is for pasting into a shell, and the names come from a file. */
        gboolean plain =
            hosts[strspn(hosts, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".,-_[]")] == 0;
        g_autofree char *word = plain ? g_strdup(hosts) : g_shell_quote(hosts);
        outcome->summary = g_strconcat("--exclude=", word, NULL);
    } else if (!cp_outcome_passed(outcome)) {
        outcome->summary = g_strdup("There is a fault, but it points to no node to leave out.");
    } else if (is_open) {
        cp_findings_add(outcome->findings, CP_SEVERITY_FAILURE, "too_little_data", "all",
                        "Too little data to call all parts sound; the warnings say what to run.");
        outcome->summary = g_strdup("INCONCLUSIVE. No suspect is named, but not all are cleared.");
    } else {
        outcome->summary = g_strdup(
            is_inconclusive ? "Inconclusive: there is no suspect, but a fault could have hidden."
                            : "No suspect.");
    }
}
