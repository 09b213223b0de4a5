/* Groups rows into like-for-like series, each with its points by size over all launches. */
#pragma once
#include "analysis/labels.h"

/* The figures of one row, in 64 bytes. An empty one is NAN or CP_NO_INTEGER. */
typedef struct {
    const CpRun *run;
    gint64 size_bytes;
    double elapsed_s;
    double time_us, algbw_gb_s, busbw_gb_s;
    float time_low_us, time_high_us, time_mean_us;
    guint row : 31; /* for the other columns: cp_rows_at(run->rows, row) */
    guint skipped : 1;
} CpSample;

typedef struct {
    double median;
    double low, high; /* the range over several samples; of a single one, its interval or NAN */
} CpSpread;

/* The median and the range of `values`, which it sorts. Fewer than two have no range. */
CpSpread cp_spread_of(double *values, gsize count);

typedef struct {
    gint64 size_bytes;       /* CP_NO_INTEGER for a barrier */
    const CpSample *samples; /* in input order: one for each run, or many in a soak run */
    guint count;
    CpSpread time_us, algbw_gb_s, busbw_gb_s; /* NAN if no sample has the figure */
} CpSeriesPoint;

typedef struct {
    CpLabels *labels; /* what all its rows have in common */
    GPtrArray *runs;  /* of borrowed CpRun, in input order */
    GArray *points;   /* of CpSeriesPoint, by rising size */
    GArray *samples;  /* of CpSample: those of the points, one after another */
    gboolean checked; /* some of its runs checked their values */
} CpSeries;

static inline const CpSeriesPoint *cp_series_point(const CpSeries *series, guint index)
{
    return &g_array_index(series->points, CpSeriesPoint, index);
}

/* The time or, where a tool gives none, the inverse of the bandwidth. NULL gives NAN. */
CpSpread cp_series_point_cost(const CpSeriesPoint *point);

/* The point of that size, or NULL. */
const CpSeriesPoint *cp_series_find(const CpSeries *series, gint64 size_bytes);

/* The nodes and ranks of one communicator: under a split, those of a group. 0 if not known. */
void cp_series_communicator(const CpSeries *series, gint64 *nodes, gint64 *ranks);

/* One series for each combination of the dimensions that count, in order of appearance; rows that
 * differ only in others are repetitions. Takes every run, whatever its status, and every row that
 * has a figure or was skipped. `runs` (of CpRun) must outlive the result, which owns its series. */
GPtrArray *cp_series_collect(const GPtrArray *runs, CpDimensionFilter counts, gconstpointer data);

/* Sorts `series` into groups that agree in the dimensions that count, in order of appearance.
 * The result owns its groups, which are arrays of borrowed series. */
GPtrArray *cp_series_partition(const GPtrArray *series, CpDimensionFilter counts,
                               gconstpointer data);

/* The interned names of the dimensions in which `series` differ; an absent label is a value too.
 * A NULL follows the last, so `pdata` suits cp_dimension_is_among. */
GPtrArray *cp_series_varying(const GPtrArray *series);

/* The labels that all of `series` share. */
CpLabels *cp_series_common(const GPtrArray *series);

/* A new series with the samples of all of `series`. Only its labels may be changed. */
CpSeries *cp_series_pool(const GPtrArray *series);
void cp_series_free(CpSeries *series);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpSeries, cp_series_free)
