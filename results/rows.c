#include "config.h"
#include "results/rows.h"

#include "results/spool.h"

enum { BLOCK_ROWS = 8192, RECENT_TEXTS = 64 };
#define BLOCK_BYTES (BLOCK_ROWS * sizeof(CpMeasurement))

struct CpRows {
    CpMeasurement *newest; /* the rows after the spilled blocks */
    gsize held, capacity;
    CpSpool *spilled;
    gsize spilled_blocks;
    CpMeasurement *loaded; /* one spilled block, read back */
    gsize loaded_block;
};

CpRows *cp_rows_new(void)
{
    CpRows *rows = g_new0(CpRows, 1);
    rows->loaded_block = G_MAXSIZE;
    return rows;
}

void cp_rows_free(CpRows *rows)
{
    g_clear_pointer(&rows->spilled, cp_spool_free);
    g_free(rows->newest);
    g_free(rows->loaded);
    g_free(rows);
}

/* g_intern_string takes a lock, and rows repeat a handful of words. */
static const char *intern(const char *text)
{
    static _Thread_local const char *recent[RECENT_TEXTS];
    const char **slot = &recent[g_str_hash(text) % RECENT_TEXTS];
    if (!*slot || strcmp(*slot, text) != 0) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        *slot = g_intern_string(valid);
    }
    return *slot;
}

void cp_rows_add_interned(CpRows *rows, const CpMeasurement *row)
{
    CpMeasurement copy = *row; /* it may be one of these rows */
    if (rows->held == BLOCK_ROWS) {
        if (!rows->spilled)
            rows->spilled = cp_spool_new();
        cp_spool_append(rows->spilled, rows->newest, BLOCK_BYTES);
        rows->spilled_blocks++;
        rows->held = 0;
    } else if (rows->held == rows->capacity) {
        rows->capacity = MIN(rows->capacity + rows->capacity / 4 + 4, BLOCK_ROWS);
        rows->newest = g_renew(CpMeasurement, rows->newest, rows->capacity);
    }
    rows->newest[rows->held++] = copy;
}

void cp_rows_add(CpRows *rows, const CpMeasurement *row)
{
    CpMeasurement copy = *row;
    for (const CpColumn *column = cp_measurement_columns; column->name; column++)
        if (column->type == CP_COLUMN_TEXT && CP_CELL_TEXT(&copy, column))
            CP_CELL_TEXT(&copy, column) = intern(CP_CELL_TEXT(&copy, column));
    cp_rows_add_interned(rows, &copy);
}

gsize cp_rows_count(const CpRows *rows)
{
    return rows->spilled_blocks * BLOCK_ROWS + rows->held;
}

const CpMeasurement *cp_rows_at(CpRows *rows, gsize index)
{
    gsize block = index / BLOCK_ROWS;
    if (block == rows->spilled_blocks)
        return &rows->newest[index % BLOCK_ROWS];
    if (block != rows->loaded_block) {
        if (!rows->loaded)
            rows->loaded = g_malloc(BLOCK_BYTES);
        cp_spool_read(rows->spilled, block * BLOCK_BYTES, rows->loaded, BLOCK_BYTES);
        rows->loaded_block = block;
    }
    return &rows->loaded[index % BLOCK_ROWS];
}
