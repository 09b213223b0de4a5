#include "config.h"
#include "core/bytes.h"
#include "tests/unit.h"

static int64_t parsed(const char *text)
{
    int64_t bytes;
    return cp_bytes_parse(text, &bytes) ? bytes : -1;
}

START_TEST(suffixes_are_binary_in_any_spelling)
{
    ck_assert_int_eq(parsed("8"), 8);
    ck_assert_int_eq(parsed("1.5K"), 1536);
    ck_assert_int_eq(parsed("128m"), 134217728);
    ck_assert_int_eq(parsed("16GiB"), 17179869184);
    ck_assert_int_eq(parsed("2 TB"), 2199023255552);
}
END_TEST

START_TEST(anything_else_is_refused)
{
    const char *bad[] = {"", "-4", "K", ".", "1.5", "1,5K", "12X", "4Kb ", "inf", "1e30"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        ck_assert_msg(parsed(bad[i]) == -1, "accepted '%s'", bad[i]);
}
END_TEST

START_TEST(sizes_print_in_their_largest_unit)
{
    ck_assert_str_eq(cp_bytes_format(1023).text, "1023 B");
    ck_assert_str_eq(cp_bytes_format(1536).text, "1.5 KiB");
    ck_assert_str_eq(cp_bytes_format(17179869184).text, "16 GiB");
}
END_TEST

CP_TEST_SUITE("bytes", suffixes_are_binary_in_any_spelling, anything_else_is_refused,
              sizes_print_in_their_largest_unit)
