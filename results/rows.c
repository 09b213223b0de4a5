#include "config.h"
#include "results/rows.h"

#include "results/spool.h"

enum { BLOCK_ROWS = 32768, RECENT_TEXTS = 64, ROW_WORDS = sizeof(CpMeasurement) / sizeof(guint64) };
G_STATIC_ASSERT(ROW_WORDS <= 64 && sizeof(CpMeasurement) % sizeof(guint64) == 0);

/* Texts are interned, so their addresses stand for them, and every cell is one word. */
typedef union {
    CpMeasurement row;
    guint64 words[ROW_WORDS];
} Row;

/* Most cells are the same in all rows of a run. A block holds those once, and the rest by row. */
typedef struct {
    Row shown;       /* the row that was last asked for */
    guint64 varying; /* a bit for each word that differs among the rows */
    guint width;     /* the count of those bits */
    guint count, capacity;
    guint64 *words; /* NULL while width is 0 */
} Block;

struct CpRows {
    Block newest;

    /* The full blocks before it; NULL while there are none. */
    CpSpool *spool;
    GArray *extents; /* of Extent */
    Block *loaded;
    gsize loaded_number;
};

typedef struct {
    guint64 offset, bytes;
} Extent;

static const Row *show(Block *block, gsize index)
{
    gsize at = index * block->width;
    for (guint64 left = block->varying; left; left &= left - 1)
        block->shown.words[__builtin_ctzll(left)] = block->words[at++];
    return &block->shown;
}

static void put(Block *block, gsize index, const Row *row)
{
    gsize at = index * block->width;
    for (guint64 left = block->varying; left; left &= left - 1)
        block->words[at++] = row->words[__builtin_ctzll(left)];
}

static void widen(Block *block, guint64 varying)
{
    Block narrow = *block;
    block->varying = varying;
    block->width = (guint)__builtin_popcountll(varying);
    block->words = g_new(guint64, (gsize)block->capacity * block->width);
    for (guint i = 0; i < block->count; i++)
        put(block, i, show(&narrow, i));
    g_free(narrow.words);
}

static void append(Block *block, const Row *row)
{
    if (block->count == 0)
        block->shown = *row;
    guint64 varying = block->varying;
    for (int word = 0; word < ROW_WORDS; word++)
        varying |= (guint64)(row->words[word] != block->shown.words[word]) << word;
    if (varying != block->varying)
        widen(block, varying);
    if (block->count == block->capacity) {
        block->capacity = MIN(2 * block->capacity + 16, BLOCK_ROWS);
        block->words = g_renew(guint64, block->words, (gsize)block->capacity * block->width);
    }
    put(block, block->count++, row);
}

static gsize measure_words(const Block *block)
{
    return (gsize)block->count * block->width * sizeof *block->words;
}

static void pack_block(const Block *block, GString *out)
{
    g_string_append_len(out, (const char *)block, offsetof(Block, capacity));
    g_string_append_len(out, (const char *)block->words, (gssize)measure_words(block));
}

static void unpack_block(Block *block, const char *packed)
{
    g_free(block->words);
    memcpy(block, packed, offsetof(Block, capacity));
    block->capacity = block->count;
    block->words = g_memdup2(packed + offsetof(Block, capacity), measure_words(block));
}

CpRows *cp_rows_new(void)
{
    return g_new0(CpRows, 1);
}

void cp_rows_free(CpRows *rows)
{
    if (rows->spool) {
        cp_spool_free(rows->spool);
        g_array_unref(rows->extents);
        g_free(rows->loaded->words);
        g_free(rows->loaded);
    }
    g_free(rows->newest.words);
    g_free(rows);
}

static void spill_if_full(CpRows *rows)
{
    if (rows->newest.count < BLOCK_ROWS)
        return;
    if (!rows->spool) {
        rows->spool = cp_spool_new();
        rows->extents = g_array_new(FALSE, FALSE, sizeof(Extent));
        rows->loaded = g_new0(Block, 1);
        rows->loaded_number = G_MAXSIZE;
    }
    g_autoptr(GString) packed = g_string_new(NULL);
    pack_block(&rows->newest, packed);
    Extent extent = {cp_spool_append(rows->spool, packed->str, packed->len), packed->len};
    g_array_append_val(rows->extents, extent);
    g_free(rows->newest.words);
    rows->newest = (Block){0};
}

static gsize count_spilled_blocks(const CpRows *rows)
{
    return rows->spool ? rows->extents->len : 0;
}

static Block *find_block(CpRows *rows, gsize index)
{
    gsize number = index / BLOCK_ROWS;
    if (number == count_spilled_blocks(rows))
        return &rows->newest;
    if (number != rows->loaded_number) {
        Extent extent = g_array_index(rows->extents, Extent, number);
        g_autofree char *packed = g_malloc(extent.bytes);
        cp_spool_read(rows->spool, extent.offset, packed, extent.bytes);
        unpack_block(rows->loaded, packed);
        rows->loaded_number = number;
    }
    return rows->loaded;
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

void cp_rows_add(CpRows *rows, const CpMeasurement *row)
{
    Row copy = {.row = *row};
    for (const CpColumn *column = cp_measurement_columns; column->name; column++)
        if (column->type == CP_COLUMN_TEXT && CP_CELL_TEXT(row, column))
            CP_CELL_TEXT(&copy.row, column) = intern(CP_CELL_TEXT(row, column));
    spill_if_full(rows);
    append(&rows->newest, &copy);
}

gsize cp_rows_count(const CpRows *rows)
{
    return count_spilled_blocks(rows) * BLOCK_ROWS + rows->newest.count;
}

const CpMeasurement *cp_rows_at(CpRows *rows, gsize index)
{
    return &show(find_block(rows, index), index % BLOCK_ROWS)->row;
}

void cp_rows_pack(CpRows *rows, gsize *next, GString *out)
{
    const Block *block = find_block(rows, *next);
    pack_block(block, out);
    *next += block->count;
}

void cp_rows_unpack(CpRows *rows, const char *packed)
{
    Block block = {0};
    unpack_block(&block, packed);
    if (block.count > 0)
        spill_if_full(rows);
    if (rows->newest.count == 0) {
        rows->newest = block;
        return;
    }
    for (guint i = 0; i < block.count; i++) {
        spill_if_full(rows);
        append(&rows->newest, show(&block, i));
    }
    g_free(block.words);
}
