#include "config.h"
#include "store/database.h"

extern const CpDriver cp_driver_sqlite, cp_driver_postgresql, cp_driver_mysql;

static const struct {
    const char *schemes[3];
    const char *package;
    const CpDriver *driver; /* NULL if this build lacks it */
} kinds[] = {
    {
        {"sqlite"},
        .package = "libsqlite3-dev",
#ifdef HAVE_SQLITE
        .driver = &cp_driver_sqlite,
#endif
    },
    {
        {"postgresql", "postgres"},
        .package = "libpq-dev",
#ifdef HAVE_POSTGRESQL
        .driver = &cp_driver_postgresql,
#endif
    },
    {
        {"mysql", "mariadb"},
        .package = "libmariadb-dev",
#ifdef HAVE_MYSQL
        .driver = &cp_driver_mysql,
#endif
    },
};

static const CpDriver *find_driver(const char *scheme, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!g_strv_contains(kinds[i].schemes, scheme))
            continue;
        if (!kinds[i].driver)
            cp_store_misused(error,
                             "this commsperf was built without %s; install %s and build it again",
                             kinds[i].schemes[0], kinds[i].package);
        return kinds[i].driver;
    }
    cp_store_misused(error, "unknown kind of database; choose from sqlite, postgresql and mysql");
    return NULL;
}

CpDatabase *cp_database_open(CpUrl *url, gboolean to_write, GError **error)
{
    g_autofree char *schema = cp_url_take_option(url, "schema");
    const CpDriver *driver = find_driver(url->scheme, error);
    gpointer connection = driver ? driver->open(url, schema, to_write, error) : NULL;
    if (!connection) {
        g_prefix_error(error, "%s: ", url->shown);
        return NULL;
    }
    CpDatabase *database = g_new(CpDatabase, 1);
    *database = (CpDatabase){driver, connection, g_strdup(url->shown)};
    return database;
}

void cp_database_close(CpDatabase *database)
{
    database->driver->close(database->connection);
    g_free(database->shown);
    g_free(database);
}

static gboolean blame(const CpDatabase *database, GError **error)
{
    g_prefix_error(error, "%s: ", database->shown);
    return FALSE;
}

gboolean cp_database_query(CpDatabase *database, const char *sql, CpSqlVisitor *visit,
                           gpointer data, GError **error)
{
    return database->driver->execute(database->connection, sql, visit, data, error) ||
           blame(database, error);
}

gboolean cp_database_execute(CpDatabase *database, const char *sql, GError **error)
{
    return cp_database_query(database, sql, NULL, NULL, error);
}

static void keep_integer(const CpSqlRow *row, gpointer value)
{
    if (row->values[0])
        *(gint64 *)value = g_ascii_strtoll(row->values[0], NULL, 10);
}

gboolean cp_database_query_integer(CpDatabase *database, const char *sql, gint64 *value,
                                   GError **error)
{
    *value = CP_NO_INTEGER;
    return cp_database_query(database, sql, keep_integer, value, error);
}

gboolean cp_database_load(CpDatabase *database, const CpLoad *load, GError **error)
{
    return database->driver->load(database->connection, load, error) || blame(database, error);
}

void cp_database_append_quoted(CpDatabase *database, GString *sql, const char *text)
{
    database->driver->append_quoted(database->connection, sql, text);
}

char *cp_database_time(const char *started)
{
    return started ? g_strdelimit(g_strndup(started, strcspn(started, "Z")), "T", ' ') : NULL;
}
