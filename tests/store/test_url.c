#include "config.h"

#include "store/url.h"
#include "tests/unit.h"

START_TEST(any_password_is_found_and_never_shown)
{
    const char *const cases[][3] = {
        {"postgresql+psycopg://u:p%40ss@db:5432/perf?system=a", "p@ss",
         "postgresql://u@db:5432/perf"},
        {"mysql://u:a/b#c?d@e:f@db/perf", "a/b#c?d@e:f", "mysql://u@db/perf"},
        {"MySQL+pymysql://u:100%@[::1]:3306/perf?name=a@b", "100%", "mysql://u@[::1]:3306/perf"},
        {"postgres://u@db/perf?password=x@y", "x@y", "postgres://u@db/perf"},
        {"postgres://db/perf?sslmode=require&password=x@y", "x@y", "postgres://db/perf"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(CpUrl) url = cp_url_parse(cases[i][0], NULL);
        ck_assert_str_eq(url->password, cases[i][1]);
        ck_assert_str_eq(url->shown, cases[i][2]);
        ck_assert_str_eq(url->name, "perf");
    }
}
END_TEST

START_TEST(sqlite_counts_slashes_as_sqlalchemy_does)
{
    g_autoptr(CpUrl) relative = cp_url_parse("sqlite:///a@b/c%20d.db?system=x", NULL);
    g_autoptr(CpUrl) absolute = cp_url_parse("sqlite+pysqlite:////data/r.db", NULL);
    ck_assert_str_eq(relative->name, "a@b/c d.db");
    ck_assert_str_eq(cp_fields_get(relative->options, "system"), "x");
    ck_assert_str_eq(absolute->name, "/data/r.db");
}
END_TEST

START_TEST(errors_do_not_quote_the_url)
{
    const char *const bad[] = {"postgresql:/u:secret@db", "mysql://u:secret", "sqlite://secret.db",
                               "mysql://db/x?secret"};
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        ck_assert_ptr_null(cp_url_parse(bad[i], &error));
        ck_assert_ptr_null(strstr(error->message, "secret"));
    }
}
END_TEST

CP_TEST_SUITE("url", any_password_is_found_and_never_shown,
              sqlite_counts_slashes_as_sqlalchemy_does, errors_do_not_quote_the_url)
