#include "config.h"
#include "analysis/tune/tune.h"

#include <math.h>

#include "analysis/runs.h"
#include "analysis/sizes.h"
#include "analysis/tune/rules.h"
#include "analysis/tune/trial.h"

G_DEFINE_QUARK(cp - tune - error - quark, cp_tune_error)

static const CpLibrary *const libraries[] = {&cp_open_mpi, &cp_nccl};

static gboolean has_setting(const CpLibrary *library, const CpRun *run)
{
    for (guint i = 0; i < run->fields->len; i++) {
        const CpField *field = cp_fields_at(run->fields, i);
        if (cp_library_is_setting(field->name, library) && !g_str_equal(field->value, "default"))
            return TRUE;
    }
    return FALSE;
}

/* A run that failed early may not have named its back end. */
static gboolean ran_on(const CpLibrary *library, const CpRun *run)
{
    return run->backend ? g_str_has_suffix(run->backend, library->name) : has_setting(library, run);
}

static const CpLibrary *find_library(const CpResults *results, const char *wanted, GError **error)
{
    const CpLibrary *found = NULL;
    for (gsize l = 0; l < G_N_ELEMENTS(libraries); l++) {
        gboolean swept = FALSE;
        for (guint i = 0; i < results->runs->len && !swept; i++)
            swept = ran_on(libraries[l], results->runs->pdata[i]) &&
                    has_setting(libraries[l], results->runs->pdata[i]);
        if (!swept || (wanted && !g_str_equal(wanted, libraries[l]->name)))
            continue;
        if (found) {
            g_set_error_literal(error, CP_TUNE_ERROR, CP_TUNE_ERROR_NO_SWEEP,
                                "the input sweeps both Open MPI and NCCL; choose with --library");
            return NULL;
        }
        found = libraries[l];
    }
    if (!found)
        g_set_error(error, CP_TUNE_ERROR, CP_TUNE_ERROR_NO_SWEEP,
                    "no run sets a variable of the library to tune (OMPI_MCA_coll* or NCCL_*); run "
                    "the testset %s or %s",
                    cp_open_mpi.testset, cp_nccl.testset);
    return found;
}

/* "allreduce_algorithm=ring", without what merely lets a rule take effect. */
static char *describe_winner(const CpCandidate *candidate)
{
    const char *const needless = "OMPI_MCA_coll_tuned_";
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < candidate->chosen->len; i++) {
        const CpLabel *setting = cp_labels_at(candidate->chosen, i);
        const char *name = cp_labels_short_name(setting->name);
        if (!g_str_has_suffix(name, "_coll") && !g_str_has_suffix(name, "use_dynamic_rules"))
            g_string_append_printf(text, "%s%s=%s", text->len ? ", " : "",
                                   name + (g_str_has_prefix(name, needless) ? strlen(needless) : 0),
                                   setting->value);
    }
    return g_string_free(text, FALSE);
}

static void show_rule(const CpCase *tuned, const CpRule *rule, CpTable *table, CpOutcome *outcome)
{
    gint64 first = cp_case_size(tuned, rule->first), last = cp_case_size(tuned, rule->last);
    g_autofree char *sizes = cp_sizes_describe_range(first, last > 0 ? last : CP_NO_INTEGER);
    g_autofree char *winner = describe_winner(rule->candidate);
    double saved = -cp_change_percent(rule->shift), speedup = 100 / (100 - saved);
    cp_table_add_row(table, CP_SEVERITY_NOTE);
    cp_table_add_text(table, tuned->title);
    cp_table_add_text(table, sizes);
    cp_table_add_text(table, winner);
    cp_table_add_cell(table, saved, "%.1f%%", saved);
    cp_table_add_cell(table, speedup, "%.2fx", speedup);

    g_autofree char *subject = g_strconcat(tuned->title, ", ", sizes, NULL);
    CpFinding *item = cp_findings_add(outcome->items, CP_SEVERITY_NOTE, "rule", subject,
                                      "%s: %s saves %.1f%% of the time.", subject, winner, saved);
    cp_json_set_text(item->facts, "benchmark", tuned->benchmark);
    cp_json_set_integer(item->facts, "nodes", tuned->nodes);
    cp_json_set_integer(item->facts, "ranks", tuned->ranks);
    cp_json_set_integer(item->facts, "from_bytes", rule->from_bytes);
    cp_json_set_integer(item->facts, "to_bytes", rule->to_bytes);
    cp_json_set_real(item->facts, "saved_percent", saved);
    cp_json_set_labels(item->facts, rule->candidate->chosen);
    json_array_append(json_object_get(outcome->details, "rules"), item->facts);
    if (rule->candidate->unchecked)
        cp_findings_add(outcome->findings, CP_SEVERITY_WARNING, "unchecked", subject,
                        "%s: the winner's values were not checked.", subject);
}

static void advise_more_launches(const CpCase *tuned, const GArray *rules, CpFindings *findings)
{
    g_auto(CpSizeList) list = {0};
    for (guint s = 0; s < tuned->sizes->len; s++) {
        gboolean promising = FALSE;
        for (guint i = 0; i < tuned->candidates->len; i++) {
            const CpCandidate *candidate = tuned->candidates->pdata[i];
            promising |= !candidate->barred && candidate->standings[s] == CP_STANDING_UNPROVEN;
        }
        cp_size_list_offer(&list, cp_case_size(tuned, s) > 0 ? cp_case_size(tuned, s) : -1,
                           promising && !cp_rules_cover(rules, s));
    }
    g_autofree char *sizes = cp_size_list_describe(&list);
    if (sizes)
        cp_findings_add(
            findings, CP_SEVERITY_NOTE, "too_little_data", tuned->title,
            "%s, %s: a setting looks faster, but not beyond noise. Run the sweep again, "
            "and give both results.",
            tuned->title, sizes);
}

static guint show_winners(const CpLibrary *library, const GPtrArray *cases, CpOutcome *outcome)
{
    CpTable *table = cp_table_new("Winners, and the gain to expect", "test", "sizes", "setting",
                                  "time saved", "speed", NULL);
    json_object_set_new(outcome->details, "rules", json_array());
    for (guint i = 0; i < cases->len; i++) {
        g_autoptr(GArray) rules = cp_rules_of_winners(library, cases->pdata[i]);
        for (guint r = 0; r < rules->len; r++)
            show_rule(cases->pdata[i], &g_array_index(rules, CpRule, r), table, outcome);
        const CpCase *tuned = cases->pdata[i];
        double toll = cp_rules_toll(library, tuned);
        if (toll >= tuned->tolerance)
            cp_findings_add(outcome->findings, CP_SEVERITY_NOTE, "too_quick", tuned->title,
                            "%s has winners, but gets no rule: looking rules up would slow its "
                            "quickest calls by up to %.0f%%. A --tolerance above that accepts it.",
                            tuned->title, ceil(cp_change_percent(toll)));
        else
            advise_more_launches(tuned, rules, outcome->findings);
    }
    guint count = cp_table_rows(table);
    cp_outcome_add_table(outcome, table);
    return count;
}

static void write_variables(const CpFields *variables, FILE *out, CpOutcome *outcome)
{
    CpTable *table = cp_table_new("Variables", "for a shell", NULL);
    json_t *object = json_object();
    fputs("# Written by commsperf tune. Source it, and pass the variables on to every rank.\n",
          out);
    for (guint i = 0; i < variables->len; i++) {
        const CpField *variable = cp_fields_at(variables, i);
        /* The names come from the input, as the values do. */
        g_autofree char *name = g_strdup(variable->name), *value = g_shell_quote(variable->value);
        g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
        g_autofree char *line = *variable->value ? g_strconcat("export ", name, "=", value, NULL)
                                                 : g_strconcat("unset ", name, NULL);
        fprintf(out, "%s\n", line);
        cp_table_add_row(table, CP_SEVERITY_NOTE);
        cp_table_add_text(table, line);
        cp_json_set_text(object, name, variable->value);
    }
    cp_outcome_add_table(outcome, table);
    json_object_set_new(outcome->details, "variables", object);
}

static char *summarise(guint cases, guint rules, guint variables, const char *path)
{
    if (rules == 0 && variables == 0)
        return g_strdup_printf("Keep the defaults: no usable setting is faster beyond noise in %u "
                               "%s.",
                               cases, cases == 1 ? "test" : "tests");
    g_autofree char *quoted = g_shell_quote(path);
    return g_strdup_printf("%u %s in %s; the variables are in the .env file beside it. Try them "
                           "first: commsperf tune --verify %s",
                           rules, rules == 1 ? "rule is" : "rules are", path, quoted);
}

CpOutcome *cp_tune(const CpResults *results, const CpTuneOptions *options, const CpTuneFiles *files,
                   GError **error)
{
    const CpLibrary *library = find_library(results, options->library, error);
    if (!library)
        return NULL;
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    for (guint i = 0; i < results->runs->len; i++)
        if (ran_on(library, results->runs->pdata[i]) && !cp_trial_has_run(results->runs->pdata[i]))
            g_ptr_array_add(runs, results->runs->pdata[i]);
    g_autoptr(GPtrArray) ok = cp_runs_ok(runs);
    g_autoptr(GPtrArray) series = cp_series_collect(ok, NULL, NULL);

    g_autoptr(CpOutcome) outcome = cp_outcome_new("commsperf tune");
    g_autoptr(GPtrArray) cases =
        cp_cases_collect(library, series, runs, options->tolerance_percent, outcome->findings);
    if (cases->len == 0) {
        const CpFindings *findings = outcome->findings;
        g_set_error(error, CP_TUNE_ERROR, CP_TUNE_ERROR_NO_SWEEP, "nothing to tune. %s",
                    findings->len ? ((const CpFinding *)findings->pdata[findings->len - 1])->message
                                  : "No collective ran with more than one setting.");
        return NULL;
    }
    cp_trial_veto(results->runs, cases, options->tolerance_percent, outcome->findings);
    guint rules = show_winners(library, cases, outcome);
    g_autoptr(GArray) variables = cp_fields_new();
    library->write(cases, options, files->rules, variables, outcome->findings);
    write_variables(variables, files->variables, outcome);
    cp_trial_write_testset(library, cases, variables, files->testset);
    outcome->summary = summarise(cases->len, rules, variables->len, options->path);
    return g_steal_pointer(&outcome);
}
