#include "config.h"
#include "parsers/roster.h"

#include "core/hostlist.h"

enum { MOST_GPU_MODELS = 8 };

struct CpRoster {
    GPtrArray *hosts, *gpus;
    GHashTable *known_hosts;
    gint64 ranks;
    GHashTable *groups; /* of Group, by number */
};

typedef struct {
    guint ranks;
    GHashTable *hosts;
} Group;

static void free_group(gpointer data)
{
    g_hash_table_unref(((Group *)data)->hosts);
    g_free(data);
}

CpRoster *cp_roster_new(void)
{
    CpRoster *roster = g_new(CpRoster, 1);
    *roster = (CpRoster){.hosts = g_ptr_array_new_with_free_func(g_free),
                         .gpus = g_ptr_array_new_with_free_func(g_free),
                         .known_hosts = g_hash_table_new(g_str_hash, g_str_equal),
                         .groups = g_hash_table_new_full(NULL, NULL, NULL, free_group)};
    return roster;
}

void cp_roster_free(CpRoster *roster)
{
    g_hash_table_unref(roster->groups);
    g_hash_table_unref(roster->known_hosts);
    g_ptr_array_unref(roster->hosts);
    g_ptr_array_unref(roster->gpus);
    g_free(roster);
}

static void join_group(CpRoster *roster, int number, const char *host)
{
    Group *group = g_hash_table_lookup(roster->groups, GINT_TO_POINTER(number));
    if (!group) {
        group = g_new(Group, 1);
        *group = (Group){0, g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(roster->groups, GINT_TO_POINTER(number), group);
    }
    group->ranks++;
    g_hash_table_add(group->hosts, g_hash_table_lookup(roster->known_hosts, host));
}

void cp_roster_add(CpRoster *roster, gint64 rank, gint64 group, const char *host, const char *gpu)
{
    if (rank > G_MAXINT32 || group > G_MAXINT32)
        return;
    roster->ranks = MAX(roster->ranks, rank + 1);
    if (host && *host && !cp_roster_has_host(roster, host)) {
        g_ptr_array_add(roster->hosts, g_strdup(host));
        g_hash_table_add(roster->known_hosts, roster->hosts->pdata[roster->hosts->len - 1]);
    }
    if (group >= 0 && host)
        join_group(roster, (int)group, host);
    if (gpu && *gpu && roster->gpus->len < MOST_GPU_MODELS &&
        !g_ptr_array_find_with_equal_func(roster->gpus, gpu, g_str_equal, NULL))
        g_ptr_array_add(roster->gpus, g_strdup(gpu));
}

gboolean cp_roster_has_host(const CpRoster *roster, const char *host)
{
    return g_hash_table_contains(roster->known_hosts, host);
}

static void set_count(CpRun *run, const char *name, guint count)
{
    g_autofree char *text = count ? g_strdup_printf("%u", count) : NULL;
    cp_fields_set(run->fields, name, text);
}

static void describe_groups(const CpRoster *roster, CpRun *run)
{
    g_autoptr(GList) groups = g_hash_table_get_values(roster->groups);
    const Group *first = groups->data;
    guint ranks = first->ranks, nodes = g_hash_table_size(first->hosts);
    for (const GList *link = groups; link; link = link->next) {
        const Group *group = link->data;
        ranks = group->ranks == ranks ? ranks : 0;
        nodes = g_hash_table_size(group->hosts) == nodes ? nodes : 0;
    }
    set_count(run, "info.groups", g_hash_table_size(roster->groups));
    set_count(run, "info.group_ranks", ranks);
    set_count(run, "info.group_nodes", nodes);
}

void cp_roster_apply(const CpRoster *roster, CpRun *run)
{
    if (roster->ranks > 0)
        run->ranks = roster->ranks;
    if (roster->hosts->len > 0) {
        run->nodes = roster->hosts->len;
        char *hosts =
            cp_hostlist_compress((const char *const *)roster->hosts->pdata, roster->hosts->len);
        cp_run_set_text(&run->hosts, hosts);
        free(hosts);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < roster->gpus->len; i++)
        g_string_append(g_string_append(text, i ? ", " : ""), roster->gpus->pdata[i]);
    if (text->len > 0)
        cp_fields_set(run->fields, "info.gpu", text->str);
    if (g_hash_table_size(roster->groups) > 1)
        describe_groups(roster, run);
}
