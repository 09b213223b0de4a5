/* Bandwidth and latency against the number of ranks. */
#include "config.h"
#include "report/results/views.h"

#include "report/results/layout.h"
#include "report/results/marks.h"
#include "report/results/metric.h"

/* Tools round a size down to a multiple of the rank count. */
#define SIZE_TOLERANCE 0.02

static gboolean is_apart_from_scale(const char *name, gconstpointer unused)
{
    return cp_survey_ignores_place(name, unused) &&
           !g_strv_contains(CP_NAMES("nodes", "ranks", "name", "info.groups", "info.network",
                                     "info.nics", "info.gpudirect"),
                            name);
}

static gint64 ranks_of(const CpSeries *series)
{
    return cp_labels_integer(series->labels, "ranks", 0);
}

static int compare_ranks(gconstpointer a, gconstpointer b)
{
    gint64 left = ranks_of(*(const CpSeries *const *)a);
    gint64 right = ranks_of(*(const CpSeries *const *)b);
    return (left > right) - (left < right);
}

static const CpSeriesPoint *point_near(const CpSeries *series, gint64 size_bytes)
{
    const CpSeriesPoint *exact = cp_series_find(series, size_bytes);
    for (guint i = 0; !exact && i < series->points->len; i++) {
        const CpSeriesPoint *point = cp_series_point(series, i);
        if (fabs((double)point->size_bytes / (double)size_bytes - 1) <= SIZE_TOLERANCE)
            return point;
    }
    return exact;
}

/* The largest size that every scale reached or, for a time, the smallest. */
static gboolean find_shared_size(const GPtrArray *scales, CpFigureId figure, gint64 *size_bytes)
{
    gboolean wants_least = figure == CP_FIGURE_TIME, found = FALSE;
    for (guint i = 0; i < scales->len; i++) {
        const CpSeriesPoint *end =
            (wants_least ? cp_figure_smallest : cp_figure_largest)(figure, scales->pdata[i]);
        if (end && (!found || (end->size_bytes > *size_bytes) == wants_least))
            *size_bytes = end->size_bytes;
        found |= end != NULL;
    }
    return found;
}

static void add_track(GPtrArray *tracks, const GPtrArray *scales, CpFigureId figure,
                      const char *spread)
{
    gint64 size_bytes = 0;
    if (scales->len < 2 || !find_shared_size(scales, figure, &size_bytes))
        return;
    CpTrack *track = cp_tracks_add(tracks, cp_series_common(scales), scales->pdata[0]);
    cp_labels_add(track->series.labels, CP_MARK_SPREAD, spread);
    cp_track_mark_size(track, size_bytes);
    /* The commands are given with the sweeps of each scale. */
    g_ptr_array_unref(track->series.runs);
    track->series.runs = g_ptr_array_new();

    double factor = figure == CP_FIGURE_TIME ? 1 : NAN;
    for (guint i = 0; i < scales->len; i++) {
        const CpSeriesPoint *point = point_near(scales->pdata[i], size_bytes);
        CpSpread y = point ? cp_figure_at(figure, point) : (CpSpread){NAN, NAN, NAN};
        if (!point || !(y.median > 0))
            continue;
        factor = isnan(factor) ? 100 / y.median : factor;
        cp_track_add(track, (double)ranks_of(scales->pdata[i]),
                     (CpSpread){factor * y.median, factor * y.low, factor * y.high}, point->count);
    }
    if (track->points->len < 2)
        g_array_set_size(track->points, 0);
}

static gint64 ranks_a_node(const CpSeries *series)
{
    return ranks_of(series) / MAX(1, cp_labels_integer(series->labels, "nodes", 1));
}

/* The same rank count on different numbers of nodes makes different curves. */
static void add_family(GPtrArray *tracks, const GPtrArray *scales, CpFigureId figure)
{
    gboolean is_ambiguous = FALSE;
    for (guint i = 1; i < scales->len; i++)
        is_ambiguous |= ranks_of(scales->pdata[i]) == ranks_of(scales->pdata[i - 1]);
    if (!is_ambiguous) {
        add_track(tracks, scales, figure, NULL);
        return;
    }
    g_autoptr(GPtrArray) left = g_ptr_array_copy((GPtrArray *)scales, NULL, NULL);
    g_ptr_array_set_free_func(left, NULL);
    while (left->len > 0) {
        gint64 density = ranks_a_node(left->pdata[0]);
        g_autoptr(GPtrArray) alike = g_ptr_array_new();
        for (guint i = 0; i < left->len;)
            if (ranks_a_node(left->pdata[i]) == density)
                g_ptr_array_add(alike, g_ptr_array_remove_index(left, i));
            else
                i++;
        g_autofree char *spread = g_strdup_printf("%" G_GINT64_FORMAT " a node", density);
        add_track(tracks, alike, figure, spread);
    }
}

/* One series for each scale, by rising ranks; NULL if there is a single scale. */
static GPtrArray *scales_of(const GPtrArray *family)
{
    g_autoptr(GPtrArray) parts =
        cp_series_partition(family, cp_dimension_is_among, CP_NAMES("nodes", "ranks"));
    if (parts->len < 2)
        return NULL;
    GPtrArray *scales = g_ptr_array_new_with_free_func((GDestroyNotify)cp_series_free);
    for (guint i = 0; i < parts->len; i++)
        g_ptr_array_add(scales, cp_series_pool(parts->pdata[i]));
    g_ptr_array_sort(scales, compare_ranks);
    return scales;
}

void cp_view_scaling(CpSection *section, const CpSurvey *survey, const CpBenchmark *benchmark)
{
    g_autoptr(GPtrArray) series = cp_survey_passed(benchmark->series);
    for (guint i = series->len; i-- > 0;)
        if (ranks_of(series->pdata[i]) < 2 ||
            cp_labels_get(((const CpSeries *)series->pdata[i])->labels, "group"))
            g_ptr_array_remove_index_fast(series, i);

    g_autoptr(GPtrArray) families = cp_series_partition(series, is_apart_from_scale, NULL);
    g_autoptr(GPtrArray) rates = cp_tracks_new(), times = cp_tracks_new();
    for (guint i = 0; i < families->len && !benchmark->is_pairs; i++) {
        g_autoptr(GPtrArray) scales = scales_of(families->pdata[i]);
        if (!scales)
            continue;
        add_family(rates, scales, CP_FIGURE_BUSBW);
        add_family(times, scales, CP_FIGURE_TIME);
    }
    CpPlan plan = {survey, "scaling efficiency",
                   "Bus bandwidth as a share of that with the fewest ranks; perfect scaling stays "
                   "at 100%.",
                   .x = {"Ranks", .scale = CP_SCALE_COUNT}, .y = {"Efficiency", .unit = "%"}};
    cp_layout_add_charts(section, rates, &plan);
    plan.subject = "latency by scale";
    plan.note = NULL;
    plan.y = (CpAxis){"Time", .unit = "µs"};
    cp_layout_add_charts(section, times, &plan);
}
