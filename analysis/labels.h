/* The dimensions along which measurements differ, as named texts. Names and values are interned
 * (g_intern_string): equal texts are equal pointers, and last as long as the program. */
#pragma once
#include "results/run.h"

typedef enum {
    /* Not a dimension: the range of sizes, the command line, what a row's columns already say. */
    CP_DIMENSION_NONE,
    /* What was measured: benchmark, nodes, ranks, dtype, op, placement, group, direction, method,
     * residence, threads, root. */
    CP_DIMENSION_OPERATION,
    /* What the user chose: backend, name, tool, env.NAME, param.NAME. */
    CP_DIMENSION_SETTING,
    /* Where: system, hosts, and a row's host, device and peer. */
    CP_DIMENSION_PLACE,
    /* What was found there: info.nccl_version, info.gpu, info.env.NAME and the like. */
    CP_DIMENSION_PLATFORM,
} CpDimension;

CpDimension cp_dimension_of(const char *name);

typedef struct {
    const char *name, *value;
} CpLabel;

typedef GArray CpLabels; /* of CpLabel, in a fixed order of names; free with g_array_unref */

/* Says which dimensions count. Wherever one is taken, NULL counts all. */
typedef gboolean (*CpDimensionFilter)(const char *name, gconstpointer data);

/* Filters. The data of the last is an array of names that ends with NULL. */
gboolean cp_dimension_is_operation(const char *name, gconstpointer unused);
gboolean cp_dimension_is_not_place(const char *name, gconstpointer unused);
gboolean cp_dimension_is_among(const char *name, gconstpointer names);

CpLabels *cp_labels_new(void);
CpLabels *cp_labels_of_run(const CpRun *run);
CpLabels *cp_labels_filter(const CpLabels *labels, CpDimensionFilter counts, gconstpointer data);

/* Adds a label that is not there yet. NULL adds nothing, nor do the fillers for "left to the
 * library" (a variable's "default") and "does not apply" (op "none", root -1). */
void cp_labels_add(CpLabels *labels, const char *name, const char *value);

/* The same for a text or integer cell of a run or a row. */
void cp_labels_add_cell(CpLabels *labels, const CpColumn *column, const void *record);

const char *cp_labels_get(const CpLabels *labels, const char *name); /* NULL if absent */

/* An environment variable, whether the test set it or it was in force anyway. */
const char *cp_labels_variable(const CpLabels *labels, const char *variable);

/* `fallback` if the label is absent or no whole number. */
gint64 cp_labels_integer(const CpLabels *labels, const char *name, gint64 fallback);

static inline const CpLabel *cp_labels_at(const CpLabels *labels, guint index)
{
    return &g_array_index(labels, CpLabel, index);
}

/* For hash tables with CpLabels as keys. */
guint cp_labels_hash(gconstpointer labels);
gboolean cp_labels_equal(gconstpointer a, gconstpointer b);

/* Such a table, which owns its keys. */
GHashTable *cp_labels_table_new(void);

/* Adds `item` to the array in `groups` that such a table holds for `key`, which it takes over. */
void cp_labels_group(GHashTable *table, GPtrArray *groups, CpLabels *key, gpointer item);

/* The order of names within CpLabels: the most telling first. */
int cp_labels_compare_names(const char *a, const char *b);

/* "allreduce, 2 nodes, 16 ranks, float, NCCL_ALGO=Ring". The caller frees the result. */
char *cp_labels_describe(const CpLabels *labels);

/* The same, of the benchmark, the scale and the labels in `names` (which ends with NULL) only. */
char *cp_labels_title(const CpLabels *labels, const char *const *names);

/* "NCCL_ALGO" for "env.NCCL_ALGO"; a part of `name`. */
const char *cp_labels_short_name(const char *name);

/* A file's name, with '*' for the digits that number the launches. The caller frees it. */
char *cp_labels_file_pattern(const char *source);
