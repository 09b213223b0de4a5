/* Figures against size: the charts that the data suggests, and those of the plot configuration. */
#include "config.h"
#include "report/results/views.h"

#include "analysis/check/expectation.h"
#include "report/results/layout.h"
#include "report/results/marks.h"
#include "report/results/parameters.h"
#include "report/results/plot_settings.h"
#include "report/ruler.h"

enum { COPY_SWEEP_LAST_POWER = 34 };

static gboolean is_rate(CpFigureId figure)
{
    return figure < CP_FIGURE_TIME;
}

static void add_ceilings(CpTrack *track, const CpSurvey *survey, const CpSeries *series,
                         CpFigureId figure)
{
    const CpSeriesPoint *last = cp_figure_largest(CP_FIGURE_BUSBW, series);
    if (!last || !is_rate(figure))
        return;
    /* Both are bus bandwidths, and the chart may show the other kind. */
    double factor = cp_figure_at(figure, last).median / last->busbw_gb_s.median;
    const CpHardware *hardware = survey->request->hardware;
    CpExpectation expectation =
        hardware ? cp_expectation_of(hardware, series) : (CpExpectation){.busbw_gb_s = NAN};
    double rated_gb_s = 100 * last->samples->busbw_gb_s /
                        cp_figure_of_sample(CP_FIGURE_PEAK_SHARE, last->samples).median;
    if (isfinite(expectation.busbw_gb_s)) {
        g_autofree char *label = g_strdup_printf("expected (%s)", expectation.basis);
        track->references[1] =
            (CpReference){g_intern_string(label), factor * expectation.busbw_gb_s};
        rated_gb_s = expectation.rated_gb_s > 0 ? expectation.rated_gb_s : rated_gb_s;
    }
    if (isfinite(rated_gb_s))
        track->references[0] = (CpReference){"hardware ceiling", factor * rated_gb_s};
}

static double x_of(const CpSeriesPoint *point)
{
    return (double)MAX(point->size_bytes, 0);
}

static void add_series(GPtrArray *tracks, const CpSurvey *survey, const CpSeries *series,
                       CpFigureId figure)
{
    CpTrack *track = cp_tracks_add(tracks, cp_labels_filter(series->labels, NULL, NULL), series);
    for (guint i = 0; i < series->points->len; i++) {
        const CpSeriesPoint *point = cp_series_point(series, i);
        cp_track_add(track, x_of(point), cp_figure_at(figure, point), point->count);
    }
    add_ceilings(track, survey, series, figure);
}

/* A whole copy sweep has the same axis on every machine, whatever sizes fitted in its memory. */
static void label_copy_sizes(CpChart *chart)
{
    CpRuler sizes;
    cp_ruler_fit_x(&sizes, chart);
    for (int power = 0; sizes.min <= 1 && sizes.max >= 1 << 20 && power <= COPY_SWEEP_LAST_POWER;
         power++)
        cp_chart_add_x_tick(chart, cp_value_format(CP_SCALE_BYTES, exp2(power)).text, exp2(power));
}

static void add_alike_charts(CpSection *section, const CpBenchmark *benchmark, GPtrArray *tracks,
                             CpFigureId figure, CpPlan plan)
{
    gboolean is_copy = g_str_equal(benchmark->name, "memcpy");
    plan.x = (CpAxis){is_copy ? "Size" : "Message size", .scale = CP_SCALE_BYTES};
    plan.y = cp_figures[figure].axis;
    plan.label_peaks = is_rate(figure);
    plan.as_bars = TRUE;
    for (guint i = 0; i < tracks->len; i++)
        plan.as_bars &= ((const CpTrack *)tracks->pdata[i])->points->len <= 1;
    for (guint i = 0; plan.as_bars && i < tracks->len; i++) {
        CpTrack *track = tracks->pdata[i];
        if (track->points->len > 0)
            cp_track_mark_size(track, (gint64)cp_point_at(track->points, 0)->x);
    }

    static const char *const each_direction[] = {"direction", NULL};
    if (is_copy && !plan.as_bars && !plan.split)
        plan.split = each_direction;

    guint first = section->blocks->len;
    cp_layout_add_charts(section, tracks, &plan);
    for (guint i = first; !plan.as_bars && i < section->blocks->len; i++) {
        CpChart *chart = cp_section_block(section, i)->chart;
        cp_plot_settings_set_axes(plan.survey->request->config, chart, benchmark->name,
                                  is_rate(figure));
        if (is_copy && chart->x_ticks->len == 0 && chart->x.scale == CP_SCALE_BYTES)
            label_copy_sizes(chart);
    }
}

/* `plan` needs its subject; this fills in the axes. Figures without a size, such as nvbandwidth's,
 * have no place on an axis of sizes. */
static void add_charts(CpSection *section, const CpBenchmark *benchmark, GPtrArray *tracks,
                       CpFigureId figure, CpPlan plan)
{
    g_autoptr(GPtrArray) sizeless = cp_tracks_new();
    for (guint i = tracks->len; i-- > 0;) {
        const GArray *points = ((const CpTrack *)tracks->pdata[i])->points;
        if (points->len == 1 && cp_point_at(points, 0)->x == 0)
            g_ptr_array_add(sizeless, g_ptr_array_steal_index_fast(tracks, i));
    }
    add_alike_charts(section, benchmark, tracks, figure, plan);
    add_alike_charts(section, benchmark, sizeless, figure, plan);
}

static gboolean is_worth_drawing(const CpSeries *series, CpFigureId figure)
{
    const CpSeriesPoint *first = cp_series_point(series, 0);
    if (series->points->len == 1 && first->count > series->runs->len &&
        isfinite(first->samples->elapsed_s))
        return FALSE; /* a soak run of one size is drawn over time */
    if (figure == CP_FIGURE_READ_WRITE) {
        const CpSeriesPoint *last = cp_figure_largest(figure, series);
        return cp_figure_of_series(series) == CP_FIGURE_ONE_WAY && last &&
               last->busbw_gb_s.median > 1.01 * last->algbw_gb_s.median;
    }
    if (is_rate(figure))
        return cp_figure_of_series(series) == figure;
    return figure == CP_FIGURE_TIME || !isnan(cp_figure_of_sample(figure, first->samples).median);
}

void cp_view_sweeps(CpSection *section, const CpSurvey *survey, const CpBenchmark *benchmark)
{
    static const CpFigureId figures[] = {
        CP_FIGURE_BUSBW, CP_FIGURE_ALGBW,   CP_FIGURE_ONE_WAY,  CP_FIGURE_READ_WRITE,
        CP_FIGURE_TIME,  CP_FIGURE_OVERLAP, CP_FIGURE_CPU_TIME,
    };
    for (gsize f = 0; f < G_N_ELEMENTS(figures) && !benchmark->is_pairs; f++) {
        g_autoptr(GPtrArray) tracks = cp_tracks_new();
        for (guint i = 0; i < benchmark->pooled->len; i++)
            if (is_worth_drawing(benchmark->pooled->pdata[i], figures[f]))
                add_series(tracks, survey, benchmark->pooled->pdata[i], figures[f]);
        add_charts(section, benchmark, tracks, figures[f],
                   (CpPlan){survey, .subject = cp_figures[figures[f]].words});
    }
}

/* One track of series that differ in placement only. */
static void add_joined(GPtrArray *tracks, const CpSurvey *survey, const GPtrArray *placements,
                       const CpMetric *metric)
{
    g_autoptr(CpSeries) all = cp_series_pool(placements);
    CpTrack *track = cp_tracks_add(
        tracks, cp_labels_filter(all->labels, cp_label_is_not_among, CP_NAMES("placement")), all);
    for (guint i = 0; i < all->points->len; i++) {
        const CpSeriesPoint *point = cp_series_point(all, i);
        cp_track_add(track, x_of(point), cp_metric_at(metric, placements, point->size_bytes),
                     (point->count + placements->len - 1) / placements->len);
    }
    if (metric->operation <= CP_OPERATION_MIN)
        add_ceilings(track, survey, placements->pdata[0], metric->sources->figure);
}

static GPtrArray *tracks_of(const CpSurvey *survey, const GPtrArray *series, const CpMetric *metric)
{
    GPtrArray *tracks = cp_tracks_new();
    if (metric->operation == CP_OPERATION_NONE && !metric->sources->placement) {
        for (guint i = 0; i < series->len; i++)
            add_series(tracks, survey, series->pdata[i], metric->sources->figure);
        return tracks;
    }
    g_autoptr(GPtrArray) alike =
        cp_series_partition(series, cp_label_is_not_among, CP_NAMES("placement"));
    for (guint i = 0; i < alike->len; i++)
        add_joined(tracks, survey, alike->pdata[i], metric);
    return tracks;
}

static char *explain_metric(const CpRecipe *recipe, const CpMetric *metric)
{
    GString *note = g_string_new(recipe->description);
    if (note->len > 0)
        g_string_append(note, g_str_has_suffix(note->str, ".") ? " " : ". ");
    gboolean is_one_figure = TRUE;
    for (guint i = 0; i < metric->source_count; i++)
        is_one_figure &= metric->sources[i].figure == metric->sources->figure;
    if (metric->operation != CP_OPERATION_NONE)
        g_string_append_printf(note, "Each point is the %s of the %s.",
                               cp_operation_names[metric->operation],
                               is_one_figure ? "placements" : "sources");
    else if (metric->sources->placement)
        g_string_append_printf(note, "Figures are %s.", metric->sources->placement);
    return g_strchomp(g_string_free(note, FALSE));
}

static gboolean names_a_place(const CpRecipe *recipe)
{
    for (guint i = 0; i < recipe->choices->len; i++)
        if (!cp_survey_ignores_place(g_array_index(recipe->choices, CpChoice, i).label, NULL))
            return TRUE;
    return FALSE;
}

static void free_relabelled(gpointer data)
{
    g_array_unref(((CpSeries *)data)->labels);
    g_free(data);
}

/* The series that the recipe keeps, with its default values among their labels. */
static GPtrArray *select_series(const CpBenchmark *benchmark, const CpRecipe *recipe)
{
    const GPtrArray *all = names_a_place(recipe) ? benchmark->series : benchmark->pooled;
    GPtrArray *kept = g_ptr_array_new_with_free_func(free_relabelled);
    for (guint i = 0; i < all->len; i++) {
        CpSeries *series = g_memdup2(all->pdata[i], sizeof(CpSeries));
        series->labels = cp_labels_filter(series->labels, NULL, NULL);
        if (cp_choices_apply(recipe->choices, series->labels))
            g_ptr_array_add(kept, series);
        else
            free_relabelled(series);
    }
    return kept;
}

void cp_view_recipe(CpSection *section, const CpSurvey *survey, const CpBenchmark *benchmark,
                    const CpRecipe *recipe)
{
    g_autoptr(GPtrArray) series = select_series(benchmark, recipe);
    g_autoptr(GPtrArray) split = cp_choices_labels(recipe->choices, CP_ROLE_SPLIT);
    g_autoptr(GPtrArray) combine = cp_choices_labels(recipe->choices, CP_ROLE_COMBINE);
    guint before = section->blocks->len;
    for (guint i = 0; i < recipe->metrics->len; i++) {
        const CpMetric *metric = &g_array_index(recipe->metrics, CpMetric, i);
        CpFigureId figure = metric->sources->figure;
        g_autoptr(GPtrArray) tracks = tracks_of(survey, series, metric);
        g_autofree char *subject = g_strconcat(recipe->name, ", ", cp_figures[figure].words, NULL);
        g_autofree char *note = explain_metric(recipe, metric);
        add_charts(section, benchmark, tracks, figure,
                   (CpPlan){survey, subject, note, .split = (const char *const *)split->pdata,
                            .combine = (const char *const *)combine->pdata});
    }
    if (section->blocks->len > before || benchmark->series->len == 0)
        return;
    g_autofree char *wanted = cp_choices_describe(recipe->choices);
    cp_section_add_text(section, "“%s” is not drawn: no %s run has %s.", recipe->name,
                        benchmark->name, series->len ? "its figure" : wanted);
}
