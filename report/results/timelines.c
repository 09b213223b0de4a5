/* Figures over time: within a soak run, and from job to job. */
#include "config.h"
#include "report/results/views.h"

#include "report/results/layout.h"
#include "report/results/marks.h"
#include "report/results/metric.h"

/* Launches outside any job that lie closer together than this are repetitions, not history. */
#define OCCASION_S 3600.0

typedef void TrackMaker(GPtrArray *tracks, const GPtrArray *series, CpFigureId figure);

/* Bandwidth shows at the largest size, and latency at the smallest. */
static const CpSeriesPoint *telling_point(const CpSeries *series, CpFigureId figure)
{
    CpFigureId rate = cp_figure_of_series(series);
    const CpSeriesPoint *largest = cp_figure_largest(rate, series);
    if (figure != CP_FIGURE_TIME)
        return rate == figure ? largest : NULL;
    const CpSeriesPoint *smallest = cp_figure_smallest(figure, series);
    return rate == figure || smallest != largest ? smallest : NULL;
}

static void add_charts(CpSection *section, const GPtrArray *series, TrackMaker *make_tracks,
                       CpPlan plan)
{
    static const CpFigureId figures[] = {CP_FIGURE_BUSBW, CP_FIGURE_ALGBW, CP_FIGURE_ONE_WAY,
                                         CP_FIGURE_TIME};
    const char *ending = plan.subject;
    for (gsize i = 0; i < G_N_ELEMENTS(figures); i++) {
        g_autoptr(GPtrArray) tracks = cp_tracks_new();
        g_autofree char *subject = g_strconcat(cp_figures[figures[i]].words, " ", ending, NULL);
        make_tracks(tracks, series, figures[i]);
        plan.subject = subject;
        plan.y = cp_figures[figures[i]].axis;
        plan.y.scale = CP_SCALE_LINEAR;
        cp_layout_add_charts(section, tracks, &plan);
    }
}

static int compare_x(gconstpointer a, gconstpointer b)
{
    double left = ((const CpPoint *)a)->x, right = ((const CpPoint *)b)->x;
    return (left > right) - (left < right);
}

static void add_soak_runs(GPtrArray *tracks, const CpSeries *series, CpFigureId figure)
{
    const CpSeriesPoint *point = telling_point(series, figure);
    for (guint next = 0, number = 1; point && next < point->count; number++) {
        const CpRun *run = point->samples[next].run;
        guint first = next;
        while (next < point->count && point->samples[next].run == run)
            next++;
        if (next - first < 2 || isnan(point->samples[first].elapsed_s))
            continue;
        CpTrack *track =
            cp_tracks_add(tracks, cp_labels_filter(series->labels, NULL, NULL), series);
        g_autofree char *name = g_strdup_printf("run %u", number);
        cp_labels_add(track->series.labels, CP_MARK_RUN, series->runs->len > 1 ? name : NULL);
        cp_track_mark_size(track, point->size_bytes);
        for (const CpSample *sample = &point->samples[first]; sample < &point->samples[next];
             sample++)
            cp_track_add(track, sample->elapsed_s, cp_figure_of_sample(figure, sample), 1);
        g_array_sort(track->points, compare_x);
    }
}

static void make_soak_tracks(GPtrArray *tracks, const GPtrArray *series, CpFigureId figure)
{
    for (guint i = 0; i < series->len; i++)
        add_soak_runs(tracks, series->pdata[i], figure);
}

void cp_view_soak(CpSection *section, const CpSurvey *survey, const CpBenchmark *benchmark)
{
    if (!benchmark->is_pairs)
        add_charts(section, benchmark->series, make_soak_tracks,
                   (CpPlan){survey, "over time", .x = {"Time since the start", .unit = "s"}});
}

static double started_s(const CpRun *run)
{
    g_autoptr(GDateTime) date =
        run->started ? g_date_time_new_from_iso8601(run->started, NULL) : NULL;
    return date ? (double)g_date_time_to_unix(date) : NAN;
}

typedef struct {
    CpPoint point; /* first, for compare_x */
    const char *job;
} Dated;

static gboolean is_same_occasion(const Dated *first, const Dated *later)
{
    if (first->job || later->job)
        return g_strcmp0(first->job, later->job) == 0;
    return later->point.x - first->point.x < OCCASION_S;
}

/* A point for each job: the median of its repetitions. */
static void add_occasions(CpTrack *track, const CpSeriesPoint *point, CpFigureId figure)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Dated));
    double x = NAN;
    for (guint i = 0; i < point->count; i++) {
        const CpSample *sample = &point->samples[i];
        x = i > 0 && sample->run == sample[-1].run ? x : started_s(sample->run);
        CpSpread y = cp_figure_of_sample(figure, sample);
        Dated dated = {{x, y.median, y.low, y.high}, sample->run->job};
        if (isfinite(x) && isfinite(y.median))
            g_array_append_val(all, dated);
    }
    g_array_sort(all, compare_x);

    g_autofree double *values = g_new(double, all->len);
    for (guint next = 0; next < all->len;) {
        const Dated *first = &g_array_index(all, Dated, next);
        guint count = 0;
        while (next < all->len && is_same_occasion(first, &g_array_index(all, Dated, next)))
            values[count++] = g_array_index(all, Dated, next++).point.y;
        CpSpread y = count > 1 ? cp_spread_of(values, count)
                               : (CpSpread){first->point.y, first->point.low, first->point.high};
        cp_track_add(track, first->point.x, y, count);
    }
}

/* A new driver or library starts a new curve of the same history. */
static void add_history(GPtrArray *tracks, const GPtrArray *platforms, CpFigureId figure)
{
    const CpSeriesPoint *telling = telling_point(platforms->pdata[platforms->len - 1], figure);
    guint first = tracks->len;
    g_autoptr(GHashTable) dates = g_hash_table_new(g_double_hash, g_double_equal);
    for (guint p = 0; telling && p < platforms->len; p++) {
        const CpSeries *series = platforms->pdata[p];
        const CpSeriesPoint *point = cp_series_find(series, telling->size_bytes);
        if (!point)
            continue;
        CpTrack *track =
            cp_tracks_add(tracks, cp_labels_filter(series->labels, NULL, NULL), series);
        cp_track_mark_size(track, point->size_bytes);
        add_occasions(track, point, figure);
        for (guint i = 0; i < track->points->len; i++)
            g_hash_table_add(dates, (gpointer)&cp_point_at(track->points, i)->x);
    }
    if (g_hash_table_size(dates) < 2)
        g_ptr_array_set_size(tracks, (gint)first);
}

static void make_history_tracks(GPtrArray *tracks, const GPtrArray *histories, CpFigureId figure)
{
    for (guint i = 0; i < histories->len; i++)
        add_history(tracks, histories->pdata[i], figure);
}

static gboolean outlasts_upgrades(const char *name, gconstpointer unused)
{
    return cp_survey_ignores_place(name, unused) &&
           cp_dimension_of(name) != CP_DIMENSION_PLATFORM && !g_str_equal(name, CP_MARK_SIDE);
}

static gboolean has_occasions(const GPtrArray *family)
{
    const CpRun *first = ((const CpSeries *)family->pdata[0])->runs->pdata[0];
    for (guint s = 0; s < family->len; s++) {
        const GPtrArray *runs = ((const CpSeries *)family->pdata[s])->runs;
        for (guint i = 0; i < runs->len; i++) {
            const CpRun *run = runs->pdata[i];
            if (g_strcmp0(run->started, first->started) != 0 &&
                (g_strcmp0(run->job, first->job) != 0 ||
                 (!run->job && fabs(started_s(run) - started_s(first)) >= OCCASION_S)))
                return TRUE;
        }
    }
    return FALSE;
}

void cp_view_history(CpSection *section, const CpSurvey *survey, const CpBenchmark *benchmark)
{
    g_autoptr(GPtrArray) passed = cp_survey_passed(benchmark->series);
    g_autoptr(GPtrArray) families = cp_series_partition(passed, outlasts_upgrades, NULL);
    g_autoptr(GPtrArray) histories =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint f = 0; f < families->len; f++) {
        if (!has_occasions(families->pdata[f]))
            continue;
        g_autoptr(GPtrArray) parts =
            cp_series_partition(families->pdata[f], cp_survey_ignores_place, NULL);
        GPtrArray *platforms = g_ptr_array_new_with_free_func((GDestroyNotify)cp_series_free);
        for (guint p = 0; p < parts->len; p++)
            g_ptr_array_add(platforms, cp_series_pool(parts->pdata[p]));
        g_ptr_array_add(histories, platforms);
    }
    add_charts(section, histories, make_history_tracks,
               (CpPlan){survey, "by date", "One point for each job that passed.",
                        .x = {"Date (UTC)", .scale = CP_SCALE_DATE}});
}
