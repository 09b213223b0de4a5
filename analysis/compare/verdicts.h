/* The verdicts on the pairs of a comparison, as a table, as findings and as JSON. */
#pragma once
#include "analysis/change.h"
#include "analysis/compare/match.h"
#include "analysis/outcome.h"

typedef struct {
    CpOutcome *outcome;
    CpTable *table; /* the caller hands it to the outcome */
    json_t *list;   /* of every test's sizes, if the caller sets it to an array */
    guint sizes[CP_VERDICT_COUNT];
    guint look_slower; /* of those with too little data */
    guint launches_needed;
    gboolean may_be_drift; /* a slowdown comes from sides that did not take turns */
    double worst_doubt;    /* the greatest shift among the sizes with too little data */
} CpVerdicts;

CpVerdicts cp_verdicts_start(CpOutcome *outcome);
void cp_verdicts_add(CpVerdicts *verdicts, const CpPair *pair, const CpChange *times);

/* Reports where the mean has drawn away from the median. */
void cp_verdicts_add_stalls(CpVerdicts *verdicts, const CpPair *pair, const CpChange *stalls);
