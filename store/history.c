#include "config.h"
#include "store/history.h"

#include <stdio.h>

#include "core/collective.h"
#include "results/cells.h"
#include "results/number.h"
#include "results/records.h"
#include "store/schema.h"

enum { PAGE_RUNS = 1024 };

/* A mistyped one must not pass for a missing file, whose name would be shown with its password. */
static gboolean is_meant_for_url(const char *input)
{
    return strstr(input, "://") ||
           (!g_file_test(input, G_FILE_TEST_EXISTS) &&
            g_regex_match_simple("^ *(postgres|mysql|mariadb).*:.*@|password *=", input,
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0));
}

gboolean cp_history_recognise(const char *input)
{
    static const char magic[] = "SQLite format 3";
    if (!g_file_test(input, G_FILE_TEST_IS_REGULAR))
        return is_meant_for_url(input);
    char head[sizeof magic] = "";
    FILE *file = fopen(input, "rb");
    gboolean matches =
        file && fread(head, sizeof head, 1, file) == 1 && !memcmp(head, magic, sizeof head);
    if (file)
        fclose(file);
    return matches;
}

CpUrl *cp_history_locate(const char *input, GError **error)
{
    return is_meant_for_url(input) ? cp_url_parse(input, error) : cp_url_for_sqlite(input);
}

/* A day alone stands for its first second, or as an end for its last. */
static gboolean add_moment(CpDatabase *database, GString *where, gboolean is_end, const char *value,
                           GError **error)
{
    g_autoptr(CpRun) probe = cp_run_new();
    gboolean is_day = strlen(value) == strlen("2027-01-02");
    g_autofree char *moment = g_strconcat(value,
                                          !is_day  ? NULL
                                          : is_end ? "T23:59:59"
                                                   : "T00:00:00",
                                          NULL);
    if (!cp_cells_set_run(probe, "started", moment))
        return cp_store_misused(error,
                                "%s: '%s' is not a date such as 2027-01-31 or 2027-01-31T18:00:00Z",
                                database->shown, value);
    g_autofree char *time = cp_database_time(probe->started);
    cp_database_append_quoted(
        database, g_string_append(where, is_end ? " AND started <= " : " AND started >= "), time);
    return TRUE;
}

static gboolean add_filter(CpDatabase *database, GString *where, const char *name,
                           const char *value, GError **error)
{
    gboolean is_start = g_str_equal(name, "since"), is_end = g_str_equal(name, "until");
    if (is_start || is_end)
        return add_moment(database, where, is_end, value, error);
    if (g_str_equal(name, "date"))
        return add_moment(database, where, FALSE, value, error) &&
               add_moment(database, where, TRUE, value, error);
    g_auto(GStrv) choices = g_strsplit(value, ",", -1);
    g_string_append_printf(where, " AND \"%s\" IN ", name);
    for (char **choice = choices; *choice; choice++) {
        const CpColumn *column = cp_cells_run_column(name);
        gint64 number;
        if (column && column->type == CP_COLUMN_INTEGER &&
            !cp_number_read_integer(*choice, &number))
            return cp_store_misused(error, "%s: %s takes whole numbers", database->shown, name);
        CpCollectiveKind kind =
            g_str_equal(name, "benchmark") ? cp_collective_find(*choice) : CP_COLLECTIVE_UNKNOWN;
        cp_database_append_quoted(database, g_string_append_c(where, choice == choices ? '(' : ','),
                                  kind == CP_COLLECTIVE_UNKNOWN ? *choice
                                                                : cp_collective_name(kind));
    }
    g_string_append_c(where, ')');
    return TRUE;
}

typedef struct {
    gint64 key, row_count, rows_read;
    CpRun *run;
} Entry;

/* Some runs, in order of their keys. Their fields and rows come in that order too. */
typedef struct {
    CpBacklog *backlog;
    GArray *entries;
    guint next;
    GPtrArray *columns; /* of a row, for each of the result's; or NULL */
    guint64 runs;
    CpNode *node;
} Page;

static gint64 integer_of(const char *text)
{
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

static CpStatus status_of(const char *text)
{
    CpStatus status = CP_STATUS_TRUNCATED;
    cp_status_parse(text ? text : "", &status);
    return status;
}

static void take_run(const CpSqlRow *row, gpointer data)
{
    Page *page = data;
    Entry entry = {.run = cp_run_new()};
    for (guint i = 0; i < row->count; i++) {
        if (g_str_equal(row->names[i], "run_key"))
            entry.key = integer_of(row->values[i]);
        else if (g_str_equal(row->names[i], "row_count"))
            entry.row_count = integer_of(row->values[i]);
        else if (g_str_equal(row->names[i], "status"))
            entry.run->status = status_of(row->values[i]);
        else
            cp_cells_set_run(entry.run, row->names[i], row->values[i]);
    }
    g_array_append_val(page->entries, entry);
}

/* Adds the runs before the one with `key`, which are complete once the rows have passed them. */
static Entry *advance(Page *page, gint64 key, gboolean hand_on)
{
    for (; page->next < page->entries->len; page->next++) {
        Entry *entry = &g_array_index(page->entries, Entry, page->next);
        if (entry->key >= key)
            return entry->key == key ? entry : NULL;
        if (!hand_on)
            continue;
        if (entry->rows_read < entry->row_count)
            cp_run_worsen(entry->run, CP_STATUS_TRUNCATED,
                          "some of its rows are missing from the database");
        cp_backlog_add_run(page->backlog, entry->run);
        g_clear_pointer(&entry->run, cp_run_unref);
        page->runs++;
    }
    return NULL;
}

static void take_field(const CpSqlRow *row, gpointer page)
{
    Entry *entry = advance(page, integer_of(row->values[0]), FALSE);
    if (entry && row->values[1])
        cp_fields_set(entry->run->fields, row->values[1], row->values[2]);
}

static void take_row(const CpSqlRow *row, gpointer data)
{
    Page *page = data;
    if (row->number == 0) {
        g_ptr_array_set_size(page->columns, 0);
        for (guint i = 0; i < row->count; i++)
            g_ptr_array_add(page->columns, (gpointer)cp_cells_row_column(row->names[i]));
    }
    Entry *entry = advance(page, integer_of(row->values[0]), TRUE);
    if (!entry)
        return;
    CpMeasurement measurement = cp_measurement_empty();
    for (guint i = 0; i < row->count; i++)
        if (row->values[i] && page->columns->pdata[i] &&
            !cp_cells_set(page->columns->pdata[i], &measurement, row->values[i]))
            return;
    entry->rows_read++;
    cp_records_add(entry->run, &measurement, status_of(row->values[1]));
}

static gboolean fill_page(CpDatabase *database, Page *page, GError **error)
{
    g_autoptr(GString) keys = g_string_new("WHERE run_key IN ");
    for (guint i = 0; i < page->entries->len; i++)
        g_string_append_printf(keys, "%c%" G_GINT64_FORMAT, i ? ',' : '(',
                               g_array_index(page->entries, Entry, i).key);
    g_string_append(keys, ") ORDER BY m.run_key");
    g_autofree char *fields =
        g_strconcat("SELECT run_key, name, value FROM run_fields m ", keys->str, NULL);
    g_autofree char *rows = g_strconcat("SELECT run_key, status, m.* FROM measurements m ",
                                        keys->str, ", m.position", NULL);
    page->next = 0;
    if (!cp_database_query(database, fields, take_field, page, error))
        return FALSE;
    page->next = 0;
    if (!cp_database_query(database, rows, take_row, page, error))
        return FALSE;
    advance(page, G_MAXINT64, TRUE);
    return TRUE;
}

static void clear_entry(gpointer entry)
{
    g_clear_pointer(&((Entry *)entry)->run, cp_run_unref);
}

static gboolean read_runs(CpDatabase *database, const char *where, Page *page, GError **error)
{
    for (gint64 last = 0;; last = g_array_index(page->entries, Entry, page->entries->len - 1).key) {
        g_array_set_size(page->entries, 0);
        g_autofree char *sql = g_strdup_printf(
            "SELECT * FROM runs WHERE run_key > %" G_GINT64_FORMAT "%s ORDER BY run_key LIMIT %d",
            last, where, PAGE_RUNS);
        if (!cp_database_query(database, sql, take_run, page, error))
            return FALSE;
        if (page->entries->len == 0)
            return TRUE;
        if (!fill_page(database, page, error))
            return FALSE;
    }
}

static void hand_on_node(Page *page)
{
    if (page->node)
        cp_backlog_add_node(page->backlog, page->node);
    g_clear_pointer(&page->node, cp_node_unref);
}

static void take_fact(const CpSqlRow *row, gpointer data)
{
    Page *page = data;
    const char *const *values = row->values;
    if (!page->node || strcmp(page->node->job, values[0]) != 0 ||
        strcmp(page->node->host, values[1]) != 0) {
        hand_on_node(page);
        page->node = cp_node_new(values[0], values[1]);
    }
    cp_fields_set(page->node->facts, values[2], values[3]);
}

static gboolean read_nodes(CpDatabase *database, const char *where, Page *page, GError **error)
{
    g_autofree char *sql = g_strconcat("SELECT job, host, name, value FROM node_facts WHERE job IN "
                                       "(SELECT job FROM runs WHERE run_key > 0",
                                       where, ") ORDER BY job, host", NULL);
    gboolean succeeded = cp_database_query(database, sql, take_fact, page, error);
    hand_on_node(page);
    return succeeded;
}

gboolean cp_history_read(CpUrl *url, CpBacklog *backlog, GError **error)
{
    g_autoptr(GArray) filters = cp_fields_new();
    for (const char *const *name = cp_url_filters; *name; name++) {
        g_autofree char *value = cp_url_take_option(url, *name);
        cp_fields_set(filters, *name, value);
    }
    g_autoptr(CpDatabase) database = cp_database_open(url, FALSE, error);
    if (!database)
        return FALSE;
    g_autoptr(GString) where = g_string_new(NULL);
    for (guint i = 0; i < filters->len; i++)
        if (!add_filter(database, where, cp_fields_at(filters, i)->name,
                        cp_fields_at(filters, i)->value, error))
            return FALSE;

    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, clear_entry);
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    Page page = {.backlog = backlog, .entries = entries, .columns = columns};
    return cp_database_execute(database, database->driver->begin_reading, error) &&
           cp_schema_prepare(database, FALSE, error) &&
           read_runs(database, where->str, &page, error) &&
           read_nodes(database, where->str, &page, error) &&
           (page.runs > 0 ||
            cp_store_refused(error, "%s: %s", url->shown,
                             filters->len ? "no run matches the filters" : "holds no runs"));
}
