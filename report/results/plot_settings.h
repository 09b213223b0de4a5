/* The `settings` of a plot configuration: axes, order, styles and metrics. */
#pragma once
#include "config/schema.h"
#include "report/results/plot_config.h"

extern const CpKey cp_plot_settings_keys[];

/* Checks what the schema cannot, and sets the style label and the sort order. */
gboolean cp_plot_settings_read(CpPlotConfig *config, GError **error);

/* The metric of a name in `performance_columns`; for NULL, the default one. */
gboolean cp_plot_settings_metric(const CpPlotConfig *config, const CpYaml *name, CpMetric *metric,
                                 GError **error);

/* For a chart against size that has its curves. */
void cp_plot_settings_set_axes(const CpPlotConfig *config, CpChart *chart, const char *benchmark,
                               gboolean is_bandwidth);

/* Sets the line and marker, if the settings have them for this value of a label. */
void cp_plot_settings_style(const CpPlotConfig *config, const char *label, const char *value,
                            CpCurve *curve);

/* Sets the colour, if the settings have one for the curve's name. */
void cp_plot_settings_colour(const CpPlotConfig *config, CpCurve *curve);
