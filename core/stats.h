/* Statistics that ranks and tools share. Each gives NAN for no values. */
#pragma once
#include <stddef.h>

void cp_stats_sort(double *values, size_t count);

/* Interpolates between neighbours; `fraction` is from 0 to 1. */
double cp_stats_sorted_quantile(const double *sorted, size_t count, double fraction);

double cp_stats_mean(const double *values, size_t count);

/* Reorders `values`. */
double cp_stats_median(double *values, size_t count);

/* The median absolute deviation from `centre`. Overwrites `values`. */
double cp_stats_mad(double *values, size_t count, double centre);

/* For normal noise, the standard deviation is this many median absolute deviations. */
#define CP_STATS_MAD_TO_SIGMA 1.4826

typedef struct {
    double median, low, high;
} CpInterval;

/* The median of a series of positive values, with a 95% interval that allows for heavy tails,
 * bursts and drift; one value has no interval. Leaves the values, sorted, in `sorted`. */
CpInterval cp_stats_median_interval(const double *series, size_t count, double *sorted);
