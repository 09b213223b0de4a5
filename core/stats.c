#include "config.h"
#include "core/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_values(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void cp_stats_sort(double *values, size_t count)
{
    if (count > 1)
        qsort(values, count, sizeof *values, compare_values);
}

double cp_stats_sorted_quantile(const double *sorted, size_t count, double fraction)
{
    if (count == 0)
        return NAN;
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position;
    if (below + 1 >= count)
        return sorted[count - 1];
    return sorted[below] + (position - (double)below) * (sorted[below + 1] - sorted[below]);
}

double cp_stats_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return count ? sum / (double)count : NAN;
}

double cp_stats_median(double *values, size_t count)
{
    cp_stats_sort(values, count);
    return cp_stats_sorted_quantile(values, count, 0.5);
}

double cp_stats_mad(double *values, size_t count, double centre)
{
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - centre);
    return cp_stats_median(values, count);
}

enum { BLOCKS = 6 };

/* Allowed for between neighbouring blocks, which are too few to measure it. */
#define BLOCK_CORRELATION 0.4

/* Half the width of Student's 95% interval, over the medians of consecutive blocks of the series.
 * Bursts and drift, which make neighbours alike, show as differences between the blocks. */
static double block_half_width(const double *series, size_t count, double *scratch)
{
    static const double student[BLOCKS + 1] = {0, 0, 12.706, 4.303, 3.182, 2.776, 2.571};
    size_t blocks = count < BLOCKS ? count : BLOCKS;
    double medians[BLOCKS], squares = 0;
    memcpy(scratch, series, count * sizeof *scratch);
    for (size_t i = 0; i < blocks; i++) {
        size_t first = i * count / blocks, end = (i + 1) * count / blocks;
        medians[i] = cp_stats_median(scratch + first, end - first);
    }
    double mean = cp_stats_mean(medians, blocks);
    for (size_t i = 0; i < blocks; i++)
        squares += (medians[i] - mean) * (medians[i] - mean);
    double inflation = (1 + BLOCK_CORRELATION) / (1 - BLOCK_CORRELATION);
    return student[blocks] * sqrt(inflation * squares / (double)(blocks * (blocks - 1)));
}

CpInterval cp_stats_median_interval(const double *series, size_t count, double *sorted)
{
    if (count < 2) {
        memcpy(sorted, series, count * sizeof *sorted);
        return (CpInterval){cp_stats_median(sorted, count), NAN, NAN};
    }
    double half_width = block_half_width(series, count, sorted);
    double median = cp_stats_median(sorted, count);
    /* The order statistics that enclose the median of independent values of any distribution. */
    size_t outer = (size_t)fmax(((double)count - 1.96 * sqrt((double)count) - 1) / 2, 0);
    /* Dividing keeps the lower end above zero. */
    return (CpInterval){median, fmin(sorted[outer], median / (1 + half_width / median)),
                        fmax(sorted[count - 1 - outer], median + half_width)};
}
