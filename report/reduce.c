#include "config.h"
#include "report/reduce.h"

enum { STRIPS = 400, MAX_POINTS = 2 * STRIPS };

static int strip_of(const CpRuler *x, const CpPoint *point)
{
    return (int)(cp_ruler_position(x, point->x) * STRIPS);
}

GArray *cp_reduce_curve(const CpCurve *curve, const CpRuler *x)
{
    if (curve->points->len <= MAX_POINTS)
        return g_array_ref(curve->points);

    GArray *kept = g_array_new(FALSE, FALSE, sizeof(CpPoint));
    const CpPoint *point = cp_point_at(curve->points, 0), *end = point + curve->points->len;
    while (point < end) {
        const CpPoint *lowest = point, *highest = point;
        for (int strip = strip_of(x, point); point < end && strip_of(x, point) == strip; point++) {
            lowest = point->y < lowest->y ? point : lowest;
            highest = point->y > highest->y ? point : highest;
        }
        g_array_append_vals(kept, MIN(lowest, highest), 1);
        if (lowest != highest)
            g_array_append_vals(kept, MAX(lowest, highest), 1);
    }
    return kept;
}

static guint divide_up(guint count, guint step)
{
    return (count + step - 1) / step;
}

static guint heat_step(const CpChart *chart)
{
    return MAX(1, divide_up(MAX(chart->rows->len, chart->columns->len), CP_HEAT_MAX_SIDE));
}

CpHeatGrid cp_reduce_heat(const CpChart *chart)
{
    CpHeatGrid grid = {.step = heat_step(chart)};
    grid.rows = MAX(1, divide_up(chart->rows->len, grid.step));
    grid.columns = MAX(1, divide_up(chart->columns->len, grid.step));
    grid.worst = g_new0(const CpHeatCell *, (gsize)grid.rows *grid.columns);
    for (guint i = 0; i < chart->cells->len; i++) {
        const CpHeatCell *cell = &g_array_index(chart->cells, CpHeatCell, i);
        g_assert(cell->row < chart->rows->len && cell->column < chart->columns->len);
        const CpHeatCell **worst =
            &grid.worst[cell->row / grid.step * grid.columns + cell->column / grid.step];
        if (!*worst || (cell->value > (*worst)->value) == !!chart->lower_is_better)
            *worst = cell;
    }
    return grid;
}

guint cp_heat_shade(const CpRuler *values, double value)
{
    return (guint)lround(cp_ruler_position(values, value) * (CP_HEAT_SHADES - 1));
}

/* Lightness rises steadily along this ramp, so it reads the same without colour vision. */
guint32 cp_heat_rgb(const CpChart *chart, guint shade)
{
    static const guint32 stops[] = {0x2b0a3d, 0x8c1d52, 0xd9532c, 0xf2b45a, 0xcfe8d5};
    guint last = G_N_ELEMENTS(stops) - 1;
    double goodness = (double)shade / (CP_HEAT_SHADES - 1);
    double place = (chart->lower_is_better ? 1 - goodness : goodness) * last;
    guint stop = MIN((guint)place, last - 1);
    guint32 rgb = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double from = stops[stop] >> shift & 0xff, to = stops[stop + 1] >> shift & 0xff;
        rgb |= (guint32)lround(from + (to - from) * (place - stop)) << shift;
    }
    return rgb;
}

static gboolean has_long_curve(const CpChart *chart)
{
    for (guint i = 0; i < chart->curves->len; i++)
        if (((const CpCurve *)chart->curves->pdata[i])->points->len > MAX_POINTS)
            return TRUE;
    return FALSE;
}

char *cp_reduce_note(const CpChart *chart)
{
    GString *note = g_string_new(chart->note);
    guint step = heat_step(chart);
    if (chart->kind == CP_CHART_HEAT && step > 1)
        g_string_append_printf(note, " Each square is the worst of %u × %u cells.", step, step);
    if (chart->kind == CP_CHART_BARS && chart->rows->len > CP_CHART_MAX_BARS)
        g_string_append_printf(note, " The first %d of %u bars.", CP_CHART_MAX_BARS,
                               chart->rows->len);
    if (chart->kind == CP_CHART_LINES && has_long_curve(chart))
        g_string_append(note, " Where points crowd, the lowest and highest are drawn.");
    return g_strchug(g_string_free(note, FALSE));
}
