/* A chart, fitted and reduced, as the JSON that chart.js draws. */
#pragma once
#include "report/output.h"

/* The caller frees the result. */
char *cp_chart_json(const CpChart *chart, const CpOutputOptions *options);
