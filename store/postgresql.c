#include "config.h"

#include <libpq-fe.h>

#include "store/driver.h"

enum { LONGEST_NAME = 63 };

/* Any number that other programs are unlikely to lock. */
#define LOCK "SELECT pg_advisory_xact_lock(7165065861826045298)"

static gboolean fail(PGconn *connection, const PGresult *result, GError **error)
{
    const char *message = result ? PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY) : NULL;
    message = message ? message : PQerrorMessage(connection);
    return cp_store_refused(error, "%.*s", (int)strcspn(message, "\n"), message);
}

/* Takes the results of what was sent, one row at a time. */
static gboolean collect(PGconn *connection, CpSqlVisitor *visit, gpointer data, GError **error)
{
    gboolean succeeded = TRUE;
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    guint64 number = 0;
    for (PGresult *result; (result = PQgetResult(connection)); PQclear(result)) {
        ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_SINGLE_TUPLE && visit) {
            int count = PQnfields(result);
            g_ptr_array_set_size(texts, 2 * count);
            const char **names = (const char **)texts->pdata, **values = names + count;
            for (int i = 0; i < count; i++) {
                names[i] = PQfname(result, i);
                values[i] = PQgetisnull(result, 0, i) ? NULL : PQgetvalue(result, 0, i);
            }
            visit(&(CpSqlRow){names, values, (guint)count, number++}, data);
        } else if (status != PGRES_SINGLE_TUPLE && status != PGRES_TUPLES_OK &&
                   status != PGRES_COMMAND_OK) {
            succeeded = succeeded && fail(connection, result, error);
            if (status == PGRES_COPY_IN) { /* a broken connection would give it for ever */
                PQclear(result);
                break;
            }
        }
    }
    return succeeded;
}

static gboolean execute(gpointer connection, const char *sql, CpSqlVisitor *visit, gpointer data,
                        GError **error)
{
    if (!collect(connection, NULL, NULL, error))
        return FALSE;
    if (!PQsendQuery(connection, sql))
        return fail(connection, NULL, error);
    PQsetSingleRowMode(connection);
    return collect(connection, visit, data, error);
}

static void append_quoted(gpointer connection, GString *sql, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    char *quoted = PQescapeLiteral(connection, valid, strlen(valid));
    g_string_append(sql, quoted ? quoted : "NULL");
    PQfreemem(quoted);
}

static void note_row(G_GNUC_UNUSED const CpSqlRow *row, gpointer found)
{
    *(gboolean *)found = TRUE;
}

static gboolean enter_schema(PGconn *connection, const char *schema, gboolean create,
                             GError **error)
{
    if (strlen(schema) > LONGEST_NAME)
        return cp_store_misused(error, "a schema's name has at most %d bytes", LONGEST_NAME);
    char *name = PQescapeIdentifier(connection, schema, strlen(schema));
    if (!name)
        return fail(connection, NULL, error);
    g_autofree char *enter = g_strconcat("SET search_path = ", name, NULL);
    g_autofree char *make = g_strconcat(LOCK "; CREATE SCHEMA IF NOT EXISTS ", name, NULL);
    PQfreemem(name);
    /* Looked for first: even IF NOT EXISTS needs the right to create one. */
    gboolean exists = FALSE;
    return execute(connection, enter, NULL, NULL, error) &&
           execute(connection, "SELECT 1 WHERE current_schema() IS NOT NULL", note_row, &exists,
                   error) &&
           (exists || !create || execute(connection, make, NULL, NULL, error));
}

static gboolean check_options(const CpUrl *url, GError **error)
{
    PQconninfoOption *options = PQconndefaults();
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const PQconninfoOption *option = options; option && option->keyword; option++)
        g_ptr_array_add(known, option->keyword);
    g_ptr_array_add(known, NULL);
    gboolean valid =
        !options || cp_url_check_options(url, (const char *const *)known->pdata, error);
    PQconninfoFree(options);
    return valid;
}

static void close_connection(gpointer connection)
{
    PQfinish(connection);
}

static gpointer open_connection(const CpUrl *url, const char *schema, gboolean to_write,
                                GError **error)
{
    if (!check_options(url, error))
        return NULL;
    const char *const settings[][2] = {
        {"user", url->user},
        {"password", url->password},
        {"host", url->host},
        {"port", url->port},
        {"dbname", url->name},
        {"client_encoding", "UTF8"},
        {"fallback_application_name", "commsperf"},
        {"connect_timeout", "10"},
        {"keepalives_idle", "30"},
        {"keepalives_interval", "10"},
    };
    gsize fixed = G_N_ELEMENTS(settings), count = fixed + url->options->len;
    g_autofree const char **keys = g_new0(const char *, count + 1),
                          **values = g_new0(const char *, count + 1);
    for (guint i = 0; i < count; i++) {
        keys[i] = i < fixed ? settings[i][0] : cp_fields_at(url->options, i - fixed)->name;
        values[i] = i < fixed ? settings[i][1] : cp_fields_at(url->options, i - fixed)->value;
    }
    PGconn *connection = PQconnectdbParams(keys, values, 0);
    static const char session[] =
        "SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET extra_float_digits = 3; "
        "SET client_min_messages = 'error'";
    if ((PQstatus(connection) == CONNECTION_OK || fail(connection, NULL, error)) &&
        execute(connection, session, NULL, NULL, error) &&
        (!schema || enter_schema(connection, schema, to_write, error)))
        return connection;
    PQfinish(connection);
    return NULL;
}

static gint64 microseconds_since_2000(const char *time)
{
    enum { UNIX_2000 = 946684800 };
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(time, utc);
    return (g_date_time_to_unix(moment) - UNIX_2000) * G_USEC_PER_SEC;
}

/* Its length, then its bytes. A number and a time have eight, with the highest first. */
static void append_cell(GString *out, const CpColumn *column, const void *record)
{
    const char *text = column->type == CP_COLUMN_TEXT ? CP_CELL_TEXT(record, column) : NULL;
    gboolean is_time = text && strcmp(column->name, "started") == 0;
    guint64 word;
    memcpy(&word, (const char *)record + column->offset, sizeof word);
    word = GUINT64_TO_BE(is_time ? (guint64)microseconds_since_2000(text) : word);
    gint32 length = cp_column_is_empty(column, record) ? -1
                    : text && !is_time                 ? (gint32)strlen(text)
                                                       : (gint32)sizeof word;
    gint32 head = GINT32_TO_BE(length);
    gsize start = out->len, bytes = (gsize)MAX(length, 0);
    g_string_set_size(out, start + sizeof head + bytes);
    memcpy(out->str + start, &head, sizeof head);
    memcpy(out->str + start + sizeof head, text && !is_time ? text : (const char *)&word, bytes);
}

/* COPY's binary format spares both ends the turning of numbers into text and back. */
static gboolean send_rows(PGconn *connection, const CpLoad *load)
{
    static const char header[19] = "PGCOPY\n\377\r\n", trailer[] = "\377\377";
    g_autoptr(GString) out = g_string_new_len(header, sizeof header);
    guint16 cell_count = GUINT16_TO_BE(load->column_count);
    for (gsize i = 0; i < load->count; i++) {
        g_string_append_len(out, (const char *)&cell_count, sizeof cell_count);
        for (guint c = 0; c < load->column_count; c++)
            append_cell(out, &load->columns[c], load->records + i * load->record_bytes);
        if (out->len < CP_LOAD_BLOCK_BYTES)
            continue;
        if (PQputCopyData(connection, out->str, (int)out->len) != 1)
            return FALSE;
        g_string_truncate(out, 0);
    }
    g_string_append(out, trailer);
    return PQputCopyData(connection, out->str, (int)out->len) == 1;
}

static gboolean load_rows(gpointer connection, const CpLoad *load, GError **error)
{
    if (!collect(connection, NULL, NULL, error))
        return FALSE;
    g_autofree char *sql =
        g_strdup_printf("COPY %s %s FROM STDIN (FORMAT binary)", load->table, load->column_list);
    PGresult *result = PQexec(connection, sql);
    gboolean started = PQresultStatus(result) == PGRES_COPY_IN || fail(connection, result, error);
    PQclear(result);
    if (!started)
        return FALSE;
    /* The server finishes while we prepare the next rows, and answers at the next call. */
    return (send_rows(connection, load) && PQputCopyEnd(connection, NULL) == 1) ||
           fail(connection, NULL, error);
}

const CpDriver cp_driver_postgresql = {
    .key_type = "TEXT",
    .text_type = "TEXT",
    .time_type = "TIMESTAMPTZ",
    .real_type = "DOUBLE PRECISION",
    .table_options = "",
    .create_view = "CREATE OR REPLACE VIEW",
    .find_version_table = "SELECT 1 FROM pg_tables WHERE tablename = 'commsperf_schema' AND "
                          "schemaname = ANY (current_schemas(false))",
    .begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    .begin_writing = "BEGIN ISOLATION LEVEL READ COMMITTED; " LOCK,
    .open = open_connection,
    .close = close_connection,
    .execute = execute,
    .load = load_rows,
    .append_quoted = append_quoted,
};
