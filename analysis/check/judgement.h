/* One series held against one bound. */
#pragma once
#include "analysis/check/expectation.h"

typedef enum { CP_CHECK_UNTESTED, CP_CHECK_PASS, CP_CHECK_FAIL } CpCheckVerdict;

typedef struct {
    const CpSeries *series;
    CpPart part;
    CpCheckVerdict verdict;
    gboolean proves;   /* a pass counts for the hosts */
    gboolean suspect;  /* untested, but so slow that no other result may pass its hosts */
    const char *basis; /* where the bound comes from */
    const char *unit;
    const char *remark, *hint; /* may be NULL; an untested verdict has a remark */
    gint64 size_bytes;
    double measured; /* that of the worst run; NAN if there is none */
    double expected, limit;
    gboolean lower_is_better;
} CpJudgement;

/* `expectation` must have a figure. */
CpJudgement cp_judge_by_expectation(const CpSeries *series, const CpExpectation *expectation);

/* Appends a CpJudgement for each of the limit's bounds. */
void cp_judge_by_limit(const CpSeries *series, const CpLimit *limit, GArray *judgements);

/* Whether the series comes within a factor of two of the end at which the limit is hardest to
 * meet: the largest size for a time, the smallest for a bandwidth. */
gboolean cp_limit_is_reached(const CpLimit *limit, const CpSeries *series);

static inline gboolean cp_limit_has_bound(const CpLimit *limit)
{
    return limit->min_busbw_gb_s || limit->min_algbw_gb_s || limit->max_time_us;
}

/* Measured over expected, or the reverse for a time: below 1 is worse than expected. */
double cp_judgement_ratio(const CpJudgement *judgement);
