#include "config.h"
#include "analysis/sizes.h"

#include "core/bytes.h"

char *cp_sizes_describe_range(gint64 first_bytes, gint64 last_bytes)
{
    if (last_bytes < 0)
        return g_strdup("no size");
    if (first_bytes == last_bytes)
        return g_strdup(cp_bytes_format(first_bytes).text);
    return g_strconcat(cp_bytes_format(MAX(first_bytes, 0)).text, " to ",
                       cp_bytes_format(last_bytes).text, NULL);
}

int cp_sizes_compare(gconstpointer a, gconstpointer b)
{
    gint64 left = *(const gint64 *)a, right = *(const gint64 *)b;
    return (left > right) - (left < right);
}

void cp_size_list_clear(CpSizeList *list)
{
    g_clear_pointer(&list->ends, g_array_unref);
}

void cp_size_list_offer(CpSizeList *list, gint64 size_bytes, gboolean belongs)
{
    if (belongs && !list->ends)
        list->ends = g_array_new(FALSE, FALSE, sizeof(gint64));
    if (belongs && list->open)
        g_array_index(list->ends, gint64, list->ends->len - 1) = size_bytes;
    else if (belongs)
        g_array_append_vals(list->ends, (gint64[]){size_bytes, size_bytes}, 2);
    list->open = belongs;
    list->count += belongs;
}

char *cp_size_list_describe(const CpSizeList *list)
{
    if (list->count == 0)
        return NULL;
    const gint64 *ends = (const gint64 *)list->ends->data;
    guint ranges = list->ends->len / 2;
    if (ranges == 2) {
        g_autofree char *first = cp_sizes_describe_range(ends[0], ends[1]);
        g_autofree char *second = cp_sizes_describe_range(ends[2], ends[3]);
        return g_strconcat(first, ", ", second, NULL);
    }
    g_autofree char *span = cp_sizes_describe_range(ends[0], ends[2 * ranges - 1]);
    return ranges == 1 ? g_steal_pointer(&span)
                       : g_strdup_printf("%u sizes from %s", list->count, span);
}
