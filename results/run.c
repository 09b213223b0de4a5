#include "config.h"
#include "results/run.h"

#define COLUMN(field, type)                                                                        \
    {                                                                                              \
#field, CP_COLUMN_##type, offsetof(CpRun, field)                                           \
    }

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
