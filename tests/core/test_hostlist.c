#include "config.h"
#include "core/hostlist.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/random.h"
#include "tests/unit.h"

START_TEST(runs_of_numbers_fold_and_keep_their_order)
{
    const char *hosts[] = {"gpu08", "gpu09", "gpu10", "gpu02", "login", "n9", "n10", "n12"};
    char *list = cp_hostlist_compress(hosts, 8);
    ck_assert_str_eq(list, "gpu[08-10,02],login,n[9-10,12]");
    free(list);
}
END_TEST

START_TEST(several_brackets_multiply)
{
    char **hosts = cp_hostlist_expand("r[1-2]n[09-10]-ib, login\n", NULL);
    const char *expected[] = {"r1n09-ib", "r1n10-ib", "r2n09-ib", "r2n10-ib", "login"};
    for (int i = 0; i < 5; i++)
        ck_assert_str_eq(hosts[i], expected[i]);
    ck_assert_ptr_null(hosts[5]);
    cp_hostlist_free(hosts);
}
END_TEST

START_TEST(broken_and_endless_lists_are_refused)
{
    const char *bad[] = {"n[1-", "n[]", "n[3-1]", "n]", "n[a]", "n[1,]", "n[1[2]]"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        ck_assert_msg(!cp_hostlist_expand(bad[i], NULL), "accepted '%s'", bad[i]);
    CpError error;
    ck_assert_ptr_null(cp_hostlist_expand("n[1-999999999]", &error));
    ck_assert_str_eq(error.text, "bad host list 'n[1-999999999]': more than 131072 hosts");
}
END_TEST

START_TEST(expanding_undoes_compressing)
{
    CpRandom random = {1};
    for (int trial = 0; trial < 500; trial++) {
        enum { COUNT = 12 };
        char names[COUNT][32];
        const char *hosts[COUNT];
        int number = 95;
        for (int i = 0; i < COUNT; i++) {
            number += (int)cp_random_below(&random, 3);
            snprintf(names[i], sizeof names[i], "%s%0*d", cp_random_below(&random, 5) ? "a" : "b-",
                     cp_random_below(&random, 4) ? 1 : 3, number);
            hosts[i] = names[i];
        }
        char *list = cp_hostlist_compress(hosts, COUNT);
        char **back = cp_hostlist_expand(list, NULL);
        for (int i = 0; i < COUNT; i++)
            ck_assert_str_eq(back[i], hosts[i]);
        ck_assert_ptr_null(back[COUNT]);
        cp_hostlist_free(back);
        free(list);
    }
}
END_TEST

CP_TEST_SUITE("hostlist", runs_of_numbers_fold_and_keep_their_order, several_brackets_multiply,
              broken_and_endless_lists_are_refused, expanding_undoes_compressing)
