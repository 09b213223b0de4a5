/* Which charts a report has: the built-in plot configuration, and the user's own on top of it. */
#pragma once
#include "config/yaml.h"
#include "report/results/metric.h"

/* A `chart` of the configuration. */
typedef struct {
    const char *id, *name, *description;
    const struct CpView *view; /* if it is one of report/results/views.h; then that is all */
    GArray *metrics;           /* of CpMetric */
    GArray *choices;           /* of CpChoice */
} CpRecipe;

typedef struct {
    CpYaml *own, *built_in; /* `own` is NULL without a file */
    const char *title;      /* of the chosen report; may be NULL */
    GPtrArray *recipes;     /* of CpRecipe */
    GPtrArray *profiles;    /* of CpYaml: those of the chosen report */
    const char *style_label;
    GPtrArray *sort_order;
} CpPlotConfig;

/* `own` is the user's file and `report` the id of a report in it or a built-in one; both may be
 * NULL. The caller frees the result. On failure: NULL, with `error` set. */
CpPlotConfig *cp_plot_config_new(const CpYaml *own, const char *report, GError **error);
void cp_plot_config_free(CpPlotConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpPlotConfig, cp_plot_config_free)

/* The borrowed recipes for a benchmark, in order. The caller unrefs the array. */
GPtrArray *cp_plot_config_recipes(const CpPlotConfig *config, const char *benchmark);

/* Whether a name in the configuration, such as all_reduce_perf_mpi, means the benchmark. */
gboolean cp_plot_config_means(const char *written, const char *benchmark);
