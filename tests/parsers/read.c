#include "config.h"
#include "tests/parsers/read.h"

#include <check.h>

#include "parsers/batch.h"
#include "results/cells.h"
#include "results/records.h"

CpRead cp_test_read(const char *text, gssize length)
{
    g_autoptr(CpBatch) batch =
        cp_batch_read_bytes("in", text, length < 0 ? strlen(text) : (gsize)length);
    CpResults *results = cp_results_new();
    CpSink sink = cp_results_sink(results);
    cp_batch_feed(batch, &sink, NULL);
    GString *messages = g_string_new(NULL);
    for (guint i = 0; i < cp_batch_messages(batch)->len; i++)
        g_string_append_printf(messages, "%s\n", (char *)cp_batch_messages(batch)->pdata[i]);
    return (CpRead){results, g_string_free(messages, FALSE), cp_batch_is_whole(batch)};
}

void cp_test_read_clear(CpRead *read)
{
    cp_results_free(read->results);
    g_free(read->messages);
}

static void show_cell(GString *out, const char *name, const CpRun *run, const CpMeasurement *row)
{
    const CpColumn *column = cp_cells_row_column(name);
    const void *record = column ? (const void *)row : run;
    column = column ? column : cp_cells_run_column(name);
    if (!column)
        g_string_append(out,
                        cp_fields_get(run->fields, name) ? cp_fields_get(run->fields, name) : "-");
    else if (cp_column_is_empty(column, record))
        g_string_append_c(out, '-');
    else if (column->type == CP_COLUMN_TEXT)
        g_string_append(out, CP_CELL_TEXT(record, column));
    else if (column->type == CP_COLUMN_INTEGER)
        g_string_append_printf(out, "%" G_GINT64_FORMAT, CP_CELL_INTEGER(record, column));
    else
        g_string_append_printf(out, "%.15g", CP_CELL_REAL(record, column));
}

char *cp_test_show(const CpResults *results, const char *names)
{
    g_auto(GStrv) wanted = g_strsplit(names, " ", -1);
    GString *out = g_string_new(NULL);
    for (guint r = 0; r < results->runs->len; r++) {
        CpRun *run = results->runs->pdata[r];
        for (gsize i = 0; i < cp_records_count(run); i++) {
            CpStatus status;
            const CpMeasurement *row = cp_records_at(run, i, &status);
            for (char **name = wanted; *name; name++) {
                if (g_str_equal(*name, "status"))
                    g_string_append(out, cp_status_name(status));
                else
                    show_cell(out, *name, run, row);
                g_string_append_c(out, name[1] ? ' ' : '\n');
            }
        }
    }
    return g_string_free(out, FALSE);
}

char *cp_test_fixture(const char *name)
{
    g_autofree char *path = g_build_filename(CP_SOURCE_DIR, "tests/fixtures/logs", name, NULL);
    char *text;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

char *cp_test_edited(const char *name, const char *old, const char *replacement)
{
    g_autofree char *original = cp_test_fixture(name);
    GString *text = g_string_new(original);
    ck_assert_uint_gt(g_string_replace(text, old, replacement, 0), 0);
    return g_string_free(text, FALSE);
}

void cp_test_expect(char *text, const char *names, const char *records, const char *messages)
{
    g_auto(CpRead) read = cp_test_read(text, -1);
    g_autofree char *shown = cp_test_show(read.results, names);
    ck_assert_msg(g_str_equal(shown, records), "got\n%sexpected\n%s", shown, records);
    if (messages)
        ck_assert_str_eq(read.messages, messages);
    g_free(text);
}
