#include "config.h"
#include "analysis/shift.h"

#include <math.h>

#include "analysis/student.h"
#include "core/stats.h"

/* Values this far above all lower ones belong to another state of the machine. */
#define LEAST_GAP 0.15

/* The mean without a tenth of the values at each end, and its error as Yuen gives it. */
static CpShift trimmed_mean(const double *sorted, size_t count, double least_noise)
{
    size_t cut = count / 10;
    double kept = (double)(count - 2 * cut);
    double estimate = cp_stats_mean(sorted + cut, count - 2 * cut);
    if (count < 2)
        return (CpShift){.estimate = estimate, .error = INFINITY};

    double low = sorted[cut], high = sorted[count - 1 - cut], squares = 0;
    double centre = (kept * estimate + (double)cut * (low + high)) / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += pow(fmin(fmax(sorted[i], low), high) - centre, 2);
    double error = fmax(sqrt(squares / (kept * (kept - 1))), least_noise / sqrt((double)count));
    return (CpShift){.estimate = estimate, .error = error, .freedom = kept - 1};
}

static CpShift difference(const double *base, size_t base_count, const double *new,
                          size_t new_count, double least_noise)
{
    CpShift a = trimmed_mean(base, base_count, least_noise);
    CpShift b = trimmed_mean(new, new_count, least_noise);
    CpShift shift = {.estimate = b.estimate - a.estimate, .error = INFINITY};
    if (a.freedom > 0 && b.freedom > 0) {
        shift.error = hypot(a.error, b.error);
        shift.freedom = 1 / (pow(a.error / shift.error, 4) / a.freedom +
                             pow(b.error / shift.error, 4) / b.freedom);
    } else if (a.freedom > 0 || b.freedom > 0) {
        /* A lone launch is taken to be as noisy as those of the other side. */
        const CpShift *several = a.freedom > 0 ? &a : &b;
        shift.error = several->error * sqrt((double)(base_count + new_count));
        shift.freedom = several->freedom;
    }
    return shift;
}

/* How many values lie below a wide gap, which lowers *gap to its width; without one, all. */
static size_t count_undisturbed(const double *sorted, size_t count, double *gap)
{
    for (size_t i = (size_t)fmax(3, 0.3 * (double)count); i < count; i++) {
        if (sorted[i] - sorted[i - 1] > fmax(LEAST_GAP, 2 * (sorted[i - 1] - sorted[0]))) {
            *gap = fmin(*gap, sorted[i] - sorted[i - 1]);
            return i;
        }
    }
    return count;
}

static double log_choices(size_t n, size_t k)
{
    return lgamma((double)n + 1) - lgamma((double)k + 1) - lgamma((double)(n - k) + 1);
}

/* Fisher's exact test, on one side. */
static double chance_of_share(size_t in_base, size_t base_count, size_t in_new, size_t new_count)
{
    size_t total = in_base + in_new;
    double chance = 0;
    for (size_t k = in_new; k <= total && k <= new_count; k++)
        chance += exp(log_choices(new_count, k) + log_choices(base_count, total - k) -
                      log_choices(base_count + new_count, total));
    return chance;
}

CpShift cp_shift_of_all(double *base, size_t base_count, double *new, size_t new_count,
                        double least_noise)
{
    cp_stats_sort(base, base_count);
    cp_stats_sort(new, new_count);
    return difference(base, base_count, new, new_count, least_noise);
}

CpShift cp_shift_between(double *base, size_t base_count, double *new, size_t new_count,
                         double least_noise)
{
    cp_stats_sort(base, base_count);
    cp_stats_sort(new, new_count);
    double gap = INFINITY;
    size_t calm_base = count_undisturbed(base, base_count, &gap);
    size_t calm_new = count_undisturbed(new, new_count, &gap);
    CpShift shift = difference(base, calm_base, new, calm_new, least_noise);
    /* A shift as wide as the gap may be that gap: one side may have been disturbed throughout. */
    if (fabs(shift.estimate) > gap / 2)
        shift = difference(base, base_count, new, new_count, least_noise);
    shift.more_disturbed =
        (double)calm_base / (double)base_count - (double)calm_new / (double)new_count;
    /* If BASE's values are as high as those that stand out in NEW, NEW is only faster at times. */
    shift.disturbed_chance =
        shift.more_disturbed > 0 && new[calm_new] - base[base_count / 2] > LEAST_GAP
            ? chance_of_share(base_count - calm_base, base_count, new_count - calm_new, new_count)
            : 1;
    return shift;
}

CpShift cp_shift_of_differences(double *differences, size_t count, double least_noise)
{
    /* A pair that straddles a change of the machine's state is far off, on either side. */
    double median = cp_stats_median(differences, count);
    double quartiles = cp_stats_sorted_quantile(differences, count, 0.75) -
                       cp_stats_sorted_quantile(differences, count, 0.25);
    double reach = count < 5 ? INFINITY : fmax(LEAST_GAP, 3 * quartiles);
    size_t first = 0, end = count;
    while (differences[first] < median - reach)
        first++;
    while (differences[end - 1] > median + reach)
        end--;
    return trimmed_mean(differences + first, end - first, M_SQRT2 * least_noise);
}

double cp_shift_chance(const CpShift *shift, double truth)
{
    return isfinite(shift->error)
               ? cp_student_tail(fabs(shift->estimate - truth) / shift->error, shift->freedom)
               : 1;
}

double cp_shift_margin(const CpShift *shift)
{
    return isfinite(shift->error) ? shift->error * cp_student_critical(0.025, shift->freedom)
                                  : INFINITY;
}
