/* What a chart's value axis shows: a column of the records, or several joined by an operation. */
#pragma once
#include "analysis/series.h"
#include "report/chart.h"

typedef struct {
    const char *column;
    const char *words; /* for a title: "bus bandwidth" */
    CpAxis axis;
} CpFigure;

typedef enum {
    CP_FIGURE_BUSBW,
    CP_FIGURE_ALGBW,
    CP_FIGURE_ONE_WAY, /* this and the next are the two above, as a copy means them */
    CP_FIGURE_READ_WRITE,
    CP_FIGURE_TIME,
    CP_FIGURE_MEAN,
    CP_FIGURE_P99,
    CP_FIGURE_MAX,
    CP_FIGURE_CPU_TIME,
    CP_FIGURE_OVERLAP,
    CP_FIGURE_PEAK_SHARE,
    CP_FIGURE_COUNT,
} CpFigureId;

extern const CpFigure cp_figures[CP_FIGURE_COUNT];

/* The median over the point's samples, with their range or a single sample's interval. */
CpSpread cp_figure_at(CpFigureId figure, const CpSeriesPoint *point);

/* The same of one sample. */
CpSpread cp_figure_of_sample(CpFigureId figure, const CpSample *sample);

/* The bandwidth by which such a series is judged; CP_FIGURE_TIME if it has none. */
CpFigureId cp_figure_of_series(const CpSeries *series);

/* The points of the smallest size that is not empty, and of the largest, that have the figure.
 * NULL if there is none. */
const CpSeriesPoint *cp_figure_smallest(CpFigureId figure, const CpSeries *series);
const CpSeriesPoint *cp_figure_largest(CpFigureId figure, const CpSeries *series);

typedef enum {
    CP_OPERATION_NONE,
    CP_OPERATION_MAX,
    CP_OPERATION_MIN,
    CP_OPERATION_SUM,
    CP_OPERATION_MEAN,
    CP_OPERATION_MEDIAN,
    CP_OPERATION_STD,
    CP_OPERATION_VAR,
} CpOperation;

extern const char *const cp_operation_names[]; /* ends with NULL */

enum { CP_METRIC_MAX_SOURCES = 8 };

typedef struct {
    CpFigureId figure;
    const char *placement; /* NULL for any */
} CpMetricSource;

typedef struct {
    CpMetricSource sources[CP_METRIC_MAX_SOURCES]; /* all in the unit of the first */
    guint source_count;
    CpOperation operation; /* with none, there is one source */
} CpMetric;

/* Takes a column's name, or nvcomms-perf's: "test_result.in_place.bus_bw". */
gboolean cp_metric_source_parse(const char *name, CpMetricSource *source);

/* The metric at one size, over series that differ in placement only. */
CpSpread cp_metric_at(const CpMetric *metric, const GPtrArray *placements, gint64 size_bytes);
