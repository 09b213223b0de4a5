/* One row of results, and the table of its columns, which every writer and reader walks.
 * An empty cell is NULL, CP_NO_INTEGER or NAN. */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CP_NO_INTEGER INT64_MIN

typedef struct {
    /* What was measured. */
    const char *dtype, *op;
    const char *placement; /* "out-of-place" or "in-place" */
    const char *group;     /* a split's group, a rail or a NUMA node; empty for the whole run */
    const char *host;      /* where, if narrower than the run: a sender, or a group's hosts */
    const char *device;    /* the GPU or NIC on `host` */
    const char *peer;      /* the other end: a host or a GPU */
    const char *direction, *method;
    const char *residence; /* whether the data sat in a cache or in memory */
    int64_t threads, root, size_bytes, count;
    double elapsed_s; /* when, in a run that measures one thing repeatedly */

    /* The figures. */
    double time_us, time_low_us, time_high_us;
    double time_mean_us, time_p99_us, time_max_us;
    double algbw_gb_s, busbw_gb_s;
    double peak_percent; /* of the hardware's theoretical peak */
    double overlap_percent, cpu_time_us;
    int64_t samples, converged, wrong;
    int64_t slowest_rank;
    const char *slowest_host;
    double slowest_time_us;
    const char *note;

    bool skipped; /* the tool left this size out; shown in the `status` column */
} CpMeasurement;

typedef enum { CP_COLUMN_TEXT, CP_COLUMN_INTEGER, CP_COLUMN_REAL } CpColumnType;

typedef struct {
    const char *name;
    CpColumnType type;
    size_t offset;
} CpColumn;

extern const CpColumn cp_measurement_columns[]; /* ends with a NULL name */

/* Every cell empty. Start each row from this: a zeroed one claims a time of 0. */
CpMeasurement cp_measurement_empty(void);

/* The column of that name in a table, or NULL. */
const CpColumn *cp_column_find(const CpColumn *columns, const char *name);

/* A column's cell in `record`, as an lvalue. */
#define CP_CELL_TEXT(record, column) (*(const char **)((char *)(record) + (column)->offset))
#define CP_CELL_INTEGER(record, column) (*(int64_t *)((char *)(record) + (column)->offset))
#define CP_CELL_REAL(record, column) (*(double *)((char *)(record) + (column)->offset))

static inline bool cp_column_is_empty(const CpColumn *column, const void *record)
{
    if (column->type == CP_COLUMN_TEXT)
        return !CP_CELL_TEXT(record, column);
    if (column->type == CP_COLUMN_INTEGER)
        return CP_CELL_INTEGER(record, column) == CP_NO_INTEGER;
    return isnan(CP_CELL_REAL(record, column));
}

void cp_column_clear(const CpColumn *column, void *record);
