#include "config.h"
#include "analysis/check/judgement.h"

#include <math.h>

#include "core/stats.h"

/* A size too small to reach the limit still reaches this share of it on healthy hardware. */
#define UNSETTLED_SHARE (2.0 / 3)

/* One this many times too small still reaches this share. */
enum { SHORT_SWEEP = 16 };
#define SHORT_SWEEP_SHARE 0.1

/* The worst of the runs' medians, so that good launches cannot hide a bad one. */
static double worst_run(const CpSeriesPoint *point, gsize figure_offset, gboolean lower_is_better)
{
    g_autofree double *values = g_new(double, point->count);
    double worst = NAN;
    gsize count = 0;
    for (guint i = 0; i < point->count; i++) {
        const CpSample *sample = &point->samples[i];
        double value = G_STRUCT_MEMBER(double, sample, figure_offset);
        if (!sample->skipped && isfinite(value))
            values[count++] = value;
        if (i + 1 < point->count && sample[1].run == sample->run)
            continue;
        double median = cp_stats_median(values, count);
        worst = lower_is_better ? fmax(worst, median) : fmin(worst, median);
        count = 0;
    }
    return worst;
}

/* The largest or smallest size with the figure, or NULL. Size 0 moves no data, and is no proof. */
static const CpSeriesPoint *end_point(const CpSeries *series, gsize figure_offset, gboolean largest)
{
    for (guint i = 0; i < series->points->len; i++) {
        const CpSeriesPoint *point =
            cp_series_point(series, largest ? series->points->len - 1 - i : i);
        if ((point->size_bytes != 0 || series->points->len == 1) &&
            !isnan(worst_run(point, figure_offset, FALSE)))
            return point;
    }
    return NULL;
}

/* The largest size, unless a smaller one that should be near the limit too is far below it. */
static const CpSeriesPoint *telling_point(const CpSeries *series, gsize figure_offset,
                                          const CpExpectation *expectation)
{
    for (guint i = series->points->len; i-- > 0;) {
        const CpSeriesPoint *point = cp_series_point(series, i);
        if (point->size_bytes >= expectation->settled_size &&
            worst_run(point, figure_offset, FALSE) < UNSETTLED_SHARE * expectation->limit_gb_s)
            return point;
    }
    return end_point(series, figure_offset, TRUE);
}

static gboolean looks_slow(const CpJudgement *judgement, const CpExpectation *expectation)
{
    if (judgement->size_bytes >= expectation->min_size)
        return judgement->measured < judgement->limit;
    return judgement->size_bytes >= expectation->settled_size / SHORT_SWEEP &&
           judgement->measured < SHORT_SWEEP_SHARE * judgement->limit;
}

/* Why the figure neither passes nor fails, or NULL. */
static const char *find_doubt(const CpJudgement *judgement, const CpExpectation *expectation)
{
    if (isnan(judgement->measured))
        return "too little data: no bandwidth was measured";
    if (judgement->size_bytes < expectation->min_size)
        return "too little data: the sizes end under 1 GiB";
    if (judgement->measured < judgement->limit)
        return judgement->size_bytes < expectation->settled_size &&
                       judgement->measured >= UNSETTLED_SHARE * judgement->limit
                   ? "too little data: under the limit, but larger sizes may reach it"
                   : NULL;
    if (judgement->measured > expectation->ceiling_gb_s)
        return "more than the described hardware can carry; the data took another path";
    return judgement->series->checked ? NULL : "its values were not checked";
}

CpJudgement cp_judge_by_expectation(const CpSeries *series, const CpExpectation *expectation)
{
    const gsize figure = offsetof(CpSample, busbw_gb_s);
    const CpSeriesPoint *point = telling_point(series, figure, expectation);
    CpJudgement judgement = {
        .series = series,
        .part = expectation->part,
        .proves = expectation->proves,
        .basis = expectation->basis,
        .unit = "GB/s",
        .hint = expectation->hint,
        .size_bytes = point ? point->size_bytes : CP_NO_INTEGER,
        .measured = point ? worst_run(point, figure, FALSE) : NAN,
        .expected = expectation->busbw_gb_s,
        .limit = expectation->limit_gb_s,
    };
    judgement.remark = find_doubt(&judgement, expectation);
    judgement.suspect = judgement.remark && looks_slow(&judgement, expectation);
    if (!judgement.remark)
        judgement.verdict = judgement.measured < judgement.limit ? CP_CHECK_FAIL : CP_CHECK_PASS;
    if (judgement.verdict == CP_CHECK_PASS && !judgement.proves &&
        !cp_series_caveat(series->labels))
        judgement.remark = "does not prove the network";
    return judgement;
}

double cp_judgement_ratio(const CpJudgement *judgement)
{
    return judgement->lower_is_better ? judgement->expected / judgement->measured
                                      : judgement->measured / judgement->expected;
}

static gboolean is_within(const CpLimit *limit, gint64 size_bytes)
{
    return size_bytes != CP_NO_INTEGER && size_bytes >= limit->min_size &&
           (limit->max_size == CP_NO_INTEGER || size_bytes <= limit->max_size);
}

gboolean cp_limit_is_reached(const CpLimit *limit, const CpSeries *series)
{
    gboolean top = !limit->max_time_us || limit->max_size == CP_NO_INTEGER;
    gboolean bottom = !(limit->min_busbw_gb_s || limit->min_algbw_gb_s) || limit->min_size <= 0;
    for (guint i = 0; i < series->points->len; i++) {
        gint64 size_bytes = cp_series_point(series, i)->size_bytes;
        if (!is_within(limit, size_bytes))
            continue;
        top |= size_bytes >= limit->max_size / 2;
        bottom |= size_bytes / 2 <= limit->min_size;
    }
    return top && bottom;
}

/* Fills in `judgement` from the worst of the limit's sizes. FALSE if the series has none. */
static gboolean judge_bound(CpJudgement *judgement, const CpLimit *limit, gsize figure_offset)
{
    const CpSeries *series = judgement->series;
    gboolean ranged = limit->min_size != CP_NO_INTEGER || limit->max_size != CP_NO_INTEGER;
    const CpSeriesPoint *end = end_point(series, figure_offset, !judgement->lower_is_better);
    gboolean has_gap = FALSE;
    for (guint i = 0; i < series->points->len; i++) {
        const CpSeriesPoint *point = cp_series_point(series, i);
        if (ranged ? !is_within(limit, point->size_bytes) : point != end)
            continue;
        double value = worst_run(point, figure_offset, judgement->lower_is_better);
        has_gap |= isnan(value);
        if (isnan(judgement->measured) ||
            (judgement->lower_is_better ? value > judgement->measured
                                        : value < judgement->measured)) {
            judgement->measured = value;
            judgement->size_bytes = point->size_bytes;
        }
    }
    if (cp_judgement_ratio(judgement) < 1)
        judgement->verdict = CP_CHECK_FAIL;
    else if (has_gap)
        judgement->remark = "too little data: a size in its range has no figure";
    else
        judgement->verdict = CP_CHECK_PASS;
    return has_gap || !isnan(judgement->measured);
}

void cp_judge_by_limit(const CpSeries *series, const CpLimit *limit, GArray *judgements)
{
    const struct {
        double bound;
        gsize figure_offset;
        const char *unit;
    } bounds[] = {
        {limit->min_busbw_gb_s, offsetof(CpSample, busbw_gb_s), "GB/s"},
        {limit->min_algbw_gb_s, offsetof(CpSample, algbw_gb_s), "GB/s algbw"},
        {limit->max_time_us, offsetof(CpSample, time_us), "us"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(bounds); i++) {
        CpJudgement judgement = {
            .series = series,
            .part = CP_PART_LIMITS,
            .proves = TRUE,
            .basis = limit->origin,
            .unit = bounds[i].unit,
            .size_bytes = CP_NO_INTEGER,
            .measured = NAN,
            .expected = bounds[i].bound,
            .limit = bounds[i].bound,
            .lower_is_better = bounds[i].figure_offset == offsetof(CpSample, time_us),
        };
        if (bounds[i].bound && judge_bound(&judgement, limit, bounds[i].figure_offset))
            g_array_append_val(judgements, judgement);
    }
}
