/* What the painters of the three kinds of chart share. */
#pragma once
#include "report/draw/canvas.h"
#include "report/ruler.h"

typedef struct {
    double (*height)(CpCanvas *canvas, const CpChart *chart, double width);
    void (*draw)(CpCanvas *canvas, const CpChart *chart, CpBox box);
} CpPainter;

extern const CpPainter cp_lines_painter, cp_bars_painter, cp_heat_painter;

/* What the ticks and title of a bottom axis take. */
#define CP_PLOT_AXIS_HEIGHT 36.0

static inline double cp_plot_x(const CpRuler *ruler, CpBox area, double value)
{
    return area.left + (area.right - area.left) * cp_ruler_position(ruler, value);
}

static inline double cp_plot_y(const CpRuler *ruler, CpBox area, double value)
{
    return area.bottom - (area.bottom - area.top) * cp_ruler_position(ruler, value);
}

double cp_plot_widest_tick(CpCanvas *canvas, const CpRuler *ruler);
double cp_plot_widest_name(CpCanvas *canvas, const GPtrArray *names, double limit);

/* The least stride (see CpTick) at which the labels along `length` stay apart. */
int cp_plot_tick_stride(CpCanvas *canvas, const CpRuler *ruler, double length,
                        gboolean is_vertical);

/* What slanted labels add to the height of a bottom axis; 0 if they lie flat. */
double cp_plot_slant_height(CpCanvas *canvas, const CpRuler *ruler, double length);

void cp_plot_bottom_axis(CpCanvas *canvas, const CpAxis *axis, const CpRuler *ruler, CpBox area);
void cp_plot_reference(CpCanvas *canvas, CpBox ends);

/* A piece of the curve's line with its marker, for a legend. */
void cp_plot_swatch(CpCanvas *canvas, const CpCurve *curve, CpBox box);
