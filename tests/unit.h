/* A unit test file defines cp_test_suite(); tests/unit.c runs it. */
#pragma once
#include <check.h>

Suite *cp_test_suite(void);

/* `tests` ends with NULL. */
Suite *cp_test_suite_of(const char *name, const TTest *const *tests);

/* Ends a test file: CP_TEST_SUITE("sizes", first_test, second_test) */
#define CP_TEST_SUITE(name, ...)                                                                   \
    Suite *cp_test_suite(void)                                                                     \
    {                                                                                              \
        return cp_test_suite_of(name, (const TTest *const[]){__VA_ARGS__, NULL});                  \
    }
