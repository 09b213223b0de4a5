/* A chart, as data. Every output format draws this same model; all texts are copied. */
#pragma once
#include <math.h>

#include "results/fields.h"

typedef enum {
    CP_SCALE_LINEAR,
    CP_SCALE_LOG,     /* labelled in powers of ten */
    CP_SCALE_BYTES,   /* log2, labelled 1B, 1KB, 1MB */
    CP_SCALE_COUNT,   /* log2, labelled 1, 2, 4: nodes, ranks, threads */
    CP_SCALE_INTEGER, /* linear, with whole ticks: a rank, an iteration */
    CP_SCALE_DATE,    /* seconds since 1970, labelled in UTC */
} CpScale;

/* An axis spans its data, and `min` to `max` too if they differ. A linear y axis starts at 0
 * unless `min` is above that. */
typedef struct {
    const char *label; /* "Bus bandwidth" */
    const char *unit;  /* "GB/s", or NULL */
    CpScale scale;
    double min, max;
} CpAxis;

typedef struct {
    double x, y;
    double low, high; /* the band around y; NAN for none */
} CpPoint;

static inline const CpPoint *cp_point_at(const GArray *points, guint index)
{
    return &g_array_index(points, CpPoint, index);
}

typedef enum { CP_LINE_SOLID, CP_LINE_DASHED, CP_LINE_DOTTED, CP_LINE_NONE } CpLine;

typedef enum {
    CP_MARKER_CIRCLE,
    CP_MARKER_TRIANGLE,
    CP_MARKER_CROSS,
    CP_MARKER_SQUARE,
    CP_MARKER_DIAMOND,
    CP_MARKER_COUNT,
} CpMarker;

typedef struct {
    const char *label;
    GArray *points;      /* of CpPoint, in order of x */
    CpFields *tags;      /* what the HTML page's filters select by, such as nodes = 2 */
    GPtrArray *commands; /* of owned texts: how the curve was measured */
    /* Set so that a chart's curves can be told apart; change them at will. */
    guint32 rgb;
    CpLine line;
    CpMarker marker;
} CpCurve;

/* A straight line across the value axis: a ceiling, a limit, a median. */
typedef struct {
    const char *label;
    double value;
} CpReference;

typedef struct {
    guint row, column;
    double value;
} CpHeatCell;

typedef enum { CP_CHART_LINES, CP_CHART_BARS, CP_CHART_HEAT } CpChartKind;

/* As many curves as a legend holds; split a chart that has more. */
enum { CP_CHART_MAX_CURVES = 32 };
/* A curve with more points than this is not worth a table. */
enum { CP_CHART_MAX_TABULATED = 200 };
/* As many bars as a page holds. */
enum { CP_CHART_MAX_BARS = 48 };

typedef struct {
    CpChartKind kind;
    const char *title, *note;
    CpAxis x, y;        /* for bars, x names the categories; y is always the value */
    GPtrArray *curves;  /* of CpCurve; for bars, the layers of the stack */
    GArray *references; /* of CpReference */
    GArray *x_ticks;    /* of CpReference; if empty, the scale picks them */
    CpFields *tags;     /* like a curve's, for the whole chart */
    gboolean label_peaks;
    gboolean tabulate; /* also give the figures as a table */

    GPtrArray *rows, *columns; /* names: bars have rows, heat maps both */
    const char *row_title;     /* of a heat map; x.label is that of its columns */
    GArray *cells;             /* of CpHeatCell */
    gboolean lower_is_better;  /* a heat map's worst cells are the darkest */

    GStringChunk *texts;
} CpChart;

void cp_chart_free(CpChart *chart);

/* A line under the title. */
void cp_chart_set_note(CpChart *chart, const char *format, ...) G_GNUC_PRINTF(2, 3);
void cp_chart_add_reference(CpChart *chart, const char *label, double value);
void cp_chart_add_x_tick(CpChart *chart, const char *label, double value);

/* Lines. A long curve is thinned for drawing, and keeps its spikes. */
CpChart *cp_chart_new_lines(const char *title, CpAxis x, CpAxis y);
CpCurve *cp_chart_add_curve(CpChart *chart, const char *label);

/* Add points in order of x. One that is not finite is left out. */
void cp_curve_add(CpCurve *curve, double x, double y);
void cp_curve_add_band(CpCurve *curve, double x, double y, double low, double high);

/* The point with the greatest y, or NULL. */
const CpPoint *cp_curve_peak(const CpCurve *curve);

/* Horizontal bars, top to bottom, of which the first CP_CHART_MAX_BARS are drawn; show more as a
 * curve with CP_LINE_NONE. Each layer of the stack is a curve:
 * cp_curve_add(layer, row, value). */
CpChart *cp_chart_new_bars(const char *title, const char *categories, CpAxis value);

/* A sparse matrix. Where cells coincide, or are too many to draw apart, the worst one shows. */
CpChart *cp_chart_new_heat(const char *title, const char *rows, const char *columns, CpAxis value);
void cp_chart_add_cell(CpChart *chart, guint row, guint column, double value);

/* Each returns the new index. */
guint cp_chart_add_row(CpChart *chart, const char *name);
guint cp_chart_add_column(CpChart *chart, const char *name);

/* Colours that colour-blind readers can tell apart; they repeat after CP_PALETTE_COLOURS. */
enum { CP_PALETTE_COLOURS = 7 };
guint32 cp_palette_rgb(guint index);
