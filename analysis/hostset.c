#include "config.h"
#include "analysis/hostset.h"

#include <gio/gio.h>

#include "core/hostlist.h"

enum { MOST_LISTED = 1 << 24 };

int cp_names_compare(gconstpointer a, gconstpointer b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

char *cp_hosts_join(GPtrArray *hosts)
{
    g_ptr_array_sort(hosts, cp_names_compare);
    return cp_hostlist_compress((const char *const *)hosts->pdata, hosts->len);
}

CpHostSet *cp_host_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

guint cp_host_set_add(CpHostSet *set, const char *list)
{
    char **names = list ? cp_hostlist_expand(list, NULL) : NULL;
    guint count = 0;
    for (; names && names[count]; count++)
        if (!g_hash_table_contains(set, names[count]))
            g_hash_table_add(set, g_strdup(names[count]));
    cp_hostlist_free(names);
    return count;
}

char *cp_host_set_join(CpHostSet *set)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, set);
    for (gpointer host; g_hash_table_iter_next(&each, &host, NULL);)
        g_ptr_array_add(hosts, host);
    return hosts->len ? cp_hosts_join(hosts) : NULL;
}

typedef struct {
    GHashTable *lists;
    CpHostSet *hosts;
    gsize listed;
} Census;

static gboolean admit(Census *census, const char *list)
{
    if (list && strchr(list, '[') && g_hash_table_add(census->lists, (gpointer)list))
        census->listed += cp_host_set_add(census->hosts, list);
    return census->listed <= MOST_LISTED &&
           g_hash_table_size(census->hosts) <= CP_HOSTLIST_MAX_HOSTS;
}

gboolean cp_hosts_are_within_limits(const CpResults *results, GError **error)
{
    g_autoptr(GHashTable) lists = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) hosts = cp_host_set_new();
    Census census = {lists, hosts, 0};
    for (guint r = 0; r < results->runs->len; r++) {
        const CpRun *run = results->runs->pdata[r];
        gboolean fits = admit(&census, run->hosts) &&
                        admit(&census, cp_fields_get(run->fields, "info.absent_hosts"));
        for (gsize i = 0; fits && i < cp_rows_count(run->rows); i++)
            fits = admit(&census, cp_rows_at(run->rows, i)->host);
        if (fits)
            continue;
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                    "%s: the host lists so far name more than %d different hosts, or %d in all; "
                    "give fewer results at once",
                    run->source ? run->source : "the input", CP_HOSTLIST_MAX_HOSTS, MOST_LISTED);
        return FALSE;
    }
    return TRUE;
}
