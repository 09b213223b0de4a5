#include "config.h"

#include "tests/parsers/read.h"
#include "tests/unit.h"

static const char *const logs[] = {
    "nccl-tests.log",    "osu.log",       "imb.log", "nvbandwidth.log",
    "bandwidthtest.log", "commsperf.log", NULL};
static const char figures[] = "size_bytes placement device time_us algbw_gb_s slowest_time_us";
static const char everything[] = "tool benchmark ranks size_bytes time_us algbw_gb_s wrong status";

static char *show(const char *text, gssize length, const char *names)
{
    g_auto(CpRead) read = cp_test_read(text, length);
    return cp_test_show(read.results, names);
}

START_TEST(reads_osu)
{
    cp_test_expect(cp_test_fixture("osu.log"),
                   "benchmark backend param.buffers dtype size_bytes time_us slowest_time_us "
                   "busbw_gb_s wrong status",
                   "bibandwidth cuda-mpi D H int8 1024 - - 1.2505 0 ok\n"
                   "bibandwidth cuda-mpi D H int8 2048 - - 23.45678 0 ok\n"
                   "alltoall mpi - - 4 3.25 3.75 - - ok\n"
                   "alltoall mpi - - 8 13.5 14.25 - - ok\n",
                   "");
    cp_test_expect(cp_test_edited("osu.log", "78              Pass", "78 Fail"), "wrong status",
                   "0 wrong\n- wrong\n- ok\n- ok\n", "");
    cp_test_expect(g_strdup("# OSU MPI Latency Test v7\n# Size Latency (us)\n1 0.50\nwarning\n2 "
                            "0.75\nload:\n64 1.25\n"),
                   "size_bytes time_us", "1 0.5\n2 0.75\n",
                   "in:7: these numbers are not taken for a row: they do not continue the table\n");
    cp_test_expect(g_strdup("# OSU MPI Latency Test v7\n# Size Latency (ns)\n1 0.50\n"),
                   "time_us status", "- truncated\n",
                   "in:2: a table is left out, as its columns or units are unknown\n");
    cp_test_expect(g_strdup("# OSU MPI Latency Test\n# Datatype: MPI_CHAR.\n# Size Latency (us)\n"
                            "1 0.50\n# Datatype: MPI_INT.\n# Size Latency (us)\n"),
                   "time_us status", "0.5 ok\n", "");
}
END_TEST

START_TEST(reads_imb_and_tells_its_megabyte)
{
    cp_test_expect(cp_test_fixture("imb.log"),
                   "benchmark ranks started size_bytes time_us algbw_gb_s status",
                   "latency 2 2027-01-02T18:00:00Z 0 0.95 0 ok\n"
                   "latency 2 2027-01-02T18:00:00Z 1048576 100 10.48576 ok\n"
                   "broadcast 12 2027-01-02T18:00:00Z 512 2.5 - ok\n"
                   "broadcast 12 2027-01-02T18:00:00Z 2097152 - - skipped\n",
                   "");
    cp_test_expect(cp_test_edited("imb.log", "10485.76", "10000.00"), "algbw_gb_s",
                   "0\n10.48576\n-\n-\n", "");
    cp_test_expect(
        cp_test_edited("imb.log", "1048576           40       100.00     10485.76",
                       "1 40 0.10 9.90"),
        "algbw_gb_s", "0\n-\n-\n-\n",
        "in:15: the table above is left without bandwidths: its figures do not show whether a "
        "megabyte is 10^6 or 2^20 bytes\n");
}
END_TEST

START_TEST(the_rest_of_a_split_size_is_no_size)
{
    cp_test_expect(
        cp_test_edited("imb.log", "1048576           40       100.00     10485.76",
                       "1048576 40 100.00 10485.76\n2link is down\n097152 20 200.00 10485.76"),
        "size_bytes", "0\n1048576\n512\n2097152\n",
        "in:14: a row is left out: other output has split its size\n");
}
END_TEST

START_TEST(reads_nvbandwidth)
{
    const char *names = "direction device peer time_us algbw_gb_s busbw_gb_s status";
    cp_test_expect(cp_test_fixture("nvbandwidth.log"), names,
                   "p2p 1 0 - 391.25 391.25 ok\np2p 0 1 - 388.5 388.5 ok\n- - - - - - skipped\n"
                   "host-latency 0 cpu0 0.77258 - - ok\nhost-latency 1 cpu0 0.801 - - ok\n",
                   "");
    cp_test_expect(cp_test_fixture("nvbandwidth.json"), names,
                   "d2d 0 - - 1300.25 2600.5 ok\np2p - - - - - skipped\n", "");
    cp_test_expect(cp_test_edited("nvbandwidth.json", "Waived", "ERROR"), "hosts status detail",
                   "n1 failed all_to_one_read_ce: ERROR\n", "");
}
END_TEST

START_TEST(reads_bandwidthtest_and_does_not_guess_its_megabyte)
{
    cp_test_expect(cp_test_fixture("bandwidthtest.log"),
                   "direction size_bytes algbw_gb_s busbw_gb_s status",
                   "h2d-pageable 32000000 11.5 11.5 ok\nd2d 32000000 115.25 230.5 ok\n", "");
    cp_test_expect(cp_test_edited("bandwidthtest.log", "GB/s", "MB/s"), "busbw_gb_s note",
                   "- 11.5 MB/s as printed\n- 230.5 MB/s as printed\n", NULL);
    cp_test_expect(
        g_strdup(
            "bandwidthTest-D2H-Pinned, Bandwidth = 0.4 GB/s, Time = 0.00001 s, Size = 3000 bytes\n"
            "bandwidthTest-H2D-Paged, Bandwidth = 8.0 GB/s, Time = 0.00125 s, Size = 10000000 "
            "bytes\n"
            "Result = FAIL\n"),
        "direction time_us algbw_gb_s status", "d2h - 0.4 failed\nh2d-pageable 1250 8 failed\n",
        "");
}
END_TEST

START_TEST(a_row_behind_other_text_is_named_and_costs_no_other_row)
{
    cp_test_expect(g_strdup("# OSU MPI Latency Test\n# Size Latency (us)\n1 0.50\n[n1:7] slow 2 "
                            "0.75\n4 0.8x\n8 1.25\nload: 1 0.25\n"),
                   "size_bytes time_us", "1 0.5\n8 1.25\n",
                   "in:4: a row is left out: other text runs into it\n"
                   "in:5: a row is left out: it does not fit the table's header\n");
    cp_test_expect(cp_test_edited("imb.log", "      512 ", "[n1:7] slow 512 "), "size_bytes",
                   "0\n1048576\n2097152\n", "in:19: a row is left out: other text runs into it\n");
    cp_test_expect(cp_test_edited("nvbandwidth.log", " 1    388", "[n1:7] slow 1 388"),
                   "algbw_gb_s", "391.25\n-\n-\n-\n",
                   "in:12: a row is left out: other text runs into it\n");
    cp_test_expect(cp_test_edited("bandwidthtest.log", "32000000\t\t\t11.5", "slow 32000000 11.5"),
                   "direction", "d2d\n", "in:8: a row is left out: other text runs into it\n");
}
END_TEST

START_TEST(osu_passes_only_if_nothing_killed_it)
{
    static const char *const endings[][2] = {
        {"run.sh: line 3:  71 Killed     osu_latency", "failed\n"},
        {"n1: rank 1 died from signal 11", "failed\n"},
        {"n1: rank 1 exited with code 1", "failed\n"},
        {"flux-job: task(s) exited with exit code 1", "failed\n"},
        {"[n1:71:0:71] Caught signal 7 (Bus error)", "failed\n"},
        {"^Csrun: forcing job termination", "truncated\n"},
        {"The user-provided time limit for job execution has been reached:", "truncated\n"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++)
        cp_test_expect(g_strconcat("# OSU MPI Latency Test\n# Size Latency (us)\n1 0.50\n",
                                   endings[i][0], "\n", NULL),
                       "status", endings[i][1], "");
    cp_test_expect(g_strdup("# OSU MPI Init Test\nnprocs: 2, min: 1 ms, max: 3 ms, avg: 2 ms\n"),
                   "benchmark status", "init ok\n", "in:2: left out, as start-up has no columns\n");
}
END_TEST

START_TEST(reads_our_own_output_and_not_its_table)
{
    cp_test_expect(cp_test_fixture("commsperf.log"),
                   "tool param.minbytes dtype size_bytes time_us note status",
                   "commsperf 8 float 8 0.3412 - ok\ncommsperf 8 float 16 0.3398 - ok\n"
                   "commsperf 8 float 32 - no memory skipped\n",
                   "");
    g_autofree char *text = cp_test_fixture("commsperf.log");
    cp_test_expect(g_strndup(text, (gsize)(strstr(text, "#@ columns") - text)),
                   "time_us note status info.command",
                   "0.36 provisional truncated commsperf-allreduce -b 8 # OSU \"x\" Test\n", "");
    cp_test_expect(cp_test_edited("commsperf.log", "#@ end",
                                  "#@ end status=timeout detail=\"rank 1\"\n#@ end"),
                   "status detail", "timeout rank 1\ntimeout rank 1\nskipped rank 1\n", "");
    cp_test_expect(cp_test_edited("commsperf.log", "format=1", "format=2"), "time_us status",
                   "- truncated\n",
                   "in:1: has format 2, and this commsperf reads format 1; upgrade it\n");
    cp_test_expect(cp_test_fixture("record.jsonl"), "benchmark size_bytes time_us status",
                   "memcpy 8 0.0035 ok\nmemcpy 68719476736 - skipped\n", "");
}
END_TEST

static char *prefixed(const char *text, const char *prefix, const char *ending)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *out = g_string_new(NULL);
    for (int i = 0; lines[i] && lines[i + 1]; i++) {
        g_autofree char *clock = g_strdup_printf("%2d", i);
        g_autoptr(GString) now = g_string_new(prefix);
        g_string_replace(now, "PADDED", clock, 0);
        g_string_replace(now, "NOW", g_strdelimit(clock, " ", '0'), 0);
        g_string_append_printf(out, "%s%s%s", now->str, lines[i], ending);
    }
    return g_string_free(out, FALSE);
}

START_TEST(prefixes_and_line_endings_change_nothing)
{
    static const char *const prefixes[] = {"",
                                           "  0: ",
                                           "[0] ",
                                           "[1,0]<stdout>:",
                                           "[prterun-n1-7@1,0]<stdout>: ",
                                           "2027-01-02T18:00:NOW.5Z ",
                                           "[2027-01-02 18:00:NOW] 12: ",
                                           "Jan  2 18:00:NOW n1 job[7]: ",
                                           "[ PADDED.5] ",
                                           "17989128NOW ",
                                           "node-7: ",
                                           "worker-1  | ",
                                           "Sat Jan  2 18:00:NOW 2027[1,0]<stdout>:",
                                           "[pod/w-0/main] ",
                                           "> "};
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    for (const char *const *name = logs; *name; name++) {
        g_autofree char *text = cp_test_fixture(*name), *expected = show(text, -1, everything);
        for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++)
            cp_test_expect(prefixed(text, prefixes[i], endings[i % 3]), everything, expected, "");
    }
}
END_TEST

START_TEST(one_file_holds_any_tools_in_any_order)
{
    for (const char *const *first = logs; *first; first++) {
        for (const char *const *second = logs; *second; second++) {
            g_autofree char *a = cp_test_fixture(*first), *b = cp_test_fixture(*second);
            g_autofree char *of_a = show(a, -1, everything), *of_b = show(b, -1, everything);
            g_autofree char *both = g_strconcat(of_a, of_b, NULL),
                            *labelled = prefixed(a, "0: ", "\n");
            cp_test_expect(g_strconcat(a, "+ next\n", b, NULL), everything, both, "");
            cp_test_expect(g_strconcat(labelled, b, NULL), everything, both, "");
        }
    }
}
END_TEST

START_TEST(labelled_runs_may_interleave)
{
    cp_test_expect(
        g_strdup("0: # OSU MPI Latency Test\n1: # OSU MPI Bandwidth Test\n1: # Size MB/s\n"
                 "0: # Size Latency (us)\n1: 1 2.00\n0: 1 0.50\n0: 2 0.75\n1: 2 4.00\n"),
        "benchmark time_us algbw_gb_s",
        "latency 0.5 -\nlatency 0.75 -\nbandwidth - 0.002\nbandwidth - 0.004\n", "");
}
END_TEST

static void check_cuts(const char *name, const char *last_words)
{
    g_autofree char *text = cp_test_fixture(name), *whole = show(text, -1, figures);
    g_autofree char *allowed =
        g_strconcat("- - - - - -\n8 - - 0.36 - -\n8 - - 0.5 - -\n", whole, NULL);
    g_auto(GStrv) lines = g_strsplit(allowed, "\n", -1);
    gssize end = last_words ? strstr(text, last_words) - text : 0;
    for (gssize length = 0; text[length]; length++) {
        g_auto(CpRead) read = cp_test_read(text, length);
        g_autofree char *shown = cp_test_show(read.results, figures);
        g_auto(GStrv) rows = g_strsplit(shown, "\n", -1);
        for (char **row = rows; *row; row++)
            if (!g_strv_contains((const char *const *)lines, *row))
                ck_abort_msg("%s, cut at %zd, gives %s", name, length, *row);
        const GPtrArray *runs = read.results->runs;
        if (length < end && runs->len && ((CpRun *)runs->pdata[0])->status == CP_STATUS_OK)
            ck_abort_msg("%s, cut at %zd, passes", name, length);
    }
}

START_TEST(a_cut_at_any_byte_gives_no_wrong_figure_and_no_pass)
{
    check_cuts("nccl-tests.log", "0 OK");
    check_cuts("nccl-tests.json", "]}\n");
    check_cuts("commsperf.log", "=ok");
    check_cuts("record.jsonl", "ok\"}");
    check_cuts("imb.log", "# Benchmarking Multi");
    check_cuts("bandwidthtest.log", "PASS");
    check_cuts("nvbandwidth.log", "SUM");
    check_cuts("nvbandwidth.json", "\n}");
    check_cuts("osu.log", NULL);
    check_cuts("rccl-tests.jsonl", NULL);
}
END_TEST

/* Whether each cell of `row` is that of `whole`, or empty. */
static gboolean is_part_of(const char *row, const char *whole)
{
    g_auto(GStrv) cells = g_strsplit(row, " ", -1), all = g_strsplit(whole, " ", -1);
    gboolean agrees = g_strv_length(cells) == g_strv_length(all);
    for (int i = 0; agrees && cells[i]; i++)
        agrees = g_str_equal(cells[i], "-") || g_str_equal(cells[i], all[i]);
    return agrees;
}

static const char labelled_figures[] = "benchmark ranks nodes placement direction method device "
                                       "size_bytes time_us slowest_time_us algbw_gb_s";

static void check_stray_text(const char *name, const char *text, gsize at, const char *whole,
                             const char *stray)
{
    g_autoptr(GString) invaded = g_string_insert(g_string_new(text), (gssize)at, stray);
    g_auto(CpRead) read = cp_test_read(invaded->str, -1);
    g_autofree char *shown = cp_test_show(read.results, labelled_figures);
    g_autofree char *statuses = cp_test_show(read.results, "status");
    if (strcmp(shown, whole) != 0 && !*read.messages && !strstr(statuses, "truncated"))
        ck_abort_msg("%s, with text at byte %zu, silently gives\n%s", name, at, shown);
    g_auto(GStrv) rows = g_strsplit(shown, "\n", -1), true_rows = g_strsplit(whole, "\n", -1);
    for (char **row = rows; *row; row++) {
        char **candidate = true_rows;
        while (*candidate && !is_part_of(*row, *candidate))
            candidate++;
        if (!*candidate && !strstr(*row, " 8 0.36 ")) /* our own provisional figure */
            ck_abort_msg("%s, with text at byte %zu, gives %s", name, at, *row);
    }
}

/* The log is read twice over, so that each of its tables also has one above it. */
START_TEST(stray_text_at_any_byte_loses_no_figure_in_silence_and_falsifies_nothing)
{
    static const char *const strays[] = {"cedar:51:51 [0] NCCL INFO comm 0x5 rank 2\n",
                                         "srun: warning: can't honor --ntasks-per-node\n",
                                         "[cedar:00051] no route to a peer\n"};
    g_autoptr(GRegex) skipped = g_regex_new(".*(Waived|out-of-mem).*\n", 0, 0, NULL);
    for (const char *const *name = logs; *name; name++) {
        g_autofree char *fixture = cp_test_fixture(*name);
        g_autofree char *once = g_regex_replace(skipped, fixture, -1, 0, "", 0, NULL);
        g_autofree char *text = g_strconcat(once, once, NULL);
        g_autofree char *whole = show(text, -1, labelled_figures);
        for (gsize at = 0; text[at]; at++)
            check_stray_text(*name, text, at, whole, strays[at % G_N_ELEMENTS(strays)]);
    }
}
END_TEST

START_TEST(a_table_without_its_title_is_a_run_of_its_own)
{
    const char *names = "benchmark size_bytes status";
    cp_test_expect(cp_test_edited("osu.log", "# OSU MPI All", "# Osrun: late\nSU MPI All"), names,
                   "bibandwidth 1024 ok\nbibandwidth 2048 ok\n- 4 ok\n- 8 ok\n",
                   "in:9: a run may lack labels, as other text runs into this line\n"
                   "in:11: a run may lack labels, as the title above this header is missing or "
                   "garbled\n");
    cp_test_expect(cp_test_edited("imb.log", "# Benchmarking Multi", "#"), names,
                   "latency 0 ok\nlatency 1048576 ok\n- 512 ok\n- 2097152 skipped\n", NULL);
    cp_test_expect(cp_test_edited("osu.log", "# Size       Avg", "# Si[n1:7] late\nze Avg"), names,
                   "bibandwidth 1024 ok\nbibandwidth 2048 ok\nalltoall - truncated\n",
                   "in:12: a table is left out, as its header is missing or garbled\n");
}
END_TEST

START_TEST(a_derived_datatype_has_the_size_that_was_sent)
{
    cp_test_expect(g_strdup("# OSU MPI Bandwidth Test v7.5\n"
                            "# Size      Bandwidth (MB/s)       Transmit Size\n"
                            "1024 250.00 512\nload is high\n2048 500.00 1024\n"),
                   "param.derived_datatype size_bytes count algbw_gb_s note status",
                   "1 512 - 0.25 from a buffer of 1024 bytes ok\n"
                   "1 1024 - 0.5 from a buffer of 2048 bytes ok\n",
                   "");
}
END_TEST

START_TEST(many_faults_are_listed_by_their_lines)
{
    GString *text = g_string_new("# OSU MPI Latency Test\n# Size Latency (us)\n");
    for (int i = 0; i < 20; i++)
        g_string_append(text, i == 15 ? "\n" : "1 2 3\n");
    g_auto(CpRead) read = cp_test_read(text->str, -1);
    ck_assert(
        g_str_has_suffix(read.messages, "\nin: more such faults are in lines 13-17, 19-22\n"));
    g_string_free(text, TRUE);
}
END_TEST

CP_TEST_SUITE("logs", reads_osu, reads_imb_and_tells_its_megabyte,
              the_rest_of_a_split_size_is_no_size, reads_nvbandwidth,
              reads_bandwidthtest_and_does_not_guess_its_megabyte,
              a_row_behind_other_text_is_named_and_costs_no_other_row,
              osu_passes_only_if_nothing_killed_it, reads_our_own_output_and_not_its_table,
              prefixes_and_line_endings_change_nothing, one_file_holds_any_tools_in_any_order,
              labelled_runs_may_interleave, a_cut_at_any_byte_gives_no_wrong_figure_and_no_pass,
              stray_text_at_any_byte_loses_no_figure_in_silence_and_falsifies_nothing,
              a_table_without_its_title_is_a_run_of_its_own,
              a_derived_datatype_has_the_size_that_was_sent, many_faults_are_listed_by_their_lines)
