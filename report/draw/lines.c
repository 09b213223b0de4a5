#include "config.h"
#include "report/draw/plot.h"

#include "report/reduce.h"

enum { PLOT_HEIGHT = 300, MAX_MARKED_POINTS = 70, MAX_LABELLED_PEAKS = 10, MAX_LABELS = 16 };

enum { CROWD = 2 * CP_PALETTE_COLOURS, TURNS = 4 };

typedef struct {
    CpCanvas *canvas;
    CpRuler x, y;
    CpBox area;
    CpBox labels[MAX_LABELS];
    guint label_count;
} Plot;

typedef struct {
    guint corners;
    double xy[12][2];
} Shape;

static void trace_marker(cairo_t *cr, CpMarker marker, double x, double y)
{
    /* A circle this small is an octagon to the eye, and takes a third of the digits in a PDF. */
    static const Shape shapes[CP_MARKER_COUNT] = {
        [CP_MARKER_CIRCLE] = {8,
                              {{2.25, 1},
                               {1, 2.25},
                               {-1, 2.25},
                               {-2.25, 1},
                               {-2.25, -1},
                               {-1, -2.25},
                               {1, -2.25},
                               {2.25, -1}}},
        [CP_MARKER_TRIANGLE] = {3, {{0, -3.25}, {3, 2}, {-3, 2}}},
        [CP_MARKER_CROSS] = {12,
                             {{0, -1},
                              {2, -3},
                              {3, -2},
                              {1, 0},
                              {3, 2},
                              {2, 3},
                              {0, 1},
                              {-2, 3},
                              {-3, 2},
                              {-1, 0},
                              {-3, -2},
                              {-2, -3}}},
        [CP_MARKER_SQUARE] = {4, {{-2.1, -2.1}, {2.1, -2.1}, {2.1, 2.1}, {-2.1, 2.1}}},
        [CP_MARKER_DIAMOND] = {4, {{0, -3}, {3, 0}, {0, 3}, {-3, 0}}},
    };
    const Shape *shape = &shapes[marker];
    cairo_new_sub_path(cr);
    for (guint i = 0; i < shape->corners; i++)
        cairo_line_to(cr, x + shape->xy[i][0], y + shape->xy[i][1]);
    cairo_close_path(cr);
}

static void stroke_curve(CpCanvas *canvas, const CpCurve *curve)
{
    static const double dashes[][2] = {[CP_LINE_DASHED] = {5, 2.5}, [CP_LINE_DOTTED] = {1.3, 2.2}};
    cairo_set_dash(canvas->cr, dashes[curve->line], curve->line == CP_LINE_SOLID ? 0 : 2, 0);
    cairo_set_line_width(canvas->cr, 1.3);
    cairo_stroke(canvas->cr);
    cairo_set_dash(canvas->cr, NULL, 0, 0);
}

void cp_plot_swatch(CpCanvas *canvas, const CpCurve *curve, CpBox box)
{
    double y = (box.top + box.bottom) / 2;
    cp_canvas_colour(canvas, curve->rgb, 1);
    if (curve->line != CP_LINE_NONE) {
        cairo_move_to(canvas->cr, box.left, y);
        cairo_line_to(canvas->cr, box.right, y);
        stroke_curve(canvas, curve);
    }
    trace_marker(canvas->cr, curve->marker, (box.left + box.right) / 2, y);
    cairo_fill(canvas->cr);
}

static void line_to(const Plot *plot, double x, double y)
{
    cairo_line_to(plot->canvas->cr, cp_plot_x(&plot->x, plot->area, x),
                  cp_plot_y(&plot->y, plot->area, y));
}

static gboolean is_joined(const CpCurve *curve)
{
    return curve->line != CP_LINE_NONE && curve->points->len > 1;
}

static void draw_whiskers(const Plot *plot, const CpCurve *curve, const GArray *points)
{
    for (guint i = 0; i < points->len; i++) {
        const CpPoint *point = cp_point_at(points, i);
        if (isnan(point->low))
            continue;
        cairo_new_sub_path(plot->canvas->cr);
        line_to(plot, point->x, point->low);
        line_to(plot, point->x, point->high);
    }
    cp_canvas_colour(plot->canvas, curve->rgb, 0.5);
    cairo_set_line_width(plot->canvas->cr, 1);
    cairo_stroke(plot->canvas->cr);
}

static void draw_band(const Plot *plot, const CpCurve *curve, const GArray *points)
{
    gboolean is_banded = FALSE;
    for (guint i = 0; i < points->len; i++)
        is_banded |= !isnan(cp_point_at(points, i)->low);
    if (!is_banded)
        return;
    if (!is_joined(curve)) {
        draw_whiskers(plot, curve, points);
        return;
    }
    for (guint i = 0; i < points->len; i++) {
        const CpPoint *point = cp_point_at(points, i);
        line_to(plot, point->x, isnan(point->low) ? point->y : point->low);
    }
    for (guint i = points->len; i-- > 0;) {
        const CpPoint *point = cp_point_at(points, i);
        line_to(plot, point->x, isnan(point->high) ? point->y : point->high);
    }
    cp_canvas_colour(plot->canvas, curve->rgb, 0.16);
    cairo_fill(plot->canvas->cr);
}

static void draw_curve(const Plot *plot, const CpChart *chart, guint index, const GArray *points)
{
    const CpCurve *curve = chart->curves->pdata[index];
    cp_canvas_colour(plot->canvas, curve->rgb, 1);
    if (is_joined(curve)) {
        for (guint i = 0; i < points->len; i++)
            line_to(plot, cp_point_at(points, i)->x, cp_point_at(points, i)->y);
        stroke_curve(plot->canvas, curve);
    }
    if (is_joined(curve) && points->len > MAX_MARKED_POINTS)
        return;
    /* In a crowd, curves take turns to show their markers. */
    guint step =
        chart->curves->len > CROWD && is_joined(curve) && points->len > 2 * TURNS ? TURNS : 1;
    for (guint i = index % step; i < points->len; i += step)
        trace_marker(plot->canvas->cr, curve->marker,
                     cp_plot_x(&plot->x, plot->area, cp_point_at(points, i)->x),
                     cp_plot_y(&plot->y, plot->area, cp_point_at(points, i)->y));
    cairo_fill(plot->canvas->cr);
}

static void draw_left_axis(const Plot *plot, const CpAxis *axis, double left)
{
    CpBox area = plot->area;
    int stride = cp_plot_tick_stride(plot->canvas, &plot->y, area.bottom - area.top, TRUE);
    for (guint i = 0; i < plot->y.tick_count; i++) {
        const CpTick *tick = &plot->y.ticks[i];
        double y = cp_plot_y(&plot->y, area, tick->value);
        if (tick->number % stride != 0)
            continue;
        cp_canvas_rule(plot->canvas, (CpBox){area.left, y, area.right, y}, CP_RULE, 0.6);
        cp_text_queue(plot->canvas, CP_FONT_ASIDE, area.left - 6, y, CP_ALIGN_RIGHT, tick->label);
    }
    cp_text_flush(plot->canvas, CP_FONT_ASIDE);
    g_autofree char *title = cp_axis_title(axis);
    cp_text_draw_upright(plot->canvas, CP_FONT_SMALL, left + 5, (area.top + area.bottom) / 2,
                         CP_ALIGN_CENTRE, title);
}

static gboolean boxes_meet(CpBox a, CpBox b)
{
    return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/* Whether the box around any piece of any curve, or a reference line, meets `box`. */
static gboolean covers_data(const Plot *plot, const CpChart *chart, CpBox box)
{
    for (guint c = 0; c < chart->curves->len; c++) {
        const GArray *points = ((const CpCurve *)chart->curves->pdata[c])->points;
        double last_x = NAN, last_y = NAN;
        for (guint i = 0; i < points->len; i++) {
            double x = cp_plot_x(&plot->x, plot->area, cp_point_at(points, i)->x);
            double y = cp_plot_y(&plot->y, plot->area, cp_point_at(points, i)->y);
            if (boxes_meet(box, (CpBox){fmin(x, last_x), fmin(y, last_y) - 2, fmax(x, last_x),
                                        fmax(y, last_y) + 2}))
                return TRUE;
            last_x = x;
            last_y = y;
        }
    }
    for (guint i = 0; i < chart->references->len; i++) {
        double value = g_array_index(chart->references, CpReference, i).value;
        double y = cp_plot_y(&plot->y, plot->area, value);
        if (y > box.top && y < box.bottom)
            return TRUE;
    }
    return FALSE;
}

/* Draws `text` with its middle at `x` and `y`, if that covers no data and no other label. */
static gboolean try_label(Plot *plot, const CpChart *chart, CpFont font, double x, double y,
                          const char *text)
{
    double half = cp_text_width(plot->canvas, font, text) / 2 + 2;
    x = CLAMP(x, plot->area.left + half + 2, plot->area.right + 10 - half);
    CpBox box = {x - half, y - 5, x + half, y + 5};
    if (plot->label_count == MAX_LABELS || box.top < plot->area.top - 10 ||
        box.bottom > plot->area.bottom || covers_data(plot, chart, box))
        return FALSE;
    for (guint i = 0; i < plot->label_count; i++)
        if (boxes_meet(box, plot->labels[i]))
            return FALSE;
    plot->labels[plot->label_count++] = box;
    cp_text_draw(plot->canvas, font, x, y, CP_ALIGN_CENTRE, text);
    return TRUE;
}

static double peak_of(gconstpointer element)
{
    const CpPoint *peak = cp_curve_peak(*(const CpCurve *const *)element);
    return peak ? peak->y : -INFINITY;
}

static int compare_peaks(gconstpointer a, gconstpointer b)
{
    return (peak_of(a) < peak_of(b)) - (peak_of(a) > peak_of(b));
}

/* The legend gives every reference and peak; here go those that have room. */
static void draw_labels(Plot *plot, const CpChart *chart)
{
    for (guint i = 0; i < chart->references->len; i++) {
        const CpReference *reference = &g_array_index(chart->references, CpReference, i);
        double y = cp_plot_y(&plot->y, plot->area, reference->value);
        if (!try_label(plot, chart, CP_FONT_ASIDE, 0, y - 7, reference->label))
            try_label(plot, chart, CP_FONT_ASIDE, 0, y + 7, reference->label);
    }
    gboolean with_peaks = chart->label_peaks && chart->curves->len <= MAX_LABELLED_PEAKS;
    if (!with_peaks)
        return;
    /* The highest first, since a label above a bundle of curves is read as its top. */
    g_autoptr(GPtrArray) curves = g_ptr_array_new();
    g_ptr_array_extend(curves, chart->curves, NULL, NULL);
    g_ptr_array_sort(curves, compare_peaks);
    for (guint c = 0; c < curves->len; c++) {
        const CpCurve *curve = curves->pdata[c];
        const CpPoint *peak = cp_curve_peak(curve);
        if (peak)
            try_label(plot, chart, (CpFont){8.5, curve->rgb, TRUE},
                      cp_plot_x(&plot->x, plot->area, peak->x),
                      cp_plot_y(&plot->y, plot->area, peak->y) - 9,
                      cp_value_format(chart->y.scale, peak->y).text);
    }
}

static void draw(CpCanvas *canvas, const CpChart *chart, CpBox box)
{
    Plot plot = {.canvas = canvas};
    cp_ruler_fit_x(&plot.x, chart);
    cp_ruler_fit_y(&plot.y, chart);
    plot.area =
        (CpBox){box.left + fmax(46, 22 + cp_plot_widest_tick(canvas, &plot.y)), box.top + 10,
                box.right - fmax(10, cp_plot_widest_tick(canvas, &plot.x) / 2),
                box.bottom - CP_PLOT_AXIS_HEIGHT};
    plot.area.bottom -= cp_plot_slant_height(canvas, &plot.x, plot.area.right - plot.area.left);
    draw_left_axis(&plot, &chart->y, box.left);
    cp_plot_bottom_axis(canvas, &chart->x, &plot.x, plot.area);

    g_autoptr(GPtrArray) reduced = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < chart->curves->len; i++) {
        g_ptr_array_add(reduced, cp_reduce_curve(chart->curves->pdata[i], &plot.x));
        draw_band(&plot, chart->curves->pdata[i], reduced->pdata[i]);
    }
    for (guint i = 0; i < chart->references->len; i++) {
        double value = g_array_index(chart->references, CpReference, i).value;
        double y = cp_plot_y(&plot.y, plot.area, value);
        cp_plot_reference(canvas, (CpBox){plot.area.left, y, plot.area.right, y});
    }
    for (guint i = 0; i < chart->curves->len; i++)
        draw_curve(&plot, chart, i, reduced->pdata[i]);
    draw_labels(&plot, chart);
}

static double height(CpCanvas *canvas G_GNUC_UNUSED, const CpChart *chart G_GNUC_UNUSED,
                     double width G_GNUC_UNUSED)
{
    return PLOT_HEIGHT;
}

const CpPainter cp_lines_painter = {height, draw};
