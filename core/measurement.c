#include "config.h"
#include "core/measurement.h"

#include <math.h>
#include <string.h>

#define COLUMN(field, type)                                                                        \
    {                                                                                              \
#field, CP_COLUMN_##type, offsetof(CpMeasurement, field)                                   \
    }

const CpColumn cp_measurement_columns[] = {
    COLUMN(dtype, TEXT),
    COLUMN(op, TEXT),
    COLUMN(placement, TEXT),
    COLUMN(group, TEXT),
    COLUMN(host, TEXT),
    COLUMN(device, TEXT),
    COLUMN(peer, TEXT),
    COLUMN(direction, TEXT),
    COLUMN(method, TEXT),
    COLUMN(residence, TEXT),
    COLUMN(threads, INTEGER),
    COLUMN(root, INTEGER),
    COLUMN(elapsed_s, REAL),
    COLUMN(size_bytes, INTEGER),
    COLUMN(count, INTEGER),
    COLUMN(time_us, REAL),
    COLUMN(time_low_us, REAL),
    COLUMN(time_high_us, REAL),
    COLUMN(time_mean_us, REAL),
    COLUMN(time_p99_us, REAL),
    COLUMN(time_max_us, REAL),
    COLUMN(algbw_gb_s, REAL),
    COLUMN(busbw_gb_s, REAL),
    COLUMN(peak_percent, REAL),
    COLUMN(overlap_percent, REAL),
    COLUMN(cpu_time_us, REAL),
    COLUMN(samples, INTEGER),
    COLUMN(converged, INTEGER),
    COLUMN(wrong, INTEGER),
    COLUMN(slowest_rank, INTEGER),
    COLUMN(slowest_host, TEXT),
    COLUMN(slowest_time_us, REAL),
    COLUMN(note, TEXT),
    {0},
};

CpMeasurement cp_measurement_empty(void)
{
    static _Thread_local CpMeasurement row; /* made once, since readers ask for millions */
    if (row.count != CP_NO_INTEGER)
        for (const CpColumn *column = cp_measurement_columns; column->name; column++)
            cp_column_clear(column, &row);
    return row;
}

const CpColumn *cp_column_find(const CpColumn *columns, const char *name)
{
    for (; columns->name; columns++)
        if (strcmp(columns->name, name) == 0)
            return columns;
    return NULL;
}

void cp_column_clear(const CpColumn *column, void *record)
{
    if (column->type == CP_COLUMN_TEXT)
        CP_CELL_TEXT(record, column) = NULL;
    else if (column->type == CP_COLUMN_INTEGER)
        CP_CELL_INTEGER(record, column) = CP_NO_INTEGER;
    else
        CP_CELL_REAL(record, column) = NAN;
}
