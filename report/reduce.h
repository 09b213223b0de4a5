/* Cuts a chart's data down to what a page can show, without losing what is unusual in it. */
#pragma once
#include "report/ruler.h"

/* The curve's points, or for a long one the lowest and the highest of each narrow strip of `x`.
 * The caller unrefs the result. */
GArray *cp_reduce_curve(const CpCurve *curve, const CpRuler *x);

enum { CP_HEAT_MAX_SIDE = 160, CP_HEAT_SHADES = 48 };

/* A heat map in squares of `step` by `step` cells. */
typedef struct {
    guint rows, columns, step;
    const CpHeatCell **worst; /* of each square, row by row; NULL where nothing was measured */
} CpHeatGrid;

/* The caller frees `worst` with g_free. */
CpHeatGrid cp_reduce_heat(const CpChart *chart);

/* From 0 to CP_HEAT_SHADES - 1, in order of value. */
guint cp_heat_shade(const CpRuler *values, double value);
guint32 cp_heat_rgb(const CpChart *chart, guint shade);

/* The chart's note, and what had to be left out. The caller frees it. */
char *cp_reduce_note(const CpChart *chart);
