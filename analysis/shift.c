#include "config.h"
#include "analysis/shift.h"

#include <math.h>

#include "analysis/student.h"
#include "core/stats.h"

/* Fewer values cannot spare any. */
enum { FEWEST_TO_TRIM = 7 };

/* The mean without a fifth of the values at each end, and its error as Yuen gives it. */
static CpShift trimmed_mean(double *values, size_t count, double least_noise)
{
    cp_stats_sort(values, count);
    size_t cut = count < FEWEST_TO_TRIM ? 0 : count / 5;
    double kept = (double)(count - 2 * cut);
    double estimate = cp_stats_mean(values + cut, count - 2 * cut);
    if (count < 2)
        return (CpShift){estimate, INFINITY, 0};

    for (size_t i = 0; i < cut; i++) {
        values[i] = values[cut];
        values[count - 1 - i] = values[count - 1 - cut];
    }
    double centre = cp_stats_mean(values, count), squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - centre) * (values[i] - centre);
    double error = sqrt(squares / (kept * (kept - 1)));
    return (CpShift){estimate, fmax(error, least_noise / sqrt((double)count)), kept - 1};
}

CpShift cp_shift_between(double *base, size_t base_count, double *new, size_t new_count,
                         double least_noise)
{
    CpShift a = trimmed_mean(base, base_count, least_noise);
    CpShift b = trimmed_mean(new, new_count, least_noise);
    CpShift shift = {b.estimate - a.estimate, INFINITY, 0};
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

CpShift cp_shift_of_differences(double *differences, size_t count, double least_noise)
{
    return trimmed_mean(differences, count, M_SQRT2 * least_noise);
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
