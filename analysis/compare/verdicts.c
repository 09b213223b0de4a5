#include "config.h"
#include "analysis/compare/verdicts.h"

#include <math.h>

#include "analysis/sizes.h"
#include "core/stats.h"

/* Sizes with one verdict, which share a row of the table. */
typedef struct {
    CpVerdict verdict;
    char *sizes;
    guint first, last;
    guint shown; /* the size that stands for them: a middling change, or the gravest doubt */
    CpShift shift;
    gboolean fails;
} Row;

CpVerdicts cp_verdicts_start(CpOutcome *outcome)
{
    CpTable *table =
        cp_table_new("Change in time, from BASE to NEW", "verdict", "test", "sizes", "change",
                     "95% interval", "at", "BASE", "NEW", "unit", "launches", NULL);
    return (CpVerdicts){.outcome = outcome, .table = table, .worst_doubt = -INFINITY};
}

static gint64 size_at(const CpChange *change, guint index)
{
    return cp_launches_size(change->launches, index)->size_bytes;
}

static double figure_of(const CpSharedSize *size, CpSide side)
{
    return exp(size->is_rate ? -size->typical[side] : size->typical[side]);
}

/* A stretch of sizes that changed together. */
static Row row_of_stretch(const CpChange *change, guint first, guint count)
{
    Row row = {.verdict = change->verdicts[first],
               .first = first,
               .last = first + count - 1,
               .shown = first,
               .shift = cp_launches_shift(change->launches, first, count),
               .fails = change->verdicts[first] == CP_VERDICT_SLOWER};
    row.sizes = cp_sizes_describe_range(size_at(change, row.first), size_at(change, row.last));
    for (guint i = first; i <= row.last; i++)
        if (fabs(change->shifts[i].estimate - row.shift.estimate) <
            fabs(change->shifts[row.shown].estimate - row.shift.estimate))
            row.shown = i;
    return row;
}

/* All sizes with that verdict that look slower, or all that do not, shown by the one that slowed
 * most. `sizes` is NULL if there is none. */
static Row row_of_rest(const CpChange *change, CpVerdict verdict, gboolean looks_slower)
{
    Row row = {.verdict = verdict, .fails = looks_slower};
    g_auto(CpSizeList) list = {0};
    for (guint i = 0; i < change->count; i++) {
        gboolean counts =
            change->verdicts[i] == verdict && cp_change_looks_slower(change, i) == looks_slower;
        if (counts && list.count == 0)
            row.first = row.shown = i;
        if (counts && change->shifts[i].estimate > change->shifts[row.shown].estimate)
            row.shown = i;
        row.last = counts ? i : row.last;
        cp_size_list_offer(&list, size_at(change, i), counts);
    }
    row.sizes = cp_size_list_describe(&list);
    row.shift = change->shifts[row.shown];
    return row;
}

static void set_shift(json_t *object, const CpShift *shift, double margin)
{
    cp_json_set_real(object, "change_percent", cp_change_percent(shift->estimate));
    if (!isfinite(margin))
        return;
    cp_json_set_real(object, "low_percent", cp_change_percent(shift->estimate - margin));
    cp_json_set_real(object, "high_percent", cp_change_percent(shift->estimate + margin));
}

static void set_facts(CpFinding *finding, const CpPair *pair, const CpChange *change,
                      const Row *row)
{
    cp_json_set_labels(finding->facts, pair->new->labels);
    cp_json_set_integer(finding->facts, "min_size_bytes", size_at(change, row->first));
    cp_json_set_integer(finding->facts, "max_size_bytes", size_at(change, row->last));
    set_shift(finding->facts, &row->shift, cp_shift_margin(&row->shift));
}

static void add_row(CpVerdicts *verdicts, const CpPair *pair, const CpChange *change,
                    const Row *row)
{
    static const char *const kinds[] = {"too_little_data", "same", "improvement", "regression"};
    CpSeverity severity = row->fails                          ? CP_SEVERITY_FAILURE
                          : row->verdict == CP_VERDICT_UNSURE ? CP_SEVERITY_WARNING
                                                              : CP_SEVERITY_NOTE;
    const CpSharedSize *size = cp_launches_size(change->launches, row->shown);
    double percent = cp_change_percent(row->shift.estimate), margin = cp_shift_margin(&row->shift);
    g_autofree char *interval =
        margin < 5
            ? g_strdup_printf("%+.1f%% to %+.1f%%", cp_change_percent(row->shift.estimate - margin),
                              cp_change_percent(row->shift.estimate + margin))
            : g_strdup("unknown");

    const char *verdict = row->fails && row->verdict == CP_VERDICT_UNSURE
                              ? "looks slower"
                              : cp_verdict_name(row->verdict);
    CpTable *table = verdicts->table;
    cp_table_add_row(table, severity);
    cp_table_add_text(table, verdict);
    cp_table_add_text(table, pair->title);
    cp_table_add_text(table, row->sizes);
    cp_table_add_cell(table, percent, "%+.1f%%", percent);
    cp_table_add_text(table, interval);
    cp_table_add_size(table, size->size_bytes);
    cp_table_add_number(table, figure_of(size, CP_BASE));
    cp_table_add_number(table, figure_of(size, CP_NEW));
    cp_table_add_text(table, size->is_rate ? "GB/s" : "us");
    cp_table_add_cell(table, NAN, "%u + %u", size->launches[CP_BASE], size->launches[CP_NEW]);

    g_autofree char *subject = g_strconcat(pair->title, ", ", row->sizes, NULL);
    CpOutcome *outcome = verdicts->outcome;
    CpFinding *finding = cp_findings_add(
        row->verdict == CP_VERDICT_SLOWER ? outcome->findings : outcome->items, severity,
        kinds[row->verdict], subject, "%s: %s; %s %+.1f%% in time (95%% interval: %s).", subject,
        verdict, row->verdict < CP_VERDICT_FASTER ? "at worst" : "on average", percent, interval);
    if (row->fails) /* no form shows the others' facts */
        set_facts(finding, pair, change, row);
}

static json_t *list_sizes(const CpChange *change)
{
    json_t *list = json_array();
    for (guint i = 0; i < change->count; i++) {
        const CpSharedSize *size = cp_launches_size(change->launches, i);
        json_t *item = json_object();
        cp_json_set_integer(item, "size_bytes", size->size_bytes);
        cp_json_set_text(item, "verdict", cp_verdict_name(change->verdicts[i]));
        cp_json_set_real(item, size->is_rate ? "base_gb_s" : "base_us", figure_of(size, CP_BASE));
        cp_json_set_real(item, size->is_rate ? "new_gb_s" : "new_us", figure_of(size, CP_NEW));
        set_shift(item, &change->shifts[i], cp_shift_margin(&change->shifts[i]));
        json_array_append_new(list, item);
    }
    return list;
}

static void count_sizes(CpVerdicts *verdicts, const CpChange *change)
{
    g_autofree double *needs = g_new(double, change->count);
    gsize doubts = 0;
    for (guint i = 0; i < change->count; i++) {
        verdicts->sizes[change->verdicts[i]]++;
        verdicts->may_be_drift |=
            change->verdicts[i] == CP_VERDICT_SLOWER && !cp_launches_alternated(change->launches);
        if (change->verdicts[i] != CP_VERDICT_UNSURE)
            continue;
        verdicts->look_slower += (guint)cp_change_looks_slower(change, i);
        needs[doubts++] = cp_change_launches_needed(change, i);
        verdicts->worst_doubt = MAX(verdicts->worst_doubt, change->shifts[i].estimate);
    }
    cp_stats_sort(needs, doubts);
    if (doubts > 0)
        verdicts->launches_needed = MAX(verdicts->launches_needed, (guint)needs[doubts / 2]);
}

/* Such launches do not sway the verdicts, and so must not go unsaid. */
static void report_slow_launches(const CpPair *pair, const CpChange *change, CpFindings *findings)
{
    CpShift whole = cp_launches_shift(change->launches, 0, change->count);
    if (whole.more_disturbed > 0)
        cp_findings_add(findings, change->often_slow ? CP_SEVERITY_FAILURE : CP_SEVERITY_WARNING,
                        "slow_launches", pair->title,
                        "%s: some launches in NEW are far slower than its others: a share of "
                        "%.0f%% more than in BASE.",
                        pair->title, 100 * whole.more_disturbed);
}

void cp_verdicts_add(CpVerdicts *verdicts, const CpPair *pair, const CpChange *times)
{
    if (times->count == 0)
        return;
    for (guint i = 0, count; i < times->count; i += count) {
        count = cp_change_stretch(times, i);
        if (times->verdicts[i] < CP_VERDICT_FASTER)
            continue;
        Row row = row_of_stretch(times, i, count);
        add_row(verdicts, pair, times, &row);
        g_free(row.sizes);
    }
    Row rest[] = {row_of_rest(times, CP_VERDICT_UNSURE, TRUE),
                  row_of_rest(times, CP_VERDICT_UNSURE, FALSE),
                  row_of_rest(times, CP_VERDICT_SAME, FALSE)};
    for (Row *row = rest; row < rest + G_N_ELEMENTS(rest); row++) {
        if (row->sizes)
            add_row(verdicts, pair, times, row);
        g_free(row->sizes);
    }
    count_sizes(verdicts, times);
    report_slow_launches(pair, times, verdicts->outcome->findings);
    if (!verdicts->list)
        return;
    json_t *item = json_object();
    cp_json_set_text(item, "test", pair->title);
    cp_json_set_labels(item, pair->new->labels);
    json_object_set_new(item, "sizes", list_sizes(times));
    json_array_append_new(verdicts->list, item);
}

static void report_stalls(CpVerdicts *verdicts, const CpPair *pair, const CpChange *stalls,
                          const Row *row)
{
    gboolean sure = row->verdict == CP_VERDICT_SLOWER;
    const CpSharedSize *size = cp_launches_size(stalls->launches, row->shown);
    g_autofree char *subject = g_strconcat(pair->title, ", ", row->sizes, NULL);
    CpFinding *finding = cp_findings_add(
        verdicts->outcome->findings, row->fails ? CP_SEVERITY_FAILURE : CP_SEVERITY_WARNING,
        "stalls", subject,
        "%s: stalls; the mean time is %.2f times the median, against %.2f in BASE%s.", subject,
        figure_of(size, CP_NEW), figure_of(size, CP_BASE),
        sure ? "" : "; the launches are too few to put that down to chance");
    set_facts(finding, pair, stalls, row);
}

void cp_verdicts_add_stalls(CpVerdicts *verdicts, const CpPair *pair, const CpChange *stalls)
{
    Row suspected = {.verdict = CP_VERDICT_UNSURE};
    g_auto(CpSizeList) list = {0};
    for (guint i = 0; i < stalls->count; i++) {
        const CpSharedSize *size = cp_launches_size(stalls->launches, i);
        gboolean suspect = stalls->verdicts[i] == CP_VERDICT_UNSURE &&
                           size->lowest[CP_NEW] - size->highest[CP_BASE] > 2 * stalls->tolerance;
        if (suspect && list.count == 0)
            suspected = (Row){.first = i, .shown = i, .shift = stalls->shifts[i]};
        /* Only one size of one launch, among others that are fine, passes for a hiccup. */
        suspected.fails |=
            suspect && (list.open || size->launches[CP_NEW] > 1 || stalls->count == 1);
        suspected.last = suspect ? i : suspected.last;
        cp_size_list_offer(&list, size->size_bytes, suspect);
        if (stalls->verdicts[i] != CP_VERDICT_SLOWER ||
            (i > 0 && stalls->verdicts[i - 1] == CP_VERDICT_SLOWER))
            continue;
        Row row = row_of_stretch(stalls, i, cp_change_stretch(stalls, i));
        report_stalls(verdicts, pair, stalls, &row);
        g_free(row.sizes);
    }
    suspected.sizes = cp_size_list_describe(&list);
    if (suspected.sizes)
        report_stalls(verdicts, pair, stalls, &suspected);
    g_free(suspected.sizes);
}
