#include "config.h"
#include "results/rows.h"

#include <errno.h>
#include <unistd.h>

#include "core/error.h"

enum { BLOCK_ROWS = 8192 };
#define BLOCK_BYTES (BLOCK_ROWS * sizeof(CpMeasurement))

struct CpRows {
    GArray *newest; /* of CpMeasurement: the rows after the spilled blocks */
    int spill_fd;
    gsize spilled_blocks;
    CpMeasurement *loaded; /* one spilled block, read back */
    gsize loaded_block;
};

CpRows *cp_rows_new(void)
{
    CpRows *rows = g_new0(CpRows, 1);
    rows->newest = g_array_new(FALSE, FALSE, sizeof(CpMeasurement));
    rows->spill_fd = -1;
    rows->loaded_block = G_MAXSIZE;
    return rows;
}

void cp_rows_free(CpRows *rows)
{
    if (rows->spill_fd >= 0)
        close(rows->spill_fd);
    g_array_unref(rows->newest);
    g_free(rows->loaded);
    g_free(rows);
}

/* The spill file stands in for memory, so losing it ends the program, as g_malloc would. */
static G_NORETURN void die_of_spill(const char *cause)
{
    g_printerr("commsperf: cannot keep rows in %s: %s; set TMPDIR to a folder with room\n",
               g_get_tmp_dir(), cause);
    exit(CP_EXIT_FAILURE);
}

static void spill(CpRows *rows)
{
    if (rows->spill_fd < 0) {
        g_autofree char *path = NULL;
        GError *error = NULL;
        rows->spill_fd = g_file_open_tmp("commsperf-XXXXXX", &path, &error);
        if (rows->spill_fd < 0)
            die_of_spill(error->message);
        unlink(path);
    }
    errno = ENOSPC; /* a short write sets none */
    if (write(rows->spill_fd, rows->newest->data, BLOCK_BYTES) != (gssize)BLOCK_BYTES)
        die_of_spill(g_strerror(errno));
    rows->spilled_blocks++;
    g_array_set_size(rows->newest, 0);
}

void cp_rows_add(CpRows *rows, const CpMeasurement *row)
{
    CpMeasurement copy = *row;
    guint held = rows->newest->len;
    const CpMeasurement *last = held ? &g_array_index(rows->newest, CpMeasurement, held - 1) : NULL;
    for (const CpColumn *column = cp_measurement_columns; column->name; column++) {
        const char *text = column->type == CP_COLUMN_TEXT ? CP_CELL_TEXT(&copy, column) : NULL;
        if (!text)
            continue;
        const char *above = last ? CP_CELL_TEXT(last, column) : NULL;
        CP_CELL_TEXT(&copy, column) = g_strcmp0(above, text) == 0 ? above : g_intern_string(text);
    }
    if (held == BLOCK_ROWS)
        spill(rows);
    g_array_append_val(rows->newest, copy);
}

gsize cp_rows_count(const CpRows *rows)
{
    return rows->spilled_blocks * BLOCK_ROWS + rows->newest->len;
}

const CpMeasurement *cp_rows_at(CpRows *rows, gsize index)
{
    gsize block = index / BLOCK_ROWS;
    if (block == rows->spilled_blocks)
        return &g_array_index(rows->newest, CpMeasurement, index % BLOCK_ROWS);
    if (block != rows->loaded_block) {
        if (!rows->loaded)
            rows->loaded = g_malloc(BLOCK_BYTES);
        if (pread(rows->spill_fd, rows->loaded, BLOCK_BYTES, (off_t)(block * BLOCK_BYTES)) !=
            (gssize)BLOCK_BYTES)
            die_of_spill(g_strerror(errno));
        rows->loaded_block = block;
    }
    return &rows->loaded[index % BLOCK_ROWS];
}
