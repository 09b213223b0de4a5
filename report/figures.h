#pragma once
#include "analysis/table.h"
#include "report/chart.h"

/* The figures of up to `count` of a chart's curves, from `first`: a row for each x. */
CpTable *cp_chart_figures(const CpChart *chart, const char *title, guint first, guint count);
