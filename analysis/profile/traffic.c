#include "config.h"
#include "analysis/profile/traffic.h"

typedef struct {
    CpTraffic traffic;
    double sent_bytes, received_bytes;
} Pair;

static guint hash_pair(gconstpointer key)
{
    const CpTraffic *traffic = key;
    return g_str_hash(traffic->from) * 7919 + g_str_hash(traffic->to);
}

static gboolean is_same_pair(gconstpointer left, gconstpointer right)
{
    const CpTraffic *a = left, *b = right;
    return strcmp(a->from, b->from) == 0 && strcmp(a->to, b->to) == 0;
}

static int compare_bytes(gconstpointer left, gconstpointer right)
{
    const CpTraffic *a = *(CpTraffic *const *)left, *b = *(CpTraffic *const *)right;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

/* An address that several hosts have, such as that of a container bridge, names none of them. */
static GHashTable *name_addresses(const CpProfile *profile)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint h = 0; h < profile->hosts->len; h++) {
        const CpProfileHost *host = profile->hosts->pdata[h];
        for (guint i = 0; i < host->addresses->len; i++) {
            char *address = host->addresses->pdata[i];
            const char *owner = g_hash_table_lookup(names, address);
            g_hash_table_insert(names, address,
                                owner && owner != host->name ? address : (gpointer)host->name);
        }
    }
    return names;
}

static const char *name_peer(const CpProfileSeries *series, GHashTable *names)
{
    if (g_str_has_prefix(series->subject, "127.") ||
        g_ptr_array_find(series->host->addresses, series->subject, NULL))
        return series->host->name;
    const char *name = g_hash_table_lookup(names, series->subject);
    return name ? name : series->subject;
}

GPtrArray *cp_traffic_find(const CpProfile *profile)
{
    g_autoptr(GHashTable) names = name_addresses(profile);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_pair, is_same_pair);
    GPtrArray *pairs = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < profile->series->len; i++) {
        const CpProfileSeries *series = profile->series->pdata[i];
        if (series->metric < CP_METRIC_TCP_RECEIVED_BYTES ||
            series->metric > CP_METRIC_TCP_RESENT_BYTES)
            continue;
        gboolean is_inward = series->metric == CP_METRIC_TCP_RECEIVED_BYTES;
        const char *host = series->host->name, *peer = name_peer(series, names);
        const Pair key = {.traffic = {is_inward ? peer : host, is_inward ? host : peer, 0, 0}};
        Pair *pair = g_hash_table_lookup(known, &key);
        if (!pair) {
            pair = g_memdup2(&key, sizeof key);
            g_ptr_array_add(pairs, pair);
            g_hash_table_add(known, pair);
        }
        if (series->metric == CP_METRIC_TCP_RESENT_BYTES)
            pair->traffic.resent_bytes += series->total;
        else
            *(is_inward ? &pair->received_bytes : &pair->sent_bytes) += series->total;
        /* Either end may have begun late, or stopped early. */
        pair->traffic.bytes = MAX(pair->sent_bytes, pair->received_bytes);
    }
    g_ptr_array_sort(pairs, compare_bytes);
    return pairs;
}
