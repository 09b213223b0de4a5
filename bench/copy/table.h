/* The copy benchmarks' tables for people. */
#pragma once
#include "bench/copy/route.h"

typedef struct {
    char text[24];
} CpCell;

/* A figure with about four digits, or "-" for NAN. Use it within one expression. */
CpCell cp_table_figure(double value);

/* Half the width of the row's 95% interval, in percent. */
CpCell cp_table_spread(const CpMeasurement *row);

/* A line for each size, with its methods side by side. `rows` is in that order. */
void cp_table_print_sweep(const CpCopyRun *run, const CpRoute *route, const CpMeasurement *rows,
                          size_t count);

/* The one-way bandwidths in `count` by `count` cells, by source and then destination. A cell that
 * was not measured has no time. */
void cp_table_print_matrix(const CpCopyRun *run, const CpMeasurement *cells,
                           const char *const *labels, int count);
