#include "config.h"

#include "tests/parsers/read.h"
#include "tests/unit.h"

static const char figures[] = "size_bytes placement time_us busbw_gb_s wrong status";
static const char rows[] = "1024 out-of-place 25.61 0.06 0 ok\n"
                           "1024 in-place 25.12 0.06 0 ok\n"
                           "4194304 out-of-place 131.07 48 0 ok\n"
                           "4194304 in-place 128.02 49.14 0 ok\n"
                           "17179869184 out-of-place 17000000 1.52 0 ok\n"
                           "17179869184 in-place 171799 150 - ok\n";

static char *edited(const char *old, const char *replacement)
{
    return cp_test_edited("nccl-tests.log", old, replacement);
}

/* Asserts the cells of each run's first record. */
static void expect_runs(char *text, const char *names, const char *expected)
{
    g_auto(CpRead) read = cp_test_read(text, -1);
    g_autoptr(GString) firsts = g_string_new(NULL);
    for (guint i = 0; i < read.results->runs->len; i++) {
        g_autoptr(CpResults) one = cp_results_new();
        g_ptr_array_add(one->runs, cp_run_ref(read.results->runs->pdata[i]));
        g_autofree char *shown = cp_test_show(one, names);
        g_string_append_len(firsts, shown, strchr(shown, '\n') + 1 - shown);
    }
    ck_assert_str_eq(firsts->str, expected);
    g_free(text);
}

START_TEST(reads_rows_and_what_the_header_says)
{
    cp_test_expect(cp_test_fixture("nccl-tests.log"), figures, rows, "");
    expect_runs(
        cp_test_fixture("nccl-tests.log"),
        "tool benchmark nodes ranks hosts info.nccl_version info.iters info.gpu dtype op root",
        "nccl-tests allreduce 2 4 7birch,cedar 2.28.7 20 NVIDIA H100 80GB HBM3 float sum -1\n");
}
END_TEST

START_TEST(reads_the_older_layouts)
{
    cp_test_expect(g_strdup("#  bytes  N  type  root  time  algbw  busbw  res\n"
                            "  4096  1024  float  1  0.293  0.01  0.01  \tN/A\n"
                            " Out of bounds values : 0 OK\n"),
                   "benchmark root placement time_us wrong status", "- 1 out-of-place 293 - ok\n",
                   "");
    const char *header = "# size count type time algbw busbw error time algbw busbw error\n"
                         "64 2 float 7.5 0.01 0.02 2e-07 7.25 0.01 0.02 0e+00\n";
    cp_test_expect(g_strconcat(header, "# Out of bounds values : 0 OK\n", NULL),
                   "op time_us wrong status", "- 7.5 0 ok\n- 7.25 0 ok\n", "");
    cp_test_expect(g_strconcat(header, "# Out of bounds values : 1 FAILED\n", NULL), "wrong status",
                   "- wrong\n- wrong\n", "");
    cp_test_expect(g_strdup("# size count type redop time algbw busbw error\n"
                            "64 2 float        7.5 0.01 0.02 N/A\n# Out of bounds values : 0 OK\n"),
                   "op time_us busbw_gb_s status", "- 7.5 0.02 ok\n", "");
}
END_TEST

START_TEST(reads_the_columns_that_options_add)
{
    cp_test_expect(
        g_strdup(
            "# size count type redop root cputime algbw busbw #wrong i_min i_max i_p99 i_cv% "
            "cputime algbw busbw #wrong i_min i_max i_p99 i_cv% timestamp\n"
            "8 2 float sum -1 3.5 1 2 0 9 14 13 4.2 3.25 5 6 0 8 12 11 3.1 2027-01-02 18:00:00\n"),
        "time_us cpu_time_us busbw_gb_s time_max_us time_p99_us started",
        "- 3.5 2 14 13 2027-01-02T18:00:00Z\n- 3.25 6 12 11 2027-01-02T18:00:00Z\n", "");
    cp_test_expect(
        g_strdup("# size count type redop root time algbw busbw time algbw busbw #wrong\n"
                 "8 2 float sum -1 3.5 1 2 4.5 0.7 1.4 0\n"),
        "time_us busbw_gb_s slowest_time_us", "3.5 2 4.5\n", "");
    cp_test_expect(
        g_strdup("# Using devices\nrccl-tests: Version develop:1\n#   in-place\n"
                 "# size count type redop root time algbw busbw #wrong algo proto nchannels\n"
                 "8 2 float sum -1 3.5 1 2 0 RING LL 4\n"),
        "tool placement note", "rccl-tests in-place algo=RING proto=LL nchannels=4\n", "");
}
END_TEST

START_TEST(refuses_a_unit_that_it_does_not_know)
{
    cp_test_expect(edited("(GB/s)", "(Gb/s)"), "time_us status", "- truncated\n",
                   "in:13: a table is left out, as the unit (Gb/s) is unknown\n");
}
END_TEST

START_TEST(other_output_inside_a_row_changes_nothing)
{
    const char *const edits[][2] = {
        {"-1   131.07",
         "-17birch:41:41 [0] NCCL INFO 64 Bytes -> Algo 0\ncedar:5:5 [1] NCCL INFO 1 2\n 131.07"},
        {"0   128.02", "07birch:41:41 [0] NCCL INFO Connected\n   128.02"},
        {"49.14       0\n", "49.14       0cedar:5:5 [1] NCCL WARN late\n\n"},
        {"0   128.02", "0[login:77] 3 more processes have sent help\n   128.02"},
        {"-1   131.07", "-1[1,0]<stdout>:   131.07"},
        {" ", "\xc2\xa0"},
        {"  131.07", "\033[1;31m  131.07\033[0m"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(edits); i++)
        cp_test_expect(edited(edits[i][0], edits[i][1]), figures, rows, "");
}
END_TEST

START_TEST(a_row_broken_inside_a_number_is_named_and_not_guessed)
{
    cp_test_expect(edited("131.07", "131.cedar:5:5 [1] NCCL INFO x\n07"), "size_bytes",
                   "1024\n1024\n17179869184\n17179869184\n",
                   "in:15: a row is left out: its figures are garbled\n"
                   "in:16: a row is left out: its size is missing\n");
    const char *const splits[] = {" 41cedar:5:5 [1] NCCL INFO x\n94304", " 41[n1:7] slow\n94304"};
    for (gsize i = 0; i < G_N_ELEMENTS(splits); i++)
        cp_test_expect(edited(" 4194304", splits[i]), "size_bytes",
                       "1024\n1024\n17179869184\n17179869184\n",
                       "in:16: a row is left out: other text splits its size\n");
}
END_TEST

START_TEST(no_row_is_lost_in_silence)
{
#define ROW " 4 float sum -1 7.5 0.01 0.02 0 7.25 0.01 0.02 0"
    static const char *const cases[][2] = {
        {"8" ROW "\nn1:5:5 [0] NCCL INFO Launch mo 16" ROW "\n", "3: other text runs into it"},
        {"8" ROW "\n1x" ROW "\n", "3: its size is garbled"},
        {"8" ROW " 16" ROW "\n", "2: other text runs into it"},
        {"8" ROW "\n# Out of bounds values : 0 OK\n16" ROW "\n",
         "4: it comes after its table's end"},
    };
#undef ROW
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *fault = cases[i][1];
        g_autofree char *message =
            g_strdup_printf("in:%c: a row is left out%s\n", fault[0], fault + 1);
        cp_test_expect(g_strconcat("# size count type redop root time algbw busbw #wrong time "
                                   "algbw busbw #wrong\n",
                                   cases[i][0], NULL),
                       "size_bytes", "8\n8\n", message);
    }
}
END_TEST

START_TEST(failures_mark_their_own_run)
{
    const char *footer = "# Out of bounds values : 0 OK";
    expect_runs(edited("49.14       0", "49.14 1.2e+07"), "status", "wrong\n");
    expect_runs(edited(footer, "cedar: Test NCCL failure common.cu:4 'x'"), "status detail",
                "failed cedar: Test NCCL failure common.cu:4 'x'\n");
    expect_runs(edited(footer, "cedar: Test timeout (9s) common.cu:4"), "status", "timeout\n");
    expect_runs(edited(footer, "srun: error: cedar: task 2: Killed"), "status", "failed\n");
    expect_runs(edited("41.4633", "41.4633 FAILED"), "status", "failed\n");
    expect_runs(edited("# Avg", "=  BAD TERMINATION OF ONE\n# Avg"), "benchmark status",
                "allreduce ok\n- failed\n");
    expect_runs(edited("# Avg", "slurmstepd: error: *** JOB 1 ON n CANCELLED AT 1 ***\n# Avg"),
                "status", "ok\n");
    expect_runs(g_strdup("n1: Test CUDA failure common.cu:9 'no device'\n"), "tool status",
                "nccl-tests failed\n");
    g_autofree char *good = cp_test_fixture("nccl-tests.log");
    g_autofree char *hung = g_strndup(good, (gsize)(strstr(good, "   131.07") - good));
    expect_runs(g_strconcat(hung, good, good, NULL), "ranks time_us status",
                "4 25.61 truncated\n4 25.61 ok\n4 25.61 ok\n");
}
END_TEST

START_TEST(split_communicators_are_counted)
{
    g_autofree char *text = edited("Rank  1 Group  0", "Rank  1 Group  1");
    GString *split = g_string_new(text);
    g_string_replace(split, "Rank  3 Group  0", "Rank  3 Group  1", 1);
    expect_runs(g_string_free(split, FALSE), "ranks info.groups info.group_ranks info.group_nodes",
                "4 2 2 2\n");
}
END_TEST

START_TEST(reads_json_and_leaves_its_environment)
{
    cp_test_expect(
        cp_test_fixture("nccl-tests.json"),
        "benchmark hosts started param.cudagraph env.API_TOKEN root placement time_us wrong status",
        "allgather n[1-2] 2027-01-02T18:00:00Z 4 - -1 out-of-place 12.5 0 ok\n"
        "allgather n[1-2] 2027-01-02T18:00:00Z 4 - -1 in-place - - ok\n"
        "allgather n[1-2] 2027-01-02T18:00:00Z 4 - -1 in-place 16 0 ok\n",
        "");
    expect_runs(cp_test_edited("nccl-tests.json", "\"true\"", "\"false\""), "status", "wrong\n");
    expect_runs(cp_test_edited("nccl-tests.json", "[\"\"]", "[\"no\"]"), "status detail",
                "failed no\n");
    g_autofree char *lines = cp_test_fixture("rccl-tests.jsonl");
    expect_runs(g_strconcat(lines, lines, NULL), "tool benchmark ranks time_us",
                "rccl-tests reduce_scatter 8 20.48\nrccl-tests reduce_scatter 8 20.48\n");
}
END_TEST

CP_TEST_SUITE("nccl-tests", reads_rows_and_what_the_header_says, reads_the_older_layouts,
              reads_the_columns_that_options_add, refuses_a_unit_that_it_does_not_know,
              other_output_inside_a_row_changes_nothing,
              a_row_broken_inside_a_number_is_named_and_not_guessed, failures_mark_their_own_run,
              no_row_is_lost_in_silence, split_communicators_are_counted,
              reads_json_and_leaves_its_environment)
