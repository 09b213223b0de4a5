#include "config.h"

#include <sqlite3.h>

#include "results/number.h"
#include "store/driver.h"

enum { LOCK_WAIT_MS = 3600 * 1000, ROWS_AT_ONCE = 16 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static gboolean fail(sqlite3 *db, GError **error)
{
    return cp_store_refused(error, "%s", sqlite3_errmsg(db));
}

static void close_file(gpointer db)
{
    sqlite3_close(db);
}

static gboolean check_url(const CpUrl *url, const char *schema, GError **error)
{
    if (schema)
        return cp_store_misused(error, "only PostgreSQL has schemas");
    if (!url->name || g_str_equal(url->name, ":memory:"))
        return cp_store_misused(error, "names no file");
    g_autofree char *folder = g_path_get_dirname(url->name);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return cp_store_refused(error, "there is no folder %s%s", folder,
                                *folder == '/' ? "" : "; an absolute path goes as sqlite:////PATH");
    return cp_url_check_options(url, (const char *const[]){NULL}, error);
}

static gpointer open_file(const CpUrl *url, const char *schema, gboolean to_write, GError **error)
{
    if (!check_url(url, schema, error))
        return NULL;
    /* A reader asks for write access too, to undo what a killed upload left. */
    sqlite3 *db;
    g_autofree char *path = g_canonicalize_filename(url->name, NULL);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (to_write ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(path, &db, flags, NULL) != SQLITE_OK) {
        cp_store_refused(error, "%s", g_strerror(sqlite3_system_errno(db)));
        sqlite3_close(db);
        return NULL;
    }
    sqlite3_busy_timeout(db, LOCK_WAIT_MS);
    return db;
}

static void visit_rows(sqlite3_stmt *statement, int *result, CpSqlVisitor *visit, gpointer data)
{
    int count = sqlite3_column_count(statement);
    g_autofree const char **names = g_new(const char *, count),
                          **values = g_new(const char *, count);
    g_autofree char *digits = g_malloc_n((gsize)count, CP_NUMBER_ROOM + 1);
    CpSqlRow row = {names, values, (guint)count, 0};
    for (; *result == SQLITE_ROW; *result = sqlite3_step(statement), row.number++) {
        for (int i = 0; visit && i < count; i++) {
            names[i] = row.number ? names[i] : sqlite3_column_name(statement, i);
            char *number = digits + (gsize)i * (CP_NUMBER_ROOM + 1);
            int type = sqlite3_column_type(statement, i);
            values[i] = type == SQLITE_NULL ? NULL : number;
            if (type == SQLITE_FLOAT) /* its own text has only 15 digits */
                *cp_number_write_real(number, sqlite3_column_double(statement, i)) = '\0';
            else if (type != SQLITE_NULL)
                values[i] = (const char *)sqlite3_column_text(statement, i);
        }
        if (visit)
            visit(&row, data);
    }
}

static gboolean execute(gpointer db, const char *sql, CpSqlVisitor *visit, gpointer data,
                        GError **error)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
        return fail(db, error);
    int result = sqlite3_step(statement);
    visit_rows(statement, &result, visit, data);
    return result == SQLITE_DONE || fail(db, error);
}

static void bind_cell(sqlite3_stmt *statement, int place, const CpColumn *column,
                      const void *record)
{
    if (cp_column_is_empty(column, record))
        sqlite3_bind_null(statement, place);
    else if (column->type == CP_COLUMN_TEXT)
        sqlite3_bind_text(statement, place, CP_CELL_TEXT(record, column), -1, SQLITE_STATIC);
    else if (column->type == CP_COLUMN_INTEGER)
        sqlite3_bind_int64(statement, place, CP_CELL_INTEGER(record, column));
    else
        sqlite3_bind_double(statement, place, CP_CELL_REAL(record, column));
}

/* Inserts from *next on, for as long as `at_once` rows are left. */
static gboolean insert(sqlite3 *db, const CpLoad *load, gsize at_once, gsize *next, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    /* OR FAIL spares each statement a journal of its own; the whole upload is undone anyway. */
    g_string_printf(sql, "INSERT OR FAIL INTO %s %s VALUES ", load->table, load->column_list);
    for (gsize i = 0; i < at_once * load->column_count; i++)
        g_string_append(sql, i == 0 ? "(?" : i % load->column_count ? ",?" : "),(?");
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (sqlite3_prepare_v2(db, g_string_append_c(sql, ')')->str, -1, &statement, NULL) != SQLITE_OK)
        return fail(db, error);
    while (load->count - *next >= at_once) {
        int place = 1;
        for (gsize end = *next + at_once; *next < end; ++*next)
            for (guint c = 0; c < load->column_count; c++)
                bind_cell(statement, place++, &load->columns[c],
                          load->records + *next * load->record_bytes);
        if (sqlite3_step(statement) != SQLITE_DONE)
            return fail(db, error);
        sqlite3_reset(statement);
    }
    return TRUE;
}

static gboolean load_rows(gpointer db, const CpLoad *load, GError **error)
{
    gsize next = 0;
    return insert(db, load, ROWS_AT_ONCE, &next, error) && insert(db, load, 1, &next, error);
}

static void append_quoted(G_GNUC_UNUSED gpointer db, GString *sql, const char *text)
{
    char *quoted = sqlite3_mprintf("%Q", text);
    g_string_append(sql, quoted);
    sqlite3_free(quoted);
}

const CpDriver cp_driver_sqlite = {
    .key_type = "TEXT",
    .text_type = "TEXT",
    .time_type = "TEXT",
    .real_type = "REAL",
    .table_options = "WITHOUT ROWID",
    .create_view = "CREATE VIEW IF NOT EXISTS",
    .find_version_table = "SELECT 1 FROM sqlite_master WHERE name = 'commsperf_schema'",
    .begin_reading = "BEGIN",
    .begin_writing = "BEGIN IMMEDIATE",
    .open = open_file,
    .close = close_file,
    .execute = execute,
    .load = load_rows,
    .append_quoted = append_quoted,
};
