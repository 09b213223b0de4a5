#include "config.h"

#include <math.h>

#include "analysis/shift.h"
#include "analysis/student.h"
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

CP_TEST_SUITE("shift", student_agrees_with_printed_tables, few_values_give_welchs_test,
              values_that_agree_are_no_surer_than_their_own_noise, one_value_a_side_proves_nothing)
