#include "config.h"
#include "results/cells.h"

#include "results/number.h"

const CpColumn *cp_cells_row_column(const char *name)
{
    static GHashTable *by_name;
    if (g_once_init_enter(&by_name)) {
        GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
        for (const CpColumn *column = cp_measurement_columns; column->name; column++)
            g_hash_table_insert(table, (char *)column->name, (CpColumn *)column);
        g_once_init_leave(&by_name, table);
    }
    return g_hash_table_lookup(by_name, name);
}

const CpColumn *cp_cells_run_column(const char *name)
{
    return cp_column_find(cp_run_columns, name);
}

gboolean cp_cells_is_field(const char *name)
{
    return g_str_has_prefix(name, "env.") || g_str_has_prefix(name, "param.") ||
           g_str_has_prefix(name, "info.");
}

/* pandas writes 8.0 for 8 once a column has gaps, and nccl-tests 1.2e+07 for a count. */
static gboolean read_whole(const char *text, gint64 *value)
{
    double real;
    if (cp_number_read_integer(text, value))
        return TRUE;
    if (!cp_number_read_real(text, &real) || real != floor(real) || fabs(real) > 0x1p53)
        return FALSE;
    *value = (gint64)real;
    return TRUE;
}

gboolean cp_cells_set(const CpColumn *column, void *record, const char *text)
{
    if (!text)
        cp_column_clear(column, record);
    else if (column->type == CP_COLUMN_INTEGER)
        return read_whole(text, &CP_CELL_INTEGER(record, column));
    else if (column->type == CP_COLUMN_REAL)
        return cp_number_read_real(text, &CP_CELL_REAL(record, column));
    else
        CP_CELL_TEXT(record, column) = text;
    return TRUE;
}

static gboolean set_started(CpRun *run, const char *text)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) given = g_date_time_new_from_iso8601(text, utc);
    g_autoptr(GDateTime) moment = given ? g_date_time_to_utc(given) : NULL;
    if (!moment || g_date_time_get_year(moment) < 1000)
        return FALSE;
    g_free(run->started);
    run->started = g_date_time_format(moment, "%FT%TZ");
    return TRUE;
}

gboolean cp_cells_set_run(CpRun *run, const char *name, const char *text)
{
    if (cp_cells_is_field(name)) {
        cp_fields_set(run->fields, name, text);
        return TRUE;
    }
    const CpColumn *column = cp_cells_run_column(name);
    if (!column)
        return TRUE;
    if (column->type != CP_COLUMN_TEXT)
        return cp_cells_set(column, run, text);
    if (text && column->offset == offsetof(CpRun, started))
        return set_started(run, text);
    cp_run_set_text((char **)&CP_CELL_TEXT(run, column), text);
    return TRUE;
}

const char *cp_cells_expected(const char *name)
{
    const CpColumn *column = cp_cells_row_column(name);
    if (strcmp(name, "started") == 0)
        return "an ISO 8601 time";
    if (column && column->type == CP_COLUMN_TEXT)
        return "a text";
    return column && column->type == CP_COLUMN_REAL ? "a number" : "a whole number";
}
