/* GPU work, in a lane for each GPU and kind, and collectives, in a lane for each rank. */
#include "config.h"
#include "report/profile/lanes.h"

enum { MAX_SPANS = 1 << 18 };

/* One span, or several neighbours under the name of the longest. */
typedef struct {
    guint32 start, end, operation, count;
    float busy_seconds, bytes;
} Span;

typedef struct {
    json_t *json;
    GArray *spans;
    gint64 longest_ns; /* within the last of them */
} Lane;

typedef struct {
    const CpProfile *profile;
    json_t *json;
    GHashTable *lanes; /* by a process, or by the place of a GPU's busy time for that kind */
} Spans;

static void finish_lane(gpointer data)
{
    Lane *lane = data;
    json_object_set_new(lane->json, "data",
                        cp_lanes_pack(lane->spans->data, lane->spans->len * sizeof(Span)));
    g_array_unref(lane->spans);
    g_free(lane);
}

static Lane *find_lane(Spans *spans, const CpProfileSpan *span)
{
    static const char *const kinds[CP_ACTIVITIES] = {[CP_ACTIVITY_COMPUTING] = "kernels",
                                                     [CP_ACTIVITY_COPYING] = "copies",
                                                     [CP_ACTIVITY_COMMUNICATING] = "NCCL"};
    CpActivity activity = span->operation->activity;
    gconstpointer key = span->gpu ? (gconstpointer)&span->gpu->busy_ns[activity] : span->process;
    Lane *lane = g_hash_table_lookup(spans->lanes, key);
    if (lane)
        return lane;
    g_autofree char *name = span->gpu
                                ? g_strdup_printf("GPU %u %s", span->gpu->number, kinds[activity])
                                : g_strdup_printf("rank %d", MAX(span->process->rank, 0));
    lane = g_new0(Lane, 1);
    lane->json = cp_lanes_add(spans->json, span->process->host, span->gpu ? "GPU" : "Collectives",
                              "spans", name);
    lane->spans = g_array_new(FALSE, FALSE, sizeof(Span));
    g_hash_table_insert(spans->lanes, (gpointer)key, lane);
    return lane;
}

static void take_span(const CpProfileSpan *span, gpointer data)
{
    Spans *spans = data;
    const CpProfile *profile = spans->profile;
    Lane *lane = find_lane(spans, span);
    gint64 length_ns = span->end_ns - span->start_ns;
    const Span next = {cp_lanes_tick(profile, span->start_ns),
                       cp_lanes_tick(profile, span->end_ns),
                       span->operation->index,
                       1,
                       (float)((double)length_ns / 1e9),
                       (float)MAX(span->bytes, 0)};
    /* Past the budget, each lane gets a share of it, and spans that close together become one. */
    guint64 rows = span->gpu ? span->gpu->works : span->process->collectives;
    double share = (double)MAX_SPANS * (double)rows / (double)profile->spans;
    double grain = profile->spans > MAX_SPANS ? (span->gpu ? 3.0 : 1.0) * G_MAXUINT32 / share : -1;
    Span *last = lane->spans->len ? &g_array_index(lane->spans, Span, lane->spans->len - 1) : NULL;
    if (!last || MAX(last->end, next.end) - MIN(last->start, next.start) > grain) {
        g_array_append_val(lane->spans, next);
        lane->longest_ns = length_ns;
        return;
    }
    *last = (Span){MIN(last->start, next.start),
                   MAX(last->end, next.end),
                   length_ns > lane->longest_ns ? next.operation : last->operation,
                   last->count + 1,
                   last->busy_seconds + next.busy_seconds,
                   last->bytes + next.bytes};
    lane->longest_ns = MAX(lane->longest_ns, length_ns);
}

void cp_lanes_add_spans(CpProfile *profile, json_t *page)
{
    g_autoptr(GHashTable) lanes = g_hash_table_new_full(NULL, NULL, NULL, finish_lane);
    if (profile->spans > 0)
        cp_profile_visit(profile,
                         &(CpProfileVisitor){.gpu_work = take_span, .collective = take_span},
                         &(Spans){profile, json_object_get(page, "lanes"), lanes});
    json_t *operations = json_array();
    for (guint i = 0; i < profile->operations->len; i++) {
        const CpProfileOperation *operation = profile->operations->pdata[i];
        json_array_append_new(operations, json_pack("[sib]", operation->name,
                                                    (int)operation->activity, operation->on_gpu));
    }
    json_object_set_new(page, "operations", operations);
}
