/* Sets of measured sizes, in words. The caller frees each text. */
#pragma once
#include <glib.h>

/* "8 B", "8 B to 1 KiB", or "no size" for a barrier's. */
char *cp_sizes_describe_range(gint64 first_bytes, gint64 last_bytes);

/* Orders two gint64, for sorting and searching. */
int cp_sizes_compare(gconstpointer a, gconstpointer b);

/* Start from a zeroed one. */
typedef struct {
    GArray *ends; /* of gint64: the first and last size of each range */
    guint count;
    gboolean open;
} CpSizeList;

void cp_size_list_clear(CpSizeList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CpSizeList, cp_size_list_clear)

/* Takes every measured size in turn, since one that does not belong ends a range. */
void cp_size_list_offer(CpSizeList *list, gint64 size_bytes, gboolean belongs);

/* "8 B to 1 KiB, 4 KiB", or "12 sizes from 8 B to 1 MiB" for more ranges. NULL for no size. */
char *cp_size_list_describe(const CpSizeList *list);
