#include "config.h"
#include "results/records.h"

gsize cp_records_count(CpRun *run)
{
    gsize count = cp_rows_count(run->rows);
    if (count > 0 && run->status == CP_STATUS_OK)
        return count;
    for (gsize i = 0; i < count; i++)
        if (!cp_rows_at(run->rows, i)->skipped)
            return count;
    return count + 1;
}

const CpMeasurement *cp_records_at(CpRun *run, gsize index, CpStatus *status)
{
    static _Thread_local CpMeasurement empty;
    const CpMeasurement *row = &empty;
    if (index < cp_rows_count(run->rows))
        row = cp_rows_at(run->rows, index);
    else
        empty = cp_measurement_empty();
    *status = row->skipped ? CP_STATUS_SKIPPED : run->status;
    return row;
}

void cp_records_add(CpRun *run, CpMeasurement *row, CpStatus status)
{
    const CpColumn *filled = cp_measurement_columns;
    while (filled->name && cp_column_is_empty(filled, row))
        filled++;
    if (filled->name) {
        row->skipped = status == CP_STATUS_SKIPPED;
        cp_rows_add(run->rows, row);
        if (row->skipped)
            status = CP_STATUS_OK;
    }
    cp_run_worsen(run, status, NULL);
}
