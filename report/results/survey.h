/* A report's runs, sorted by benchmark into like-for-like series. */
#pragma once
#include "analysis/series.h"
#include "report/results/report.h"

typedef struct {
    const char *name;
    GPtrArray *runs;   /* borrowed; without the baseline's */
    GPtrArray *series; /* borrowed from the survey, as are the next */
    /* The same, but many places of one measurement are two series: their median and the slowest. */
    GPtrArray *pooled;
    gboolean is_pairs; /* all pairs are one series; their figures are in the runs' rows */
} CpBenchmark;

typedef struct {
    const CpReportRequest *request;
    GPtrArray *benchmarks; /* of CpBenchmark, in order of appearance */
    GPtrArray *series;
    GPtrArray *varying; /* the names of the labels in which any series differ */
} CpSurvey;

/* `request` must outlive the result. */
CpSurvey *cp_survey_new(const CpReportRequest *request);
void cp_survey_free(CpSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpSurvey, cp_survey_free)

/* A filter: everything but where within a system a thing was measured. */
gboolean cp_survey_ignores_place(const char *name, gconstpointer unused);

/* Those of `series` (or tracks) that come from runs that passed. The caller unrefs the array. */
GPtrArray *cp_survey_passed(const GPtrArray *series);

/* The mark of a run that did not pass, such as "WRONG VALUES"; NULL if it did. */
const char *cp_survey_ending(const CpRun *run);
