/* An axis fitted to its data: where it starts and ends, and its ticks. */
#pragma once
#include "report/chart.h"

typedef struct {
    double value;
    int number; /* to label fewer ticks, keep those whose number is a multiple of a stride */
    char label[24];
} CpTick;

enum { CP_RULER_MAX_TICKS = 72 };

typedef struct {
    CpScale scale;
    double min, max;
    CpTick ticks[CP_RULER_MAX_TICKS];
    guint tick_count;
    gboolean labels_all; /* the chart gave the ticks: slant their labels rather than drop some */
} CpRuler;

void cp_ruler_fit_x(CpRuler *ruler, const CpChart *chart);
void cp_ruler_fit_y(CpRuler *ruler, const CpChart *chart);

/* From 0 at `min` to 1 at `max`; a value beyond them is at the end. */
double cp_ruler_position(const CpRuler *ruler, double value);

typedef struct {
    char text[32];
} CpValueText;

/* A value on such a scale, for people: "362.4", "16MB", "2027-01-02 18:00". */
CpValueText cp_value_format(CpScale scale, double value);

/* "Bus bandwidth (GB/s)"; without the unit where the ticks have their own. The caller frees it. */
char *cp_axis_title(const CpAxis *axis);
