/* A whole chart: title, note, plot and legend. */
#pragma once
#include "report/chart.h"
#include "report/draw/canvas.h"

double cp_figure_height(CpCanvas *canvas, const CpChart *chart, double width);

/* A plot of lines fills whatever height `box` leaves it. `number` is 0 for none. */
void cp_figure_draw(CpCanvas *canvas, const CpChart *chart, guint number, CpBox box);
