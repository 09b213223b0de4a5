#include "config.h"

#include <math.h>

#include "analysis/shift.h"
#include "analysis/student.h"
#include "core/random.h"
#include "tests/unit.h"

START_TEST(student_agrees_with_printed_tables)
{
    ck_assert_double_eq_tol(cp_student_critical(0.025, 1), 12.706, 0.001);
    ck_assert_double_eq_tol(cp_student_critical(0.025, 10), 2.228, 0.001);
    ck_assert_double_eq_tol(cp_student_critical(0.0005, 4), 8.610, 0.001);
    ck_assert_double_eq_tol(cp_student_tail(1.960, 1e6), 0.025, 1e-5);
    ck_assert_double_eq_tol(cp_student_tail(-1, 1), 0.75, 1e-9);
    ck_assert_double_eq_tol(cp_student_tail(0, 7), 0.5, 1e-9);
}
END_TEST

START_TEST(few_values_give_welchs_test)
{
    /* Variances 1 and 4. */
    CpShift shift = cp_shift_between((double[]){1, 2, 3}, 3, (double[]){5, 7, 9}, 3, 0.001);
    ck_assert_double_eq_tol(shift.estimate, 5, 1e-12);
    ck_assert_double_eq_tol(shift.error, sqrt(5.0 / 3), 1e-12);
    ck_assert_double_eq_tol(shift.freedom, 50.0 / 17, 1e-12);
}
END_TEST

START_TEST(values_that_agree_are_no_surer_than_their_own_noise)
{
    CpShift shift = cp_shift_between((double[]){1, 1}, 2, (double[]){2, 2}, 2, 0.5);
    ck_assert_double_eq_tol(shift.error, 0.5, 1e-12);
}
END_TEST

START_TEST(one_value_a_side_proves_nothing)
{
    CpShift shift = cp_shift_between((double[]){1}, 1, (double[]){9}, 1, 0.001);
    ck_assert_double_eq(shift.estimate, 8);
    ck_assert_double_eq(cp_shift_chance(&shift, 0), 1);
    ck_assert(isinf(cp_shift_margin(&shift)));
}
END_TEST

START_TEST(the_critical_value_is_the_inverse_of_the_tail)
{
    CpRandom random = {1};
    for (int trial = 0; trial < 2000; trial++) {
        double freedom = pow(1e4, cp_random_unit(&random));
        double tail = 0.49 * pow(1e-4, cp_random_unit(&random));
        ck_assert_double_eq_tol(cp_student_tail(cp_student_critical(tail, freedom), freedom), tail,
                                1e-6 * tail);
    }
}
END_TEST

static void draw(CpRandom *random, double *values, size_t count, double centre)
{
    for (size_t i = 0; i < count; i++) {
        double radius = sqrt(-2 * log(cp_random_unit(random)));
        values[i] = centre + 0.02 * radius * cos(2 * M_PI * cp_random_unit(random));
    }
}

START_TEST(the_interval_covers_the_true_shift_19_times_in_20)
{
    CpRandom random = {2};
    int covered = 0;
    for (int trial = 0; trial < 4000; trial++) {
        double base[30], new[30], truth = cp_random_unit(&random) - 0.5;
        size_t in_base = 3 + cp_random_below(&random, 28),
               in_new = 3 + cp_random_below(&random, 28);
        draw(&random, base, in_base, 1);
        draw(&random, new, in_new, 1 + truth);
        CpShift shift = cp_shift_between(base, in_base, new, in_new, 0.001);
        covered += fabs(shift.estimate - truth) <= cp_shift_margin(&shift);
        CpShift back = cp_shift_between(new, in_new, base, in_base, 0.001);
        ck_assert_double_eq_tol(back.estimate, -shift.estimate, 1e-12);
    }
    ck_assert_double_eq_tol(covered / 4000.0, 0.95, 0.015);
}
END_TEST

CP_TEST_SUITE("shift", the_critical_value_is_the_inverse_of_the_tail,
              the_interval_covers_the_true_shift_19_times_in_20, student_agrees_with_printed_tables,
              few_values_give_welchs_test, values_that_agree_are_no_surer_than_their_own_noise,
              one_value_a_side_proves_nothing)
