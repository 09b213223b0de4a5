#include "config.h"
#include "core/flags.h"
#include "tests/unit.h"

typedef struct {
    int64_t bytes, count;
    double seconds;
    int backend, first_operand;
    CpError error;
} Parsed;

static CpFlagsResult parse(char **argv, Parsed *out)
{
    const CpFlag flags[] = {
        {"minbytes", 'b', "SIZE", "", .bytes = &out->bytes},
        {"iters", 'n', "N", "", .integer = &out->count, .min = 1, .max = 100},
        {"budget", 0, "TIME", "", .seconds = &out->seconds},
        {"backend", 0, "NAME", "", .choice = &out->backend,
         .choices = (const char *const[]){"mpi", "nccl", NULL}},
        {0},
    };
    const CpUsage usage = {.program = "p", .operands = "FILE", .tables = {flags}};
    int argc = 0;
    while (argv[argc])
        argc++;
    return cp_flags_parse(&usage, argc, argv, &out->first_operand, &out->error);
}

START_TEST(flags_may_be_glued_long_or_after_operands)
{
    char *argv[] = {"p", "-b8K", "file", "--iters=5", "--budget", "250ms", "--backend=NCCL", NULL};
    Parsed parsed = {0};
    ck_assert_int_eq(parse(argv, &parsed), CP_FLAGS_PARSED);
    ck_assert_int_eq(parsed.bytes, 8192);
    ck_assert_int_eq(parsed.count, 5);
    ck_assert_double_eq(parsed.seconds, 0.25);
    ck_assert_int_eq(parsed.backend, 1);
    ck_assert_str_eq(argv[parsed.first_operand], "file");
}
END_TEST

START_TEST(a_mistake_is_named_with_its_remedy)
{
    char *cases[][2] = {
        {"--itres=3", "unknown flag '--itres'; did you mean '--iters'?"},
        {"-x", "unknown flag '-x'; see p --help"},
        {"-n", "--iters needs a value"},
        {"-n1.5", "--iters: bad value '1.5'; expected a whole number from 1 to 100"},
        {"-nnan", "--iters: bad value 'nan'; expected a whole number from 1 to 100"},
        {"--budget=-1", "--budget: bad time '-1'; expected one like 90, 200ms, 10m or 2h"},
        {"--backend=ncl",
         "--backend: unknown value 'ncl'; did you mean 'nccl'? Choose from mpi, nccl"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Parsed parsed = {0};
        ck_assert_int_eq(parse((char *[]){"p", cases[i][0], NULL}, &parsed), CP_FLAGS_INVALID);
        ck_assert_str_eq(parsed.error.text, cases[i][1]);
    }
}
END_TEST

CP_TEST_SUITE("flags", flags_may_be_glued_long_or_after_operands,
              a_mistake_is_named_with_its_remedy)
