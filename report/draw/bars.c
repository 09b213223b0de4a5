#include "config.h"
#include "report/draw/plot.h"

enum { PITCH = 16, THICKNESS = 11, MARGIN = 6 };

static guint bar_count(const CpChart *chart)
{
    return MIN(chart->rows->len, CP_CHART_MAX_BARS);
}

static double height(CpCanvas *canvas G_GNUC_UNUSED, const CpChart *chart,
                     double width G_GNUC_UNUSED)
{
    return MARGIN + bar_count(chart) * PITCH + CP_PLOT_AXIS_HEIGHT;
}

static void draw(CpCanvas *canvas, const CpChart *chart, CpBox box)
{
    CpRuler values;
    cp_ruler_fit_y(&values, chart);
    double name_width = cp_plot_widest_name(canvas, chart->rows, (box.right - box.left) * 0.55);
    CpBox area = {box.left + name_width + 8, box.top + MARGIN, box.right - 44,
                  box.bottom - CP_PLOT_AXIS_HEIGHT};
    cp_plot_bottom_axis(canvas, &chart->y, &values, area);

    double totals[CP_CHART_MAX_BARS] = {0};
    for (guint c = 0; c < chart->curves->len; c++) {
        const CpCurve *layer = chart->curves->pdata[c];
        for (guint i = 0; i < layer->points->len; i++) {
            const CpPoint *point = cp_point_at(layer->points, i);
            if (point->x < 0 || point->x >= bar_count(chart))
                continue;
            guint row = (guint)point->x;
            double top = area.top + row * PITCH + (PITCH - THICKNESS) / 2.0;
            double start = cp_plot_x(&values, area, totals[row]);
            totals[row] += point->y;
            cp_canvas_fill(
                canvas, (CpBox){start, top, cp_plot_x(&values, area, totals[row]), top + THICKNESS},
                layer->rgb);
        }
    }
    for (guint row = 0; row < bar_count(chart); row++) {
        double y = area.top + (row + 0.5) * PITCH;
        g_autofree char *name =
            cp_text_shorten(canvas, CP_FONT_ASIDE, chart->rows->pdata[row], name_width);
        cp_text_queue(canvas, CP_FONT_ASIDE, area.left - 6, y, CP_ALIGN_RIGHT, name);
        cp_text_queue(canvas, CP_FONT_ASIDE, cp_plot_x(&values, area, fmax(totals[row], 0)) + 4, y,
                      CP_ALIGN_LEFT, cp_value_format(chart->y.scale, totals[row]).text);
    }
    cp_text_flush(canvas, CP_FONT_ASIDE);
    for (guint i = 0; i < chart->references->len; i++) {
        double x = cp_plot_x(&values, area, g_array_index(chart->references, CpReference, i).value);
        cp_plot_reference(canvas, (CpBox){x, area.top, x, area.bottom});
    }
}

const CpPainter cp_bars_painter = {height, draw};
