#include "config.h"
#include "analysis/tune/trial.h"

#include "analysis/compare/compare.h"
#include "analysis/compare/match.h"
#include "analysis/runs.h"
#include "analysis/sizes.h"

#define SIDE "param.trial"

/* A testset's values are expanded as in a here-document. */
static void set_variable(json_t *variables, const char *name, const char *value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *c = value && *value ? value : "default"; *c; c++)
        g_string_append_printf(text, "%s%c", strchr("\\$`", *c) ? "\\" : "", *c);
    cp_json_set_text(variables, name, text->str);
}

static json_t *arguments_of(const CpCase *tuned, const CpLabels *common)
{
    static const char *const carried[][2] = {
        {"dtype", "-d"},
        {"op", "-o"},
        {"placement", "--placement"},
        {"param.budget", "--budget"},
        {"param.precision", "--precision"},
    };
    json_t *arguments = json_object();
    if (cp_case_size(tuned, 0) == 0) /* a barrier */
        return arguments;
    g_autoptr(GString) sizes = g_string_new(NULL);
    for (guint i = 0; i < tuned->sizes->len; i++)
        g_string_append_printf(sizes, "%s%" G_GINT64_FORMAT, i ? "," : "", cp_case_size(tuned, i));
    cp_json_set_text(arguments, "--sizes", sizes->str);
    for (gsize i = 0; i < G_N_ELEMENTS(carried); i++)
        cp_json_set_text(arguments, carried[i][1], cp_labels_get(common, carried[i][0]));
    return arguments;
}

static void write_test(const CpCase *tuned, const CpFields *variables, gboolean applied, FILE *out)
{
    g_autoptr(GArray) common = cp_series_common(tuned->series);
    json_t *environment = json_object();
    for (guint i = 0; i < common->len; i++)
        if (g_str_has_prefix(cp_labels_at(common, i)->name, "env."))
            set_variable(environment, cp_labels_at(common, i)->name + strlen("env."),
                         cp_labels_at(common, i)->value);
    /* The default is spelt out, in case the user has sourced the variables already. */
    for (guint i = 0; i < variables->len; i++) {
        const CpField *variable = cp_fields_at(variables, i);
        set_variable(environment, variable->name,
                     applied ? variable->value : cp_labels_variable(tuned->plain, variable->name));
    }

    json_auto_t *test = json_object();
    cp_json_set_text(test, "benchmark", tuned->benchmark);
    const CpRun *run = ((const CpSeries *)tuned->series->pdata[0])->runs->pdata[0];
    cp_json_set_text(test, "library_name", run->backend);
    if (run->nodes > 0 && run->ranks > 0 && run->ranks % run->nodes == 0) {
        cp_json_set_integer(test, "nodes", run->nodes);
        cp_json_set_integer(test, "ranks_per_node", run->ranks / run->nodes);
    }
    json_object_set_new(test, "labels", json_pack("{ss}", "trial", applied ? "tuned" : "default"));
    json_object_set_new(test, "sweep_args", arguments_of(tuned, common));
    json_object_set_new(test, "sweep_envs", environment);
    fputs("  - ", out);
    json_dumpf(test, out, 0);
    fputc('\n', out);
}

void cp_trial_write_testset(const CpLibrary *library, const GPtrArray *cases,
                            const CpFields *variables, FILE *out)
{
    gint64 nodes = 1;
    for (guint i = 0; i < cases->len; i++) {
        const CpSeries *series = ((const CpCase *)cases->pdata[i])->series->pdata[0];
        nodes = MAX(nodes, cp_labels_integer(series->labels, "nodes", 1));
    }
    fprintf(out,
            "# Written by commsperf tune, and run by commsperf tune --verify.\n"
            "description: default against tuned\n"
            "library_name: %s\n"
            "testset_iterations: %d\n"
            "sbatch: [\"--nodes=%" G_GINT64_FORMAT "\"]\n"
            "test:\n",
            library->name, CP_RECOMMENDED_LAUNCHES, nodes);
    for (guint i = 0; i < cases->len; i++) {
        write_test(cases->pdata[i], variables, FALSE, out);
        write_test(cases->pdata[i], variables, TRUE, out);
    }
}

CpOutcome *cp_trial_judge(const CpResults *results, double tolerance_percent)
{
    g_autoptr(CpResults) plain = cp_results_new(), tuned = cp_results_new();
    cp_compare_split(results, SIDE, "tuned", plain, tuned);
    CpOutcome *outcome = cp_compare(
        plain, tuned,
        &(CpCompareOptions){.tolerance_percent = tolerance_percent, .lists_sizes = TRUE});
    outcome->title = "commsperf tune --verify: default (BASE) against tuned (NEW)";
    const json_t *sizes = json_object_get(outcome->details, "sizes");
    if (json_integer_value(json_object_get(sizes, "faster")) == 0 && cp_outcome_passed(outcome))
        cp_findings_add(outcome->findings, CP_SEVERITY_WARNING, "no_gain", "all",
                        "The tuned runs are nowhere shown to be faster. A library ignores a file "
                        "that it cannot read, so check that every node and container sees it.");
    if (json_integer_value(json_object_get(sizes, "slower")) > 0)
        cp_findings_add(outcome->findings, CP_SEVERITY_NOTE, "retune", "all",
                        "To drop the rules that lost here, run 'commsperf tune' again with this "
                        "trial's results beside the sweep's.");
    return outcome;
}

gboolean cp_trial_has_run(const CpRun *run)
{
    return cp_fields_get(run->fields, SIDE) != NULL;
}

static gboolean is_trial_of(const CpSeries *series, const CpCase *tuned)
{
    gint64 nodes, ranks;
    cp_series_communicator(series, &nodes, &ranks);
    return cp_labels_get(series->labels, "benchmark") == tuned->benchmark &&
           ranks == tuned->ranks && (tuned->nodes == CP_NO_INTEGER || nodes == tuned->nodes);
}

static void veto_sizes(const CpPair *pair, const CpCase *tuned, const CpChangeRules *rules,
                       CpFindings *findings)
{
    g_autoptr(CpChange) change = cp_change_new(pair->base, pair->new, CP_ASPECT_TIME, rules);
    g_auto(CpSizeList) list = {0};
    for (guint i = 0; i < change->count; i++) {
        gint64 size_bytes = cp_launches_size(change->launches, i)->size_bytes;
        gssize s = cp_case_find_size(tuned, pair->base, size_bytes);
        gboolean lost = s >= 0 && (change->verdicts[i] == CP_VERDICT_SLOWER ||
                                   cp_change_looks_slower(change, i));
        for (guint c = 0; lost && c < tuned->candidates->len; c++) {
            CpStanding *standing = &((CpCandidate *)tuned->candidates->pdata[c])->standings[s];
            *standing = MIN(*standing, CP_STANDING_DOUBTFUL);
        }
        cp_size_list_offer(&list, size_bytes, lost);
    }
    g_autofree char *sizes = cp_size_list_describe(&list);
    if (sizes)
        cp_findings_add(findings, CP_SEVERITY_NOTE, "lost_in_trial", pair->title,
                        "%s, %s: tuned was slower in a trial, so nothing wins there.", pair->title,
                        sizes);
}

void cp_trial_veto(const GPtrArray *runs, const GPtrArray *cases, double tolerance_percent,
                   CpFindings *findings)
{
    g_autoptr(GPtrArray) plain = g_ptr_array_new(), tuned = g_ptr_array_new();
    for (guint i = 0; i < runs->len; i++) {
        CpRun *run = runs->pdata[i];
        if (cp_trial_has_run(run) && cp_run_verdict(run) == CP_STATUS_OK)
            g_ptr_array_add(g_str_equal(cp_fields_get(run->fields, SIDE), "tuned") ? tuned : plain,
                            run);
    }
    g_autoptr(GPtrArray) pairs = cp_match(plain, tuned);
    const CpChangeRules rules = {tolerance_percent, CP_RISK / MAX(pairs->len, 1)};
    for (guint p = 0; p < pairs->len; p++) {
        const CpPair *pair = pairs->pdata[p];
        for (guint c = 0; pair->base && pair->new &&c < cases->len; c++)
            if (is_trial_of(pair->base, cases->pdata[c]))
                veto_sizes(pair, cases->pdata[c], &rules, findings);
    }
}
