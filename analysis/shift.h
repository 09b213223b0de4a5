/* How far one set of launches lies from another. A few wild launches do not sway it. */
#pragma once
#include <stddef.h>

typedef struct {
    double estimate;
    double error, freedom; /* Student's; the error is INFINITY where the noise is unknown */
    double more_disturbed; /* the share of NEW that lies far above its other values, less BASE's */
    double disturbed_chance; /* of so many of those in NEW, if the sides were alike */
} CpShift;

/* `least_noise` is a standard deviation that single values are known to have: it keeps values that
 * agree by luck, or by rounding, from proving anything. All three reorder the values. */
CpShift cp_shift_between(double *base, size_t base_count, double *new, size_t new_count,
                         double least_noise);
/* The same with no value set aside. */
CpShift cp_shift_of_all(double *base, size_t base_count, double *new, size_t new_count,
                        double least_noise);
CpShift cp_shift_of_differences(double *differences, size_t count, double least_noise);

/* The chance of an estimate this far from `truth`, on this side of it, if that were the shift. */
double cp_shift_chance(const CpShift *shift, double truth);

/* Half the width of the 95% interval. */
double cp_shift_margin(const CpShift *shift);
