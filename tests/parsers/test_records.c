#include "config.h"

#include "results/identity.h"
#include "results/number.h"
#include "results/writer.h"
#include "tests/parsers/read.h"
#include "tests/unit.h"

static const char names[] = "run hosts size_bytes time_us busbw_gb_s status env.NCCL_ALGO";
static const char records[] = "r1 n[1,3] 1024 0.25 7.68 ok =Ring\n"
                              "r1 n[1,3] 17179869184 123456.5 260.921 ok =Ring\n"
                              "r2 n4 - - - timeout -\n";

static const char *random_text(CpRandom *random)
{
    static const char *const texts[] = {
        "plain", "a,b;c\td", "say \"x\"", "two\nlines\r\n", " padded ", "=1+1", "'=quoted", "'",
        "-1",    "-x",       "@cell",     "é 日本",         "\\N",      "NULL", "",         "run,"};
    return texts[cp_random_below(random, G_N_ELEMENTS(texts))];
}

static double random_real(CpRandom *random)
{
    double any = cp_random_unit(random) * pow(10, (double)cp_random_below(random, 40) - 20);
    return cp_random_below(random, 2) ? any : (double)cp_random_below(random, 1000000) / 1000;
}

static CpRun *random_run(CpRandom *random, int number)
{
    static const CpStatus statuses[] = {CP_STATUS_OK, CP_STATUS_FAILED, CP_STATUS_TRUNCATED,
                                        CP_STATUS_WRONG};
    CpRun *run = cp_run_new();
    run->id = g_strdup_printf("r%d", number);
    run->status = statuses[cp_random_below(random, G_N_ELEMENTS(statuses))];
    run->detail = g_strdup(random_text(random));
    run->ranks = (gint64)cp_random_below(random, 9);
    g_autofree char *field = g_strconcat("env.X", random_text(random), NULL);
    cp_fields_set(run->fields, field, random_text(random));
    for (guint64 count = number ? cp_random_below(random, 4) : 33000; count > 0; count--) {
        CpMeasurement row = cp_measurement_empty();
        row.size_bytes = (gint64)(cp_random_next(random) >> (1 + cp_random_below(random, 63)));
        row.time_us = random_real(random);
        row.note = random_text(random);
        row.skipped = cp_random_below(random, 5) == 0;
        cp_rows_add(run->rows, &row);
    }
    return run;
}

static char *write_all(const CpResults *results, CpWriteFormat format)
{
    g_autoptr(CpWriter) writer = cp_writer_new(format);
    CpSink sink = cp_writer_sink(writer);
    for (guint i = 0; i < results->runs->len; i++)
        sink.run(sink.self, results->runs->pdata[i], NULL);
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    cp_writer_write(writer, stream);
    fclose(stream);
    return text;
}

START_TEST(a_round_trip_loses_nothing)
{
    CpRandom random = {1};
    g_autoptr(CpResults) results = cp_results_new();
    for (int i = 0; i < 300; i++)
        g_ptr_array_add(results->runs, random_run(&random, i));
    for (CpWriteFormat format = CP_WRITE_CSV; format <= CP_WRITE_JSON_LINES; format++) {
        g_autofree char *text = write_all(results, format);
        g_auto(CpRead) read = cp_test_read(text, -1);
        ck_assert_str_eq(read.messages, "");
        ck_assert_uint_eq(read.results->runs->len, results->runs->len);
        for (guint i = 0; i < results->runs->len; i++)
            ck_assert_uint_eq(cp_run_digest(read.results->runs->pdata[i]).low,
                              cp_run_digest(results->runs->pdata[i]).low);
    }
}
END_TEST

START_TEST(rows_come_back_in_any_order_as_more_cells_start_to_vary)
{
    enum { COUNT = 70000, STEP = 9973 };
    CpRows *rows = cp_rows_new();
    for (int i = 0; i < COUNT; i++) {
        CpMeasurement row = cp_measurement_empty();
        row.size_bytes = i;
        row.root = i / STEP;
        row.note = i % STEP == 5 ? "rare" : NULL;
        cp_rows_add(rows, &row);
        if (i % STEP == 7)
            ck_assert_str_eq(cp_rows_at(rows, (gsize)i - 2)->note, "rare");
    }
    ck_assert_uint_eq(cp_rows_count(rows), COUNT);
    for (int i = COUNT - 1; i >= 0; i--) {
        const CpMeasurement *row = cp_rows_at(rows, (gsize)i);
        if (row->size_bytes != i || row->root != i / STEP || !row->note != (i % STEP != 5) ||
            !isnan(row->time_us))
            ck_abort_msg("row %d has changed", i);
    }
    cp_rows_free(rows);
}
END_TEST

START_TEST(a_json_line_inherits_nothing_from_the_line_above)
{
    cp_test_expect(
        g_strdelimit(g_strdup("{'run':'r1','size_bytes':8,'time_us':1,'status':'ok'}\n"
                              "{'run':'r1','size_bytes':16,'status':'ok'}\n"
                              "{'run':'r1','ranks':2,'size_bytes':8,'status':'ok'}\n"
                              "{'run':'r2','size_bytes':8,'ranks':4,'status':'ok'}\n"
                              "{'run':'r2','size_bytes':16,'status':'ok','colour':'red'}\n"
                              "{'run':'r3','size_bytes':8,'time_us':[1],'status':'ok'}\n"
                              "{'run':'r4','size_bytes':8}\n"),
                     "'", '"'),
        "run ranks size_bytes time_us status",
        "r1 - 8 1 ok\nr1 - 16 - ok\nr1 2 8 - ok\nr2 4 8 - ok\nr2 - 16 - ok\n"
        "r3 - - - truncated\nr4 - - - truncated\n",
        "in:5: unknown keys, such as 'colour', are left out\n"
        "in:6: left out, as time_us '...' is not a number\n"
        "in:7: left out, as status '' is not ok, wrong, failed, timeout, truncated or skipped\n");
}
END_TEST

START_TEST(numbers_agree_with_the_c_library)
{
    CpRandom random = {2};
    for (int i = 0; i < 100000; i++) {
        double value = random_real(&random), back;
        char text[CP_NUMBER_ROOM + 1];
        *cp_number_write_real(text, value) = '\0';
        if (strtod(text, NULL) != value || !cp_number_read_real(text, &back) || back != value)
            ck_abort_msg("%.17g became %s", value, text);
    }
}
END_TEST

START_TEST(a_formula_is_written_as_text)
{
    const char *const cases[][2] = {{"=cmd()", "'=cmd()"}, {"-b 8", "'-b 8"}, {"@x", "'@x"},
                                    {"+a", "'+a"},         {"-1", "-1"},      {"a=b", "a=b"},
                                    {" =x", "\"' =x\""}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) out = g_string_new(NULL);
        cp_csv_append_text(out, cases[i][0]);
        ck_assert_str_eq(out->str, cases[i][1]);
    }
}
END_TEST

START_TEST(a_spreadsheet_changes_nothing)
{
    cp_test_expect(cp_test_fixture("records.csv"), names, records, "");
    cp_test_expect(g_strdup("\xef\xbb\xbfsep=;\r\nAcceptance;;\r\n\r\n"
                            "Status;Run;Hosts;Size Bytes;time_us;busbw_gb_s;ENV.NCCL_ALGO;\r\n"
                            "OK;r1;n[1,3];1.024;0,25;7,68;'=Ring;\r\n"
                            "timeout;r2;n4\r\n;;;;;;;\r\n"
                            "ok;r1;n[1,3];17.179.869.184;123.456,5;260,921;'=Ring;"),
                   names, records, "");
    cp_test_expect(g_strdup("\"run\"\t\"hosts\"\t\"size_bytes\"\t\"time_us\"\t\"busbw_gb_"
                            "s\"\t\"status\"\t\"env.NCCL_ALGO\"\n"
                            "r1\tn[1,3]\t1024.0\t2.5E-01\t7.68\tok\t=Ring\n"
                            "r1\tn[1,3]\t\"17,179,869,184\"\t\"123,456.50\"\t260.921\tok\t=Ring\n"
                            "r2\tn4\t\"\"\t#N/A\t\"\"\ttimeout\t\"\"\n"),
                   names, records, "");
}
END_TEST

START_TEST(a_number_that_is_in_doubt_is_refused)
{
    cp_test_expect(
        cp_test_edited("records.csv", "17179869184", "1.71799E+10"), "size_bytes status",
        "1024 truncated\n- timeout\n",
        "in:3: left out, as size_bytes '1.71799E+10' has lost digits; have the spreadsheet "
        "show that column as whole numbers\n");
    cp_test_expect(g_strdup("size_bytes,time_us\n8,\"1,234\"\n"), "time_us status", "- truncated\n",
                   "in:2: left out, as time_us '1,234' may have a decimal comma or a thousands "
                   "separator; save it without either\n");
    cp_test_expect(cp_test_edited("records.csv", "timeout", "fine"), "status",
                   "ok\nok\ntruncated\n",
                   "in:4: left out, as status 'fine' is not ok, wrong, failed, timeout, truncated "
                   "or skipped\n");
    cp_test_expect(cp_test_edited("records.csv", ",,,,timeout,\n", ",8,12"), "run", "r1\nr1\n",
                   "in:4: left out, as it has 7 cells and the header 10\n");
}
END_TEST

START_TEST(reads_the_csv_of_nvcomms_perf)
{
    cp_test_expect(
        cp_test_fixture("nvcomms-perf.csv"),
        "name benchmark system hosts ranks started env.NCCL_ALGO param.local_register placement "
        "time_us wrong status",
        "ring allreduce birch n[1,3] 16 2027-01-02T18:00:00Z Ring 1 out-of-place 30.5 0 ok\n"
        "ring allreduce birch n[1,3] 16 2027-01-02T18:00:00Z Ring 1 in-place 29.5 - ok\n"
        "plain sendrecv birch n[1,3] 16 - default 2 out-of-place 50.25 3 wrong\n",
        "");
}
END_TEST

CP_TEST_SUITE("records", a_round_trip_loses_nothing,
              rows_come_back_in_any_order_as_more_cells_start_to_vary,
              a_json_line_inherits_nothing_from_the_line_above, numbers_agree_with_the_c_library,
              a_formula_is_written_as_text, a_spreadsheet_changes_nothing,
              a_number_that_is_in_doubt_is_refused, reads_the_csv_of_nvcomms_perf)
