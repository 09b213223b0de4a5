/* The kinds of chart that are drawn of one benchmark. Each adds nothing if it does not apply. */
#pragma once
#include "report/results/survey.h"

typedef void CpViewMaker(CpSection *section, const CpSurvey *survey, const CpBenchmark *benchmark);

CpViewMaker cp_view_sweeps;  /* bandwidth and latency against size */
CpViewMaker cp_view_pairs;   /* heat maps of senders and receivers */
CpViewMaker cp_view_scaling; /* against the number of ranks */
CpViewMaker cp_view_soak;    /* against the time within a run */
CpViewMaker cp_view_history; /* against the date */

typedef struct CpView {
    const char *id; /* in a profile's chart_types */
    CpViewMaker *add_charts;
} CpView;

extern const CpView cp_views[]; /* ends with a NULL id */

/* A chart of the plot configuration. */
void cp_view_recipe(CpSection *section, const CpSurvey *survey, const CpBenchmark *benchmark,
                    const CpRecipe *recipe);
