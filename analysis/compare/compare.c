#include "config.h"
#include "analysis/compare/compare.h"

#include "analysis/check/expectation.h"
#include "analysis/compare/differences.h"
#include "analysis/compare/endings.h"
#include "analysis/compare/verdicts.h"
#include "analysis/runs.h"
#include "analysis/sizes.h"

/* How much more the mean must exceed the median than it did, to be called stalls. */
#define STALL_TOLERANCE_PERCENT 20.0
#define STALL_RISK (CP_RISK / 5)

static gboolean has_figure(const CpSeriesPoint *point)
{
    return point && (point->time_us.median > 0 || point->algbw_gb_s.median > 0 ||
                     point->busbw_gb_s.median > 0);
}

/* Reports the sizes that only one side has a figure for. */
static void report_unmatched(const CpPair *pair, CpSide side, CpSeverity severity,
                             CpFindings *findings)
{
    const CpSeries *series = side == CP_BASE ? pair->base : pair->new;
    const CpSeries *other = side == CP_BASE ? pair->new : pair->base;
    if (!series)
        return;
    g_auto(CpSizeList) list = {0};
    for (guint i = 0; i < series->points->len; i++) {
        const CpSeriesPoint *point = cp_series_point(series, i);
        cp_size_list_offer(&list, point->size_bytes,
                           has_figure(point) &&
                               !(other && has_figure(cp_series_find(other, point->size_bytes))));
    }
    g_autofree char *sizes = cp_size_list_describe(&list);
    if (!sizes)
        return;
    CpFinding *finding =
        cp_findings_add(findings, severity, side == CP_BASE ? "missing" : "only_in_new",
                        pair->title, "%s, %s: %s.", pair->title, sizes,
                        side == CP_BASE ? "passed in BASE, but no run that passed in NEW has it"
                                        : "has no partner in BASE");
    cp_json_set_labels(finding->facts, series->labels);
}

static void report_unchecked(const CpPair *pair, CpFindings *findings)
{
    if (pair->base->checked && !pair->new->checked)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "unchecked", pair->title,
                        "%s: BASE checked its values, but NEW did not.", pair->title);
}

static void explain_table(const GPtrArray *pairs, CpTable *table)
{
    const char *caveat = NULL;
    for (guint i = 0; i < pairs->len && !caveat; i++) {
        const CpPair *pair = pairs->pdata[i];
        caveat = pair->base && pair->new ? cp_series_caveat(pair->new->labels) : NULL;
    }
    g_autofree char *note = g_strconcat("Slower and faster give the mean change over their sizes; "
                                        "other rows give their worst size.",
                                        caveat ? " Note that " : NULL, caveat, ".", NULL);
    cp_table_set_note(table, note);
}

static void judge_pairs(const GPtrArray *pairs, const CpCompareOptions *options,
                        CpVerdicts *verdicts)
{
    guint matched = 0;
    for (guint i = 0; i < pairs->len; i++)
        matched +=
            ((const CpPair *)pairs->pdata[i])->base && ((const CpPair *)pairs->pdata[i])->new;
    const CpChangeRules of_times = {options->tolerance_percent, CP_RISK / MAX(matched, 1)};
    const CpChangeRules of_stalls = {MAX(STALL_TOLERANCE_PERCENT, options->tolerance_percent),
                                     STALL_RISK / MAX(matched, 1)};
    for (guint i = 0; i < pairs->len; i++) {
        const CpPair *pair = pairs->pdata[i];
        CpFindings *findings = verdicts->outcome->findings;
        report_unmatched(pair, CP_BASE,
                         options->allow_missing ? CP_SEVERITY_WARNING : CP_SEVERITY_FAILURE,
                         findings);
        report_unmatched(pair, CP_NEW, CP_SEVERITY_NOTE, findings);
        if (!pair->base || !pair->new)
            continue;
        g_autoptr(CpChange) times = cp_change_new(pair->base, pair->new, CP_ASPECT_TIME, &of_times);
        cp_change_count_disturbed(times);
        report_unchecked(pair, findings);
        cp_verdicts_add(verdicts, pair, times);
        g_autoptr(CpChange) stalls =
            cp_change_new(pair->base, pair->new, CP_ASPECT_STALLS, &of_stalls);
        cp_verdicts_add_stalls(verdicts, pair, stalls);
    }
}

static void advise(const CpVerdicts *verdicts, guint compared, const CpCompareOptions *options)
{
    CpFindings *findings = verdicts->outcome->findings;
    if (compared == 0)
        cp_findings_add(findings, CP_SEVERITY_FAILURE, "nothing_compared", "all",
                        "BASE and NEW have no test and size in common that passed in both.");
    if (verdicts->may_be_drift)
        cp_findings_add(findings, CP_SEVERITY_NOTE, "not_in_turns", "all",
                        "BASE and NEW are not known to have run in turns, so anything else that "
                        "changed in between, such as other jobs' traffic, may be the cause.");
    if (verdicts->sizes[CP_VERDICT_UNSURE] == 0)
        return;
    CpFinding *advice = cp_findings_add(
        findings,
        options->strict || verdicts->look_slower ? CP_SEVERITY_FAILURE : CP_SEVERITY_WARNING,
        "too_little_data", "all",
        "Not enough data at %u of %u sizes, of which the worst shows %+.1f%%. Run %u launches of "
        "each side on the same nodes, in turns if you can: 'testset_iterations: %u' in the "
        "testset, or a folder with a log of each launch.",
        verdicts->sizes[CP_VERDICT_UNSURE], compared, cp_change_percent(verdicts->worst_doubt),
        verdicts->launches_needed, verdicts->launches_needed);
    cp_json_set_integer(advice->facts, "launches_needed", verdicts->launches_needed);
}

static void conclude(const CpVerdicts *verdicts, const CpCompareOptions *options)
{
    CpOutcome *outcome = verdicts->outcome;
    const guint *sizes = verdicts->sizes;
    guint compared = 0;
    for (CpVerdict verdict = 0; verdict < CP_VERDICT_COUNT; verdict++)
        compared += sizes[verdict];
    gboolean failed = cp_findings_have_failure(outcome->findings) || compared == 0;
    advise(verdicts, compared, options);

    CpVerdict overall = sizes[CP_VERDICT_SLOWER]   ? CP_VERDICT_SLOWER
                        : sizes[CP_VERDICT_UNSURE] ? CP_VERDICT_UNSURE
                        : sizes[CP_VERDICT_FASTER] ? CP_VERDICT_FASTER
                                                   : CP_VERDICT_SAME;
    static const char *const headlines[] = {
        "No regression shown, but not enough data to rule one out", "Same", "Faster", "SLOWER"};
    failed = failed && overall != CP_VERDICT_SLOWER;
    const char *headline = failed ? "FAILED" : headlines[overall];
    if (!failed && overall == CP_VERDICT_UNSURE && verdicts->look_slower)
        headline = "LOOKS SLOWER, with not enough data to put that down to noise";
    outcome->summary = g_strdup_printf(
        "%s. Of %u sizes compared: %u slower, %u faster, %u same, %u not enough data.", headline,
        compared, sizes[CP_VERDICT_SLOWER], sizes[CP_VERDICT_FASTER], sizes[CP_VERDICT_SAME],
        sizes[CP_VERDICT_UNSURE]);
    cp_json_set_text(outcome->details, "verdict", failed ? "failed" : cp_verdict_name(overall));
    json_object_set_new(outcome->details, "sizes",
                        json_pack("{sisisisi}", "slower", (int)sizes[CP_VERDICT_SLOWER], "faster",
                                  (int)sizes[CP_VERDICT_FASTER], "same",
                                  (int)sizes[CP_VERDICT_SAME], "not_enough_data",
                                  (int)sizes[CP_VERDICT_UNSURE]));
}

CpOutcome *cp_compare(const CpResults *base, const CpResults *new, const CpCompareOptions *options)
{
    const CpCompareOptions defaults = CP_COMPARE_DEFAULTS;
    options = options ? options : &defaults;
    CpOutcome *outcome = cp_outcome_new("commsperf compare");
    cp_compare_differences(base, new, outcome);
    cp_compare_endings(base->runs, new->runs, options->allow_missing, outcome->findings);

    g_autoptr(GPtrArray) base_runs = cp_runs_ok(base->runs), new_runs = cp_runs_ok(new->runs);
    g_autoptr(GPtrArray) pairs = cp_match(base_runs, new_runs);
    CpVerdicts verdicts = cp_verdicts_start(outcome);
    verdicts.list = options->lists_sizes ? json_array() : NULL;
    judge_pairs(pairs, options, &verdicts);
    explain_table(pairs, verdicts.table);
    cp_outcome_add_table(outcome, verdicts.table);
    conclude(&verdicts, options);
    if (verdicts.list)
        json_object_set_new(outcome->details, "tests", verdicts.list);
    return outcome;
}

void cp_compare_split(const CpResults *both, const char *name, const char *value, CpResults *base,
                      CpResults *new)
{
    for (guint i = 0; i < both->runs->len; i++) {
        CpRun *run = both->runs->pdata[i];
        g_autoptr(GArray) labels = cp_labels_of_run(run);
        const char *found = cp_fields_get(run->fields, name);
        found = found ? found : cp_labels_get(labels, name);
        /* A run that died before it could say its side must not pass as BASE's. */
        gboolean is_new = found ? g_str_equal(found, value)
                                : cp_status_is_failure(run->status) &&
                                      (!run->benchmark || g_str_has_prefix(name, "info."));
        g_ptr_array_add(is_new ? new->runs : base->runs, cp_run_ref(run));
    }
}
