#include "config.h"
#include "report/draw/plot.h"

double cp_plot_widest_tick(CpCanvas *canvas, const CpRuler *ruler)
{
    double widest = 0;
    for (guint i = 0; i < ruler->tick_count; i++)
        widest = fmax(widest, cp_text_width(canvas, CP_FONT_ASIDE, ruler->ticks[i].label));
    return widest;
}

double cp_plot_widest_name(CpCanvas *canvas, const GPtrArray *names, double limit)
{
    double widest = 0;
    for (guint i = 0; i < names->len; i++)
        widest = fmax(widest, cp_text_width(canvas, CP_FONT_ASIDE, names->pdata[i]));
    return fmin(widest, limit);
}

static gboolean stride_fits(CpCanvas *canvas, const CpRuler *ruler, double length,
                            gboolean is_vertical, int stride)
{
    double free_from = -INFINITY;
    for (guint i = 0; i < ruler->tick_count; i++) {
        const CpTick *tick = &ruler->ticks[i];
        if (tick->number % stride != 0)
            continue;
        double size = is_vertical ? 10 : cp_text_width(canvas, CP_FONT_ASIDE, tick->label);
        double middle = length * cp_ruler_position(ruler, tick->value);
        if (middle - size / 2 < free_from)
            return FALSE;
        free_from = middle + size / 2 + 3;
    }
    return TRUE;
}

int cp_plot_tick_stride(CpCanvas *canvas, const CpRuler *ruler, double length, gboolean is_vertical)
{
    static const int strides[] = {1, 2, 5, 10, 20};
    for (gsize i = 0; i < G_N_ELEMENTS(strides); i++)
        if (stride_fits(canvas, ruler, length, is_vertical, strides[i]))
            return strides[i];
    return CP_RULER_MAX_TICKS;
}

double cp_plot_slant_height(CpCanvas *canvas, const CpRuler *ruler, double length)
{
    gboolean is_slanted = ruler->labels_all && !stride_fits(canvas, ruler, length, FALSE, 1);
    return is_slanted ? fmax(1, cp_plot_widest_tick(canvas, ruler) * sin(G_PI / 3) - 6) : 0;
}

void cp_plot_bottom_axis(CpCanvas *canvas, const CpAxis *axis, const CpRuler *ruler, CpBox area)
{
    double slant = cp_plot_slant_height(canvas, ruler, area.right - area.left);
    int stride = cp_plot_tick_stride(canvas, ruler, area.right - area.left, slant > 0);
    for (guint i = 0; i < ruler->tick_count; i++) {
        const CpTick *tick = &ruler->ticks[i];
        double x = cp_plot_x(ruler, area, tick->value);
        if (tick->number % stride != 0)
            continue;
        cp_canvas_rule(canvas, (CpBox){x, area.top, x, area.bottom + 3}, CP_RULE, 0.6);
        if (slant > 0)
            cp_text_draw_slanted(canvas, CP_FONT_ASIDE, x + 1, area.bottom + 6, tick->label);
        else
            cp_text_queue(canvas, CP_FONT_ASIDE, x, area.bottom + 11, CP_ALIGN_CENTRE, tick->label);
    }
    cp_text_flush(canvas, CP_FONT_ASIDE);
    cp_canvas_rule(canvas, (CpBox){area.left, area.bottom, area.right, area.bottom}, CP_EDGE, 0.8);
    g_autofree char *title = cp_axis_title(axis);
    cp_text_draw(canvas, CP_FONT_SMALL, (area.left + area.right) / 2, area.bottom + slant + 26,
                 CP_ALIGN_CENTRE, title);
}

void cp_plot_reference(CpCanvas *canvas, CpBox ends)
{
    cairo_set_dash(canvas->cr, (const double[]){7, 3}, 2, 0);
    cp_canvas_rule(canvas, ends, CP_INK, 0.9);
    cairo_set_dash(canvas->cr, NULL, 0, 0);
}
