#include "config.h"
#include "results/run.h"

#define COLUMN(field, type)                                                                        \
    {                                                                                              \
#field, CP_COLUMN_##type, offsetof(CpRun, field)                                           \
    }

enum { LONGEST_WARNINGS = 16 << 10 };

const CpColumn cp_run_columns[] = {
    {"run", CP_COLUMN_TEXT, offsetof(CpRun, id)},
    COLUMN(launch, TEXT),
    COLUMN(job, TEXT),
    COLUMN(name, TEXT),
    COLUMN(source, TEXT),
    COLUMN(tool, TEXT),
    COLUMN(system, TEXT),
    COLUMN(started, TEXT),
    COLUMN(hosts, TEXT),
    COLUMN(benchmark, TEXT),
    COLUMN(backend, TEXT),
    COLUMN(nodes, INTEGER),
    COLUMN(ranks, INTEGER),
    COLUMN(repetition, INTEGER),
    COLUMN(detail, TEXT),
    COLUMN(warnings, TEXT),
    {0},
};

CpRun *cp_run_new(void)
{
    CpRun *run = g_atomic_rc_box_new0(CpRun);
    for (const CpColumn *column = cp_run_columns; column->name; column++)
        cp_column_clear(column, run);
    run->status = CP_STATUS_TRUNCATED;
    run->fields = cp_fields_new();
    run->rows = cp_rows_new();
    return run;
}

CpRun *cp_run_ref(CpRun *run)
{
    return g_atomic_rc_box_acquire(run);
}

static void clear_run(gpointer data)
{
    CpRun *run = data;
    for (const CpColumn *column = cp_run_columns; column->name; column++)
        if (column->type == CP_COLUMN_TEXT)
            g_free((char *)CP_CELL_TEXT(run, column));
    g_array_unref(run->fields);
    cp_rows_free(run->rows);
}

void cp_run_unref(CpRun *run)
{
    g_atomic_rc_box_release_full(run, clear_run);
}

void cp_run_set_text(char **cell, const char *value)
{
    char *copy = g_strdup(value);
    g_free(*cell);
    *cell = copy;
}

void cp_run_worsen(CpRun *run, CpStatus status, const char *detail)
{
    static const int badness[] = {
        [CP_STATUS_SKIPPED] = 0, [CP_STATUS_OK] = 1,     [CP_STATUS_TRUNCATED] = 2,
        [CP_STATUS_TIMEOUT] = 3, [CP_STATUS_FAILED] = 4, [CP_STATUS_WRONG] = 5,
    };
    if (badness[status] < badness[run->status])
        return;
    if (detail && (status != run->status || !run->detail))
        cp_run_set_text(&run->detail, detail);
    run->status = status;
}

void cp_run_warn(CpRun *run, const char *warning)
{
    if (run->warnings && strlen(run->warnings) > LONGEST_WARNINGS)
        warning = "further warnings are left out";
    if (run->warnings && strstr(run->warnings, warning))
        return;
    g_autofree char *old = run->warnings;
    run->warnings = old ? g_strconcat(old, "; ", warning, NULL) : g_strdup(warning);
}

void cp_run_change_rows(CpRun *run, void (*change)(CpMeasurement *row, gconstpointer data),
                        gconstpointer data)
{
    CpRows *changed = cp_rows_new();
    for (gsize i = 0; i < cp_rows_count(run->rows); i++) {
        CpMeasurement row = *cp_rows_at(run->rows, i);
        change(&row, data);
        cp_rows_add(changed, &row);
    }
    cp_rows_free(run->rows);
    run->rows = changed;
}
