#include "config.h"
#include "recording/tally.h"

#include <math.h>

#include "core/collective.h"
#include "core/random.h"
#include "core/stats.h"
#include "recording/join.h"

#define KEY_BYTES offsetof(CpTally, calls)

typedef struct {
    CpTally tally;
    GArray *times_us, *unhindered_us;
} Group;

/* One call, over the ranks seen so far. */
typedef struct {
    Group *group;
    double sum_us;
    double min_us, max_us;
    guint timed;
    gboolean all_wait; /* it synchronises and blocks, and every rank is timed */
} Call;

typedef struct {
    GHashTable *groups;
    Group *last;
    CpJoin *join;
} Collector;

static guint hash_key(gconstpointer key)
{
    guint64 words[KEY_BYTES / sizeof(guint64)], hash = 0;
    memcpy(words, key, sizeof words);
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        hash = hash * 31 + words[i];
    return (guint)cp_random_mix(hash);
}

static gboolean keys_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, KEY_BYTES) == 0;
}

static void free_group(gpointer data)
{
    Group *group = data;
    g_array_unref(group->times_us);
    g_array_unref(group->unhindered_us);
    g_free(group);
}

static Group *find_group(Collector *collector, const CpTraceEvent *event)
{
    const CpTraceCommunicator *communicator = event->member->communicator;
    const CpTally key = {.tool = event->member->process->tool,
                         .backend = communicator->backend,
                         .name = event->name,
                         .dtype = event->dtype,
                         .op = event->op,
                         .algorithm = event->algorithm,
                         .protocol = event->protocol,
                         .timing = event->timing,
                         .ranks = communicator->ranks,
                         .nodes = communicator->nodes,
                         .size_bytes = event->size_bytes,
                         .kind = event->kind,
                         .counted = communicator->counted};
    if (!collector->last || !keys_equal(collector->last, &key))
        collector->last = g_hash_table_lookup(collector->groups, &key);
    if (!collector->last) {
        collector->last = g_new(Group, 1);
        *collector->last = (Group){key, g_array_new(FALSE, FALSE, sizeof(double)),
                                   g_array_new(FALSE, FALSE, sizeof(double))};
        g_hash_table_add(collector->groups, collector->last);
    }
    return collector->last;
}

static void count_call(gpointer slot, gpointer unused)
{
    const Call *call = slot;
    (void)unused;
    if (!call->group)
        return;
    call->group->tally.calls++;
    if (!call->timed)
        return;
    double mean_us = call->sum_us / call->timed;
    g_array_append_val(call->group->times_us, mean_us);
    call->group->tally.max_us = MAX(call->group->tally.max_us, call->max_us);
    if (call->all_wait)
        g_array_append_val(call->group->unhindered_us, call->min_us);
}

static void add_event(const CpTraceEvent *event, gpointer data)
{
    Collector *collector = data;
    if (event->kind > CP_TRACE_P2P)
        return;
    Call alone = {0}, *call = cp_join_slot(collector->join, event);
    if (!call)
        call = &alone;
    /* Without a number it cannot be joined, so one rank speaks for all. */
    if (call == &alone && event->kind == CP_TRACE_COLLECTIVE &&
        event->member != event->member->communicator->members->pdata[0])
        return;
    gboolean timed = event->duration_ns != CP_NO_INTEGER;
    if (!call->group || (timed && !call->timed) ||
        ((timed || !call->timed) && event->size_bytes > call->group->tally.size_bytes))
        call->group = find_group(collector, event);
    if (timed) {
        double time_us = (double)event->duration_ns / 1e3;
        call->sum_us += time_us;
        call->min_us = call->timed++ ? MIN(call->min_us, time_us) : time_us;
        call->max_us = MAX(call->max_us, time_us);
        call->all_wait = call->timed == event->member->communicator->ranks &&
                         cp_trace_event_synchronises(event) && !cp_trace_event_overlaps(event);
    }
    if (call == &alone)
        count_call(call, NULL);
}

static void summarise(gpointer key, gpointer value, gpointer tallies)
{
    Group *group = key;
    CpTally *tally = &group->tally;
    double *times_us = (double *)group->times_us->data;
    gsize count = group->times_us->len;
    (void)value;
    if (tally->calls == 0)
        return;
    tally->mean_us = cp_stats_mean(times_us, count);
    tally->total_us = tally->mean_us * (double)count;
    if (count)
        cp_stats_sort(times_us, count);
    else
        tally->max_us = NAN;
    tally->median_us = cp_stats_sorted_quantile(times_us, count, 0.5);
    tally->p99_us = cp_stats_sorted_quantile(times_us, count, 0.99);
    tally->unhindered_us =
        cp_stats_median((double *)group->unhindered_us->data, group->unhindered_us->len);
    g_array_append_val((GArray *)tallies, *tally);
}

static int compare_tallies(gconstpointer left, gconstpointer right)
{
    const CpTally *a = left, *b = right;
    const char *const leading[][2] = {
        {a->tool, b->tool}, {a->backend, b->backend}, {a->name, b->name}};
    const gint64 numbers[][2] = {{a->ranks, b->ranks},
                                 {a->nodes, b->nodes},
                                 {a->size_bytes, b->size_bytes},
                                 {a->counted, b->counted},
                                 {a->kind, b->kind}};
    const char *const trailing[][2] = {{a->dtype, b->dtype},
                                       {a->op, b->op},
                                       {a->algorithm, b->algorithm},
                                       {a->protocol, b->protocol},
                                       {a->timing, b->timing}};
    int order = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(leading) && !order; i++)
        order = g_strcmp0(leading[i][0], leading[i][1]);
    for (gsize i = 0; i < G_N_ELEMENTS(numbers) && !order; i++)
        order = (numbers[i][0] > numbers[i][1]) - (numbers[i][0] < numbers[i][1]);
    for (gsize i = 0; i < G_N_ELEMENTS(trailing) && !order; i++)
        order = g_strcmp0(trailing[i][0], trailing[i][1]);
    return order;
}

GArray *cp_tallies_collect(CpRecording *recording)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(hash_key, keys_equal, free_group, NULL);
    Collector collector = {groups, NULL, cp_join_new(sizeof(Call))};
    cp_recording_each_event(recording, add_event, &collector);
    cp_join_each(collector.join, count_call, NULL);
    cp_join_free(collector.join);

    GArray *tallies = g_array_new(FALSE, FALSE, sizeof(CpTally));
    g_hash_table_foreach(groups, summarise, tallies);
    g_array_sort(tallies, compare_tallies);
    return tallies;
}

double cp_tally_algbw_gb_s(const CpTally *tally, double time_us)
{
    if (tally->size_bytes == CP_NO_INTEGER || !(time_us > 0))
        return NAN;
    return (double)tally->size_bytes / time_us / 1e3;
}

double cp_tally_busbw_gb_s(const CpTally *tally, double time_us)
{
    double algbw_gb_s = cp_tally_algbw_gb_s(tally, time_us);
    CpCollectiveKind kind = cp_collective_find(tally->name);
    if (tally->kind == CP_TRACE_P2P || kind == CP_BROADCAST || kind == CP_REDUCE)
        return algbw_gb_s;
    if (kind == CP_COLLECTIVE_UNKNOWN || tally->ranks == CP_NO_INTEGER)
        return NAN;
    return algbw_gb_s * cp_collective_bus_factor(kind, (int)tally->ranks);
}

const char *cp_tally_method(const CpTally *tally)
{
    if (cp_trace_event_overlaps(&(CpTraceEvent){.timing = tally->timing}))
        return g_intern_static_string("non-blocking");
    if (!tally->algorithm || !tally->protocol)
        return tally->algorithm;
    g_autofree char *both = g_strconcat(tally->algorithm, "/", tally->protocol, NULL);
    return g_intern_string(both);
}

gboolean cp_tallies_share_sweep(const CpTally *a, const CpTally *b)
{
    return a->tool == b->tool && a->backend == b->backend && a->name == b->name &&
           a->ranks == b->ranks && a->nodes == b->nodes;
}

static int compare_total_times(gconstpointer left, gconstpointer right)
{
    double a = fmax((*(const CpTally *const *)left)->total_us, 0);
    double b = fmax((*(const CpTally *const *)right)->total_us, 0);
    return (a < b) - (a > b);
}

GPtrArray *cp_tallies_by_time(const GArray *tallies)
{
    GPtrArray *sorted = g_ptr_array_new();
    for (guint i = 0; i < tallies->len; i++)
        g_ptr_array_add(sorted, &g_array_index(tallies, CpTally, i));
    g_ptr_array_sort(sorted, compare_total_times);
    return sorted;
}
