#include "config.h"
#include "report/results/metric.h"

#include "core/stats.h"
#include "report/results/marks.h"

#define RATE(label)                                                                                \
    {                                                                                              \
        label, "GB/s", .scale = CP_SCALE_LINEAR                                                    \
    }
#define DURATION(label)                                                                            \
    {                                                                                              \
        label, "µs", .scale = CP_SCALE_LOG                                                         \
    }
#define SHARE(label)                                                                               \
    {                                                                                              \
        label, "%", .scale = CP_SCALE_LINEAR, 0, 100                                               \
    }

const CpFigure cp_figures[] = {
    [CP_FIGURE_BUSBW] = {"busbw_gb_s", "bus bandwidth", RATE("Bus bandwidth")},
    [CP_FIGURE_ALGBW] = {"algbw_gb_s", "algorithm bandwidth", RATE("Algorithm bandwidth")},
    [CP_FIGURE_ONE_WAY] = {"algbw_gb_s", "bandwidth one way", RATE("Bandwidth, one way")},
    [CP_FIGURE_READ_WRITE] = {"busbw_gb_s", "bandwidth read plus written",
                              RATE("Bandwidth, read plus written")},
    [CP_FIGURE_TIME] = {"time_us", "latency", DURATION("Time")},
    [CP_FIGURE_MEAN] = {"time_mean_us", "mean time", DURATION("Mean time")},
    [CP_FIGURE_P99] = {"time_p99_us", "tail latency", DURATION("99th percentile of time")},
    [CP_FIGURE_MAX] = {"time_max_us", "longest time", DURATION("Longest time")},
    [CP_FIGURE_CPU_TIME] = {"cpu_time_us", "CPU time", DURATION("CPU time")},
    [CP_FIGURE_OVERLAP] = {"overlap_percent", "overlap with computing", SHARE("Overlap")},
    [CP_FIGURE_PEAK_SHARE] = {"peak_percent", "share of the peak", SHARE("Of the hardware's peak")},
};

const char *const cp_operation_names[] = {"none",   "max", "min", "sum", "mean",
                                          "median", "std", "var", NULL};

static const CpSpread no_spread = {NAN, NAN, NAN};

CpSpread cp_figure_of_sample(CpFigureId figure, const CpSample *sample)
{
    if (sample->skipped)
        return no_spread;
    if (figure == CP_FIGURE_TIME)
        return (CpSpread){sample->time_us, sample->time_low_us, sample->time_high_us};
    if (figure > CP_FIGURE_TIME) {
        const CpColumn *column = cp_column_find(cp_measurement_columns, cp_figures[figure].column);
        return (CpSpread){CP_CELL_REAL(cp_rows_at(sample->run->rows, sample->row), column), NAN,
                          NAN};
    }
    gboolean is_bus = figure == CP_FIGURE_BUSBW || figure == CP_FIGURE_READ_WRITE;
    double rate = is_bus ? sample->busbw_gb_s : sample->algbw_gb_s;
    return (CpSpread){rate, rate * sample->time_us / sample->time_high_us,
                      rate * sample->time_us / sample->time_low_us};
}

CpSpread cp_figure_at(CpFigureId figure, const CpSeriesPoint *point)
{
    if (figure == CP_FIGURE_BUSBW || figure == CP_FIGURE_READ_WRITE)
        return point->busbw_gb_s;
    if (figure == CP_FIGURE_ALGBW || figure == CP_FIGURE_ONE_WAY)
        return point->algbw_gb_s;
    if (figure == CP_FIGURE_TIME)
        return point->time_us;

    g_autofree double *values = g_new(double, point->count);
    gsize count = 0;
    for (guint i = 0; i < point->count; i++) {
        values[count] = cp_figure_of_sample(figure, &point->samples[i]).median;
        count += isfinite(values[count]) != 0;
    }
    return cp_spread_of(values, count);
}

const CpSeriesPoint *cp_figure_largest(CpFigureId figure, const CpSeries *series)
{
    for (guint i = series->points->len; i-- > 0;)
        if (cp_figure_at(figure, cp_series_point(series, i)).median > 0)
            return cp_series_point(series, i);
    return NULL;
}

/* nccl-tests rounds small sizes down to nothing, and then times a call that does no work. */
const CpSeriesPoint *cp_figure_smallest(CpFigureId figure, const CpSeries *series)
{
    for (guint i = 0; i < series->points->len; i++) {
        const CpSeriesPoint *point = cp_series_point(series, i);
        if (point->size_bytes > 0 && cp_figure_at(figure, point).median > 0)
            return point;
    }
    return cp_figure_largest(figure, series);
}

CpFigureId cp_figure_of_series(const CpSeries *series)
{
    gboolean is_copy = cp_labels_are_of_copy(series->labels);
    if (!is_copy && cp_figure_largest(CP_FIGURE_BUSBW, series))
        return CP_FIGURE_BUSBW;
    if (!cp_figure_largest(CP_FIGURE_ALGBW, series))
        return CP_FIGURE_TIME;
    return is_copy ? CP_FIGURE_ONE_WAY : CP_FIGURE_ALGBW;
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
}

gboolean cp_metric_source_parse(const char *name, CpMetricSource *source)
{
    static const char *const other_names[CP_FIGURE_COUNT] = {
        [CP_FIGURE_BUSBW] = "bus_bw",
        [CP_FIGURE_ALGBW] = "alg_bw",
        [CP_FIGURE_TIME] = "time",
        [CP_FIGURE_MAX] = "time_max",
    };
    const char *rest = after_prefix(name, "test_result.");
    name = rest ? rest : name;
    const char *in = after_prefix(name, "in_place."), *out = after_prefix(name, "out_of_place.");
    source->placement = in ? "in-place" : out ? "out-of-place" : NULL;
    name = in ? in : out ? out : name;
    for (source->figure = 0; source->figure < CP_FIGURE_COUNT; source->figure++)
        if (g_strcmp0(name, cp_figures[source->figure].column) == 0 ||
            g_strcmp0(name, other_names[source->figure]) == 0)
            return TRUE;
    return FALSE;
}

static CpSpread operate(CpOperation operation, const GArray *spreads)
{
    const CpSpread *all = (const CpSpread *)spreads->data, *best = all;
    guint count = spreads->len;
    g_autofree double *values = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        values[i] = all[i].median;
        if (operation == CP_OPERATION_MIN ? values[i] < best->median : values[i] > best->median)
            best = &all[i];
    }
    if (operation <= CP_OPERATION_MIN)
        return *best;

    double mean = cp_stats_mean(values, count), variance = 0;
    for (guint i = 0; i < count; i++)
        variance += (values[i] - mean) * (values[i] - mean) / (count - 1);
    const double results[] = {
        [CP_OPERATION_SUM] = mean * count,
        [CP_OPERATION_MEAN] = mean,
        [CP_OPERATION_MEDIAN] = cp_stats_median(values, count),
        [CP_OPERATION_STD] = sqrt(variance),
        [CP_OPERATION_VAR] = variance,
    };
    return (CpSpread){results[operation], NAN, NAN};
}

CpSpread cp_metric_at(const CpMetric *metric, const GPtrArray *placements, gint64 size_bytes)
{
    g_autoptr(GArray) spreads = g_array_new(FALSE, FALSE, sizeof(CpSpread));
    for (guint p = 0; p < placements->len; p++) {
        const CpSeries *series = placements->pdata[p];
        const CpSeriesPoint *point = cp_series_find(series, size_bytes);
        const char *placement = cp_labels_get(series->labels, "placement");
        /* A tool without placements has one figure, which counts once. */
        gboolean counted[CP_FIGURE_COUNT] = {0};
        for (guint s = 0; point && s < metric->source_count; s++) {
            CpMetricSource source = metric->sources[s];
            if (counted[source.figure] ||
                (placement && source.placement && !g_str_equal(placement, source.placement)))
                continue;
            counted[source.figure] = TRUE;
            CpSpread spread = cp_figure_at(source.figure, point);
            if (isfinite(spread.median))
                g_array_append_val(spreads, spread);
        }
    }
    return spreads->len ? operate(metric->operation, spreads) : no_spread;
}
