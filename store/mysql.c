#include "config.h"

#include <errmsg.h>
#include <mysql.h>

#include "results/number.h"
#include "store/driver.h"

/* Below the smallest max_allowed_packet that a server has had by default. */
enum { STATEMENT_BYTES = 512 << 10, CONNECT_SECONDS = 10 };

/* Lock names hold for a whole server, and have at most 64 letters. */
#define LOCK_NAME "LEFT(CONCAT('commsperf.', DATABASE()), 64)"

typedef struct {
    MYSQL *server;
    gboolean owes_answer; /* the server works on one INSERT while we write the next */

    /* For LOAD DATA LOCAL, whose "file" is always these rows, whatever name the server asks for. */
    gboolean takes_files;
    const CpLoad *load;
    gsize next_row, sent_bytes;
    GString *lines;
} Connection;

static gboolean fail(const Connection *connection, GError **error)
{
    return cp_store_refused(error, "%s", mysql_error(connection->server));
}

static gboolean await_answer(Connection *connection, GError **error)
{
    gboolean owed = connection->owes_answer;
    connection->owes_answer = FALSE;
    return !owed || mysql_read_query_result(connection->server) == 0 || fail(connection, error);
}

static gboolean send_statement(Connection *connection, const char *sql, gsize length,
                               GError **error)
{
    if (!await_answer(connection, error))
        return FALSE;
    connection->owes_answer = mysql_send_query(connection->server, sql, length) == 0;
    return connection->owes_answer || fail(connection, error);
}

static gboolean execute(gpointer self, const char *sql, CpSqlVisitor *visit, gpointer data,
                        GError **error)
{
    Connection *connection = self;
    if (!send_statement(connection, sql, strlen(sql), error) || !await_answer(connection, error))
        return FALSE;
    MYSQL_RES *result = mysql_use_result(connection->server);
    if (result) {
        guint count = mysql_num_fields(result);
        g_autofree const char **names = g_new(const char *, count);
        for (guint i = 0; i < count; i++)
            names[i] = mysql_fetch_field_direct(result, i)->name;
        for (CpSqlRow row = {.names = names, .count = count};
             (row.values = (const char *const *)mysql_fetch_row(result)); row.number++)
            if (visit)
                visit(&row, data);
    }
    gboolean succeeded = mysql_errno(connection->server) == 0 || fail(connection, error);
    mysql_free_result(result);
    return succeeded;
}

static void close_connection(gpointer self)
{
    Connection *connection = self;
    mysql_close(connection->server);
    g_string_free(connection->lines, TRUE);
    g_free(connection);
}

/* A number, or `null` for an empty cell. FALSE for a text. */
static gboolean append_plain(GString *out, const CpColumn *column, const void *record,
                             const char *null)
{
    if (cp_column_is_empty(column, record)) {
        g_string_append(out, null);
        return TRUE;
    }
    if (column->type == CP_COLUMN_TEXT)
        return FALSE;
    char number[CP_NUMBER_ROOM];
    const char *end = column->type == CP_COLUMN_INTEGER
                          ? cp_number_write_integer(number, CP_CELL_INTEGER(record, column))
                          : cp_number_write_real(number, CP_CELL_REAL(record, column));
    g_string_append_len(out, number, end - number);
    return TRUE;
}

static void append_escaped(GString *out, const char *text)
{
    for (;; text++) {
        gsize length = strcspn(text, "\\\t\n\r");
        g_string_append_len(out, text, (gssize)length);
        text += length;
        if (!*text)
            return;
        g_string_append(out, *text == '\\'   ? "\\\\"
                             : *text == '\t' ? "\\t"
                             : *text == '\n' ? "\\n"
                                             : "\\r");
    }
}

/* Sets `out` to some rows from *next on, as LOAD DATA takes them. */
static void write_lines(GString *out, const CpLoad *load, gsize *next)
{
    for (g_string_truncate(out, 0); *next < load->count && out->len < CP_LOAD_BLOCK_BYTES;
         ++*next) {
        const char *record = load->records + *next * load->record_bytes;
        for (guint c = 0; c < load->column_count; c++) {
            if (!append_plain(out, &load->columns[c], record, "\\N"))
                append_escaped(out, CP_CELL_TEXT(record, &load->columns[c]));
            g_string_append_c(out, c + 1 < load->column_count ? '\t' : '\n');
        }
    }
}

static int open_lines(void **state, G_GNUC_UNUSED const char *name, void *connection)
{
    *state = connection;
    return !((Connection *)connection)->load;
}

static int read_lines(void *self, char *bytes, unsigned room)
{
    Connection *connection = self;
    if (connection->sent_bytes == connection->lines->len) {
        write_lines(connection->lines, connection->load, &connection->next_row);
        connection->sent_bytes = 0;
    }
    gsize count = MIN(room, connection->lines->len - connection->sent_bytes);
    memcpy(bytes, connection->lines->str + connection->sent_bytes, count);
    connection->sent_bytes += count;
    return (int)count;
}

static void close_lines(G_GNUC_UNUSED void *self)
{
}

static int explain_lines(G_GNUC_UNUSED void *self, char *message, unsigned room)
{
    g_strlcpy(message, "the server asked for a file", room);
    return CR_UNKNOWN_ERROR;
}

static void note_takes_files(const CpSqlRow *row, gpointer connection)
{
    ((Connection *)connection)->takes_files = g_strcmp0(row->values[0], "1") == 0;
}

static void set_options(MYSQL *server, const CpUrl *url)
{
    static const struct {
        const char *name;
        enum mysql_option option;
    } files[] = {{"ssl_ca", MYSQL_OPT_SSL_CA},
                 {"ssl_cert", MYSQL_OPT_SSL_CERT},
                 {"ssl_key", MYSQL_OPT_SSL_KEY}};
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++)
        if (cp_fields_get(url->options, files[i].name))
            mysql_options(server, files[i].option, cp_fields_get(url->options, files[i].name));
    if (cp_fields_get(url->options, "ssl_ca"))
        mysql_options(server, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){1});
    /* A URL's host means TCP, where the library would take "localhost" for a socket. */
    if (url->host && !cp_fields_get(url->options, "unix_socket"))
        mysql_options(server, MYSQL_OPT_PROTOCOL, &(guint){MYSQL_PROTOCOL_TCP});
    mysql_options(server, MYSQL_OPT_CONNECT_TIMEOUT, &(guint){CONNECT_SECONDS});
    mysql_options(server, MYSQL_OPT_LOCAL_INFILE, &(guint){1});
    mysql_options(server, MYSQL_SET_CHARSET_NAME, "utf8mb4");
}

static gpointer open_connection(const CpUrl *url, const char *schema,
                                G_GNUC_UNUSED gboolean to_write, GError **error)
{
    static const char *const options[] = {"unix_socket", "ssl_ca",  "ssl_cert",
                                          "ssl_key",     "charset", NULL};
    if (schema || !url->name) {
        cp_store_misused(error, "%s", schema ? "only PostgreSQL has schemas" : "names no database");
        return NULL;
    }
    if (!cp_url_check_options(url, options, error))
        return NULL;
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){.server = mysql_init(NULL), .lines = g_string_new(NULL)};
    mysql_set_local_infile_handler(connection->server, open_lines, read_lines, close_lines,
                                   explain_lines, connection);
    set_options(connection->server, url);
    guint port = url->port ? (guint)g_ascii_strtoull(url->port, NULL, 10) : 0;
    /* Strict, or a value that does not fit would be cut without a word. */
    static const char session[] =
        "SET sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', "
        "autocommit = 0";
    if ((mysql_real_connect(connection->server, url->host, url->user, url->password, url->name,
                            port, cp_fields_get(url->options, "unix_socket"), 0) ||
         fail(connection, error)) &&
        execute(connection, session, NULL, NULL, error) &&
        execute(connection, "SELECT @@local_infile", note_takes_files, connection, error))
        return connection;
    close_connection(connection);
    return NULL;
}

static void append_quoted(gpointer self, GString *sql, const char *text)
{
    gsize length = strlen(text), start = g_string_append_c(sql, '\'')->len;
    g_string_set_size(sql, start + 2 * length);
    gsize used =
        mysql_real_escape_string(((Connection *)self)->server, sql->str + start, text, length);
    g_string_append_c(g_string_truncate(sql, start + used), '\'');
}

static gboolean insert_rows(gpointer self, const CpLoad *load, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    for (gsize i = 0; i < load->count;) {
        g_string_printf(sql, "INSERT INTO %s %s VALUES ", load->table, load->column_list);
        for (; i < load->count && sql->len < STATEMENT_BYTES; i++) {
            const char *record = load->records + i * load->record_bytes;
            for (guint c = 0; c < load->column_count; c++) {
                g_string_append_c(sql, c ? ',' : '(');
                if (!append_plain(sql, &load->columns[c], record, "NULL"))
                    append_quoted(self, sql, CP_CELL_TEXT(record, &load->columns[c]));
            }
            g_string_append(sql, "),");
        }
        if (!send_statement(self, sql->str, sql->len - 1, error))
            return FALSE;
    }
    return TRUE;
}

static void keep_warning(const CpSqlRow *row, gpointer error)
{
    if (row->number == 0)
        cp_store_refused(error, "%s", row->values[row->count - 1]);
}

/* LOAD DATA takes half the time, but MySQL 8 forbids it by default. */
static gboolean load_rows(gpointer self, const CpLoad *load, GError **error)
{
    Connection *connection = self;
    if (!connection->takes_files)
        return insert_rows(self, load, error);
    g_autofree char *sql =
        g_strdup_printf("LOAD DATA LOCAL INFILE 'rows' INTO TABLE %s CHARACTER SET utf8mb4 %s",
                        load->table, load->column_list);
    connection->load = load;
    connection->next_row = 0;
    gboolean sent = execute(connection, sql, NULL, NULL, error);
    connection->load = NULL;
    if (!sent || (mysql_affected_rows(connection->server) == load->count &&
                  mysql_warning_count(connection->server) == 0))
        return sent;
    /* It passes over a row that does not fit, with a mere warning. */
    g_autoptr(GError) warning = NULL;
    return execute(connection, "SHOW WARNINGS LIMIT 1", keep_warning, &warning, error) &&
           cp_store_refused(error, "%s", warning ? warning->message : "some rows were not taken");
}

const CpDriver cp_driver_mysql = {
    .key_type = "VARCHAR(255)",
    .text_type = "MEDIUMTEXT",
    .time_type = "DATETIME",
    .real_type = "DOUBLE",
    .table_options = "ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
    .create_view = "CREATE OR REPLACE SQL SECURITY INVOKER VIEW",
    .find_version_table = "SHOW TABLES LIKE 'commsperf\\_schema'",
    .begin_reading = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
    .begin_writing = "DO GET_LOCK(" LOCK_NAME ", 31536000)",
    .after_writing = "DO RELEASE_LOCK(" LOCK_NAME ")",
    .open = open_connection,
    .close = close_connection,
    .execute = execute,
    .load = load_rows,
    .append_quoted = append_quoted,
};
