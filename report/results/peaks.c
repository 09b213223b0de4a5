/* The table of peak bandwidth and latency. */
#include "config.h"
#include "report/results/summary.h"

#include "analysis/check/expectation.h"
#include "report/results/marks.h"
#include "report/results/naming.h"
#include "report/ruler.h"

typedef struct {
    const CpSeries *series;
    const CpSeriesPoint *point; /* NULL if no series has the figure */
    CpFigureId figure;
    double value;
} Best;

static void offer_peak(Best *peak, const CpSeries *series)
{
    CpFigureId figure = cp_figure_of_series(series);
    for (guint i = 0; figure != CP_FIGURE_TIME && i < series->points->len; i++) {
        const CpSeriesPoint *point = cp_series_point(series, i);
        double value = cp_figure_at(figure, point).median;
        if (value > peak->value)
            *peak = (Best){series, point, figure, value};
    }
}

/* The least time at the smallest size. */
static void offer_latency(Best *latency, const CpSeries *series)
{
    const CpSeriesPoint *point = cp_figure_smallest(CP_FIGURE_TIME, series);
    if (!point)
        return;
    if (!latency->point || point->size_bytes < latency->point->size_bytes ||
        (point->size_bytes == latency->point->size_bytes && point->time_us.median < latency->value))
        *latency = (Best){series, point, CP_FIGURE_TIME, point->time_us.median};
}

static void add_best(CpTable *table, Best best)
{
    double size = best.point && best.point->size_bytes >= 0 ? (double)best.point->size_bytes : NAN;
    double value = best.point ? best.value : NAN;
    cp_table_add_cell(table, value, "%s", cp_value_format(CP_SCALE_LINEAR, value).text);
    cp_table_add_cell(table, size, "%s", cp_value_format(CP_SCALE_BYTES, size).text);
}

static void add_share(CpTable *table, const CpHardware *hardware, Best peak)
{
    double percent = peak.point ? 100 * peak.point->busbw_gb_s.median /
                                      cp_expectation_of(hardware, peak.series).busbw_gb_s
                                : NAN;
    if (isfinite(percent))
        cp_table_add_cell(table, percent, "%.0f%%", percent);
    else
        cp_table_add_text(table, NULL);
}

static void add_clause(GString *text, const char *clause)
{
    if (clause && *clause)
        g_string_append_printf(text, "%s%s", text->len ? "; " : "", clause);
}

static char *remark_on(const GPtrArray *series, Best best)
{
    const CpLabels *labels = best.series->labels;
    const char *pool = cp_labels_get(labels, CP_MARK_POOL);
    if (g_str_equal(cp_labels_get(labels, "benchmark"), "pairs"))
        return g_strdup(pool);
    g_autoptr(CpNaming) naming = cp_naming_new(series, NULL);
    g_autofree char *name = cp_naming_describe(naming, best.series);
    GString *text = g_string_new(name);
    add_clause(text, pool && !strstr(name, pool) ? pool : NULL);
    add_clause(text, best.figure == CP_FIGURE_ALGBW ? "algorithm bandwidth" : NULL);
    add_clause(text, best.figure == CP_FIGURE_ONE_WAY ? "one way" : NULL);
    add_clause(text, cp_series_caveat(labels));
    return g_string_free(text, FALSE);
}

static void add_count(CpTable *table, const CpLabels *labels, const char *name)
{
    gint64 count = cp_labels_integer(labels, name, 0);
    if (count > 0)
        cp_table_add_cell(table, (double)count, "%" G_GINT64_FORMAT, count);
    else
        cp_table_add_text(table, NULL);
}

static gboolean is_in_name(const char *name, gconstpointer names)
{
    return g_strv_contains(names, name) && !g_strv_contains(CP_NAMES("nodes", "ranks"), name);
}

static void add_row(CpTable *table, const CpSurvey *survey, const GPtrArray *series,
                    const char *const *names)
{
    /* Of a split, the whole run counts rather than its best group. */
    gboolean has_whole = FALSE;
    for (guint i = 0; i < series->len; i++)
        has_whole |= !cp_labels_get(((const CpSeries *)series->pdata[i])->labels, "group");
    Best peak = {0}, latency = {0};
    for (guint i = 0; i < series->len; i++) {
        const CpSeries *one = series->pdata[i];
        const char *pool = cp_labels_get(one->labels, CP_MARK_POOL);
        if ((has_whole && cp_labels_get(one->labels, "group")) ||
            (pool && g_str_has_prefix(pool, CP_MARK_SLOWEST_PREFIX)))
            continue;
        offer_peak(&peak, one);
        offer_latency(&latency, one);
    }
    if (!peak.point && !latency.point)
        return;

    g_autoptr(GArray) common = cp_series_common(series);
    g_autoptr(GArray) named = cp_labels_filter(common, is_in_name, names);
    g_autofree char *name = cp_labels_describe(named);
    g_autofree char *remark = remark_on(series, peak.point ? peak : latency);
    cp_table_add_row(table, CP_SEVERITY_NOTE);
    cp_table_add_text(table, name);
    add_count(table, common, "nodes");
    add_count(table, common, "ranks");
    add_best(table, peak);
    if (survey->request->hardware)
        add_share(table, survey->request->hardware, peak);
    add_best(table, latency);
    cp_table_add_text(table, remark);
}

CpTable *cp_summary_peaks(const CpSurvey *survey, gboolean by_scale)
{
    CpTable *table = cp_table_new("Peak bandwidth and latency", "Benchmark", "Nodes", "Ranks",
                                  "Peak (GB/s)", "at", NULL);
    if (survey->request->hardware)
        cp_table_add_heading(table, "Of expected");
    for (const char *const *heading = CP_NAMES("Latency (µs)", "at", "Peak reached with"); *heading;
         heading++)
        cp_table_add_heading(table, *heading);
    g_autofree char *note = g_strconcat(
        "Runs that passed, by the median of their repetitions. Bandwidth is bus bandwidth unless "
        "noted. 1 GB/s is 10⁹ bytes a second; a size of 1KB is 1024 bytes.",
        by_scale ? NULL : " Each scale has its own row under “Details”, after the charts.", NULL);
    cp_table_set_note(table, note);

    /* A row always says its scale, and the rest where the rows differ in it. */
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *const *always = CP_NAMES("benchmark", "nodes", "ranks", "direction", "residence");
    const char *const *if_varying = CP_NAMES("backend", "system", "file", "info.gpu", "info.groups",
                                             "env.NCCL_TESTS_SPLIT_MASK");
    for (; *always; always++)
        g_ptr_array_add(names, (gpointer)*always);
    for (; *if_varying; if_varying++)
        if (g_strv_contains((const char *const *)survey->varying->pdata, *if_varying))
            g_ptr_array_add(names, (gpointer)*if_varying);
    g_ptr_array_add(names, NULL);

    for (guint b = 0; b < survey->benchmarks->len; b++) {
        g_autoptr(GPtrArray) passed =
            cp_survey_passed(((const CpBenchmark *)survey->benchmarks->pdata[b])->pooled);
        cp_naming_sort(passed, NULL);
        g_autoptr(GPtrArray) rows = cp_series_partition(passed, cp_dimension_is_among,
                                                        by_scale ? (const char *const *)names->pdata
                                                                 : CP_NAMES("benchmark"));
        for (guint i = 0; i < rows->len; i++)
            add_row(table, survey, rows->pdata[i], (const char *const *)names->pdata);
    }
    return table;
}
