/* Colours, lines and markers that show how the curves of a chart are related. */
#pragma once
#include "report/results/naming.h"
#include "report/results/plot_config.h"

/* `tracks` are those of the chart's curves, in order. */
void cp_styles_apply(const CpPlotConfig *config, CpChart *chart, const GPtrArray *tracks,
                     const CpNaming *naming);
