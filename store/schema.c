#include "config.h"
#include "store/schema.h"

#define INTEGER(type, field)                                                                       \
    {                                                                                              \
#field, CP_COLUMN_INTEGER, offsetof(type, field)                                           \
    }
#define TEXT(type, field)                                                                          \
    {                                                                                              \
#field, CP_COLUMN_TEXT, offsetof(type, field)                                              \
    }

typedef struct {
    const char *name;
    CpColumn keys[4];       /* the primary key */
    const CpColumn *shared; /* with the CSV; or NULL */
    CpColumn own[5];
    const char *constraints;
} Table;

static const Table tables[] = {
    [CP_TABLE_RUNS] = {"runs",
                       {INTEGER(CpStoredRun, run_key)},
                       cp_run_columns,
                       {TEXT(CpStoredRun, status), INTEGER(CpStoredRun, row_count),
                        TEXT(CpStoredRun, digest), TEXT(CpStoredRun, object_url)},
                       ", UNIQUE (run)"},
    [CP_TABLE_MEASUREMENTS] = {"measurements",
                               {INTEGER(CpStoredRow, run_key), INTEGER(CpStoredRow, position)},
                               cp_measurement_columns,
                               {TEXT(CpStoredRow, status)},
                               ""},
    [CP_TABLE_RUN_FIELDS] = {"run_fields",
                             {INTEGER(CpStoredField, run_key), TEXT(CpStoredField, name)},
                             NULL,
                             {TEXT(CpStoredField, value)},
                             ""},
    [CP_TABLE_NODE_FACTS] = {"node_facts",
                             {TEXT(CpStoredField, job), TEXT(CpStoredField, host),
                              TEXT(CpStoredField, name)},
                             NULL,
                             {TEXT(CpStoredField, value)},
                             ""},
};

static GArray *list_columns(const Table *table)
{
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(CpColumn));
    const CpColumn *const parts[] = {table->keys, table->shared, table->own};
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        for (const CpColumn *column = parts[i]; column && column->name; column++)
            g_array_append_val(columns, *column);
    return columns;
}

static const char *sql_type(const CpDriver *driver, const Table *table, const CpColumn *column)
{
    if (column->type != CP_COLUMN_TEXT)
        return column->type == CP_COLUMN_INTEGER ? "BIGINT" : driver->real_type;
    if (g_str_equal(column->name, "started"))
        return driver->time_type;
    gboolean is_key = cp_column_find(table->keys, column->name) || g_str_equal(column->name, "run");
    return is_key ? driver->key_type : driver->text_type;
}

static gboolean create_table(CpDatabase *database, const Table *table, GError **error)
{
    g_autoptr(GArray) columns = list_columns(table);
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "CREATE TABLE IF NOT EXISTS %s (", table->name);
    for (guint i = 0; i < columns->len; i++) {
        const CpColumn *column = &g_array_index(columns, CpColumn, i);
        g_string_append_printf(sql, "\"%s\" %s, ", column->name,
                               sql_type(database->driver, table, column));
    }
    for (const CpColumn *key = table->keys; key->name; key++)
        g_string_append_printf(sql, "%s\"%s\"", key == table->keys ? "PRIMARY KEY (" : ", ",
                               key->name);
    g_string_append_printf(sql, ")%s) %s", table->constraints, database->driver->table_options);
    return cp_database_execute(database, sql->str, error);
}

static gboolean create_view(CpDatabase *database, GError **error)
{
    g_autoptr(GString) sql = g_string_new(database->driver->create_view);
    g_string_append(sql, " records AS SELECT r.run_key");
    for (const CpColumn *column = cp_run_columns; column->name; column++)
        g_string_append_printf(sql, ", r.\"%s\"", column->name);
    for (const CpColumn *column = cp_measurement_columns; column->name; column++)
        g_string_append_printf(sql, ", m.\"%s\"", column->name);
    g_string_append(
        sql, ", m.status, r.object_url FROM runs r JOIN measurements m ON m.run_key = r.run_key");
    return cp_database_execute(database, sql->str, error);
}

/* MySQL commits each of these at once, so they can be repeated, and the version comes last. */
static gboolean create_all(CpDatabase *database, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        if (!create_table(database, &tables[i], error))
            return FALSE;
    g_autofree char *mark =
        g_strdup_printf("INSERT INTO commsperf_schema VALUES (%d)", CP_SCHEMA_VERSION);
    return create_view(database, error) &&
           cp_database_execute(
               database, "CREATE TABLE IF NOT EXISTS commsperf_schema (version BIGINT PRIMARY KEY)",
               error) &&
           cp_database_execute(database, mark, error);
}

gboolean cp_schema_prepare(CpDatabase *database, gboolean create, GError **error)
{
    gint64 found, version = CP_NO_INTEGER;
    if (!cp_database_query_integer(database, database->driver->find_version_table, &found, error) ||
        (found != CP_NO_INTEGER &&
         !cp_database_query_integer(database, "SELECT MAX(version) FROM commsperf_schema", &version,
                                    error)))
        return FALSE;
    if (version == CP_NO_INTEGER)
        return create ? create_all(database, error)
                      : cp_store_refused(error, "%s: nothing has been uploaded there",
                                         database->shown);
    return version == CP_SCHEMA_VERSION ||
           cp_store_refused(error,
                            "%s: has schema version %" G_GINT64_FORMAT
                            ", and this commsperf knows version %d; upgrade it",
                            database->shown, version, CP_SCHEMA_VERSION);
}

/* Most columns are empty in any one kind of run, and cost nothing if they are not sent. */
static void drop_unused(GArray *columns, GArray *records)
{
    guint size = g_array_get_element_size(records), used = 0;
    for (guint i = 0; i < records->len; i++) {
        for (guint c = used; c < columns->len; c++) {
            CpColumn column = g_array_index(columns, CpColumn, c);
            if (cp_column_is_empty(&column, records->data + (gsize)i * size))
                continue;
            g_array_index(columns, CpColumn, c) = g_array_index(columns, CpColumn, used);
            g_array_index(columns, CpColumn, used++) = column;
        }
    }
    g_array_set_size(columns, used);
}

gboolean cp_schema_insert(CpDatabase *database, CpTableName table, GArray *records, GError **error)
{
    if (records->len == 0)
        return TRUE;
    g_autoptr(GArray) columns = list_columns(&tables[table]);
    drop_unused(columns, records);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < columns->len; i++)
        g_string_append_printf(list, "%s\"%s\"", i ? ", " : "(",
                               g_array_index(columns, CpColumn, i).name);
    CpLoad load = {tables[table].name,
                   g_string_append_c(list, ')')->str,
                   &g_array_index(columns, CpColumn, 0),
                   columns->len,
                   records->data,
                   g_array_get_element_size(records),
                   records->len};
    gboolean loaded = cp_database_load(database, &load, error);
    g_array_set_size(records, 0);
    return loaded;
}
