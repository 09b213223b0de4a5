#include "config.h"
#include "recording/clocks.h"

#include <math.h>

#include "recording/join.h"

typedef struct Host Host;
struct Host {
    const CpRecordedHost *recorded;
    gint64 earliest_ns;
    GHashTable *links; /* of Link, by the other Host */
    gboolean placed;
    gint64 offset_ns;
    double error_ns; /* INFINITY until something bounds it */
};

/* Bounds on what to add to the far host's times to get the near one's. They are kept for each half
 * of the recording, so that drift shows. */
typedef struct {
    gint64 low_ns[2], high_ns[2];
    gboolean seen[2];
} Link;

/* The first rank's view of a collective. */
typedef struct {
    Host *host;
    gint64 start_ns, end_ns;
} Witness;

struct CpClocks {
    GHashTable *hosts; /* of Host, by name */
    CpJoin *join;
    guint by_wall;
    double error_ns;
    char *description;
};

static void free_host(gpointer data)
{
    g_hash_table_unref(((Host *)data)->links);
    g_free(data);
}

/* Wraps rather than overflows, for a damaged file's sake. */
static gint64 add(gint64 a, gint64 b)
{
    return (gint64)((guint64)a + (guint64)b);
}

static gint64 subtract(gint64 a, gint64 b)
{
    return (gint64)((guint64)a - (guint64)b);
}

static void narrow(Host *near, Host *far, int half, gint64 low_ns, gint64 high_ns)
{
    Link *link = g_hash_table_lookup(near->links, far);
    if (!link)
        g_hash_table_insert(near->links, far, link = g_new0(Link, 1));
    link->low_ns[half] = link->seen[half] ? MAX(link->low_ns[half], low_ns) : low_ns;
    link->high_ns[half] = link->seen[half] ? MIN(link->high_ns[half], high_ns) : high_ns;
    link->seen[half] = TRUE;
}

static void compare_with_witness(const CpTraceEvent *event, gpointer data)
{
    CpClocks *clocks = data;
    const CpTraceProcess *process = event->member->process;
    /* A rank's network transfers say nothing of when another rank entered. */
    if (event->start_ns == CP_NO_INTEGER || event->duration_ns == CP_NO_INTEGER ||
        !cp_trace_event_synchronises(event) || g_strcmp0(event->timing, "proxy") == 0)
        return;
    Witness *witness = cp_join_slot(clocks->join, event);
    Host *host = g_hash_table_lookup(clocks->hosts, process->host->name);
    gint64 end_ns = event->start_ns + event->duration_ns;
    if (witness && !witness->host)
        *witness = (Witness){host, event->start_ns, end_ns};
    if (!witness || witness->host == host)
        return;
    int half = event->start_ns - process->started_ns > process->last_ns - event->start_ns;
    gint64 low_ns = witness->start_ns - end_ns, high_ns = witness->end_ns - event->start_ns;
    narrow(witness->host, host, half, low_ns, high_ns);
    narrow(host, witness->host, half, -high_ns, -low_ns);
}

static void offer_link(gpointer key, gpointer value, gpointer data)
{
    Host *far = key;
    const Host *near = data;
    const Link *link = value;
    gint64 low_ns = G_MAXINT64, high_ns = G_MININT64;
    /* Drift can make the bounds cross. */
    for (int half = 0; half < 2; half++) {
        if (link->seen[half]) {
            low_ns = MIN(low_ns, MIN(link->low_ns[half], link->high_ns[half]));
            high_ns = MAX(high_ns, MAX(link->low_ns[half], link->high_ns[half]));
        }
    }
    gint64 half_width_ns = high_ns / 2 - low_ns / 2;
    if (!far->placed && near->error_ns + (double)half_width_ns < far->error_ns) {
        far->error_ns = near->error_ns + (double)half_width_ns;
        far->offset_ns = add(near->offset_ns, low_ns + half_width_ns);
    }
}

/* Each host is reached from the first along the path of least error. */
static void place_hosts(CpClocks *clocks, const GPtrArray *hosts)
{
    const CpRecordedHost *first = ((Host *)hosts->pdata[0])->recorded;
    for (guint placed = 0; placed < hosts->len; placed++) {
        Host *next = NULL;
        for (guint i = 0; i < hosts->len; i++) {
            Host *host = hosts->pdata[i];
            if (!host->placed && (!next || host->error_ns < next->error_ns))
                next = host;
        }
        g_assert(next);
        if (isinf(next->error_ns)) {
            const CpRecordedHost *own = next->recorded;
            gboolean bounded = MIN(own->wall_error_ns, first->wall_error_ns) != CP_NO_INTEGER;
            next->offset_ns = own->wall_ns - own->time_ns;
            next->error_ns =
                placed && bounded ? (double)(own->wall_error_ns + first->wall_error_ns) : 0;
            if (placed && !bounded)
                clocks->error_ns = INFINITY;
            clocks->by_wall += placed > 0;
        }
        next->placed = TRUE;
        clocks->error_ns = MAX(clocks->error_ns, next->error_ns);
        g_hash_table_foreach(next->links, offer_link, next);
    }
}

static void start_at_zero(const GPtrArray *hosts)
{
    gint64 origin_ns = G_MAXINT64;
    for (guint i = 0; i < hosts->len; i++) {
        const Host *host = hosts->pdata[i];
        origin_ns = MIN(origin_ns, add(host->earliest_ns, host->offset_ns));
    }
    for (guint i = 0; i < hosts->len; i++) {
        Host *host = hosts->pdata[i];
        host->offset_ns = subtract(host->offset_ns, origin_ns);
    }
}

static char *describe(const CpClocks *clocks, guint hosts)
{
    if (hosts == 1)
        return g_strdup("All times are on one host's clock.");
    const char *method = clocks->by_wall == 0           ? "the collectives that they share"
                         : clocks->by_wall == hosts - 1 ? "their wall clocks"
                                                        : "shared collectives and wall clocks";
    if (isinf(clocks->error_ns))
        return g_strdup_printf("The %u hosts are joined by %s; the error is unknown, since a wall "
                               "clock was not known to be synchronised.",
                               hosts, method);
    return g_strdup_printf("The %u hosts are joined by %s, to within %.0f µs.", hosts, method,
                           ceil(clocks->error_ns / 1e3));
}

CpClocks *cp_clocks_join(CpRecording *recording)
{
    CpClocks *clocks = g_new0(CpClocks, 1);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    clocks->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_host);
    for (guint i = 0; i < recording->hosts->len; i++) {
        const CpRecordedHost *recorded = recording->hosts->pdata[i];
        Host *host = g_new(Host, 1);
        *host = (Host){.recorded = recorded,
                       .earliest_ns = recorded->time_ns,
                       .links = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       .error_ns = INFINITY};
        g_hash_table_insert(clocks->hosts, (gpointer)recorded->name, host);
        g_ptr_array_add(hosts, host);
    }
    for (guint i = 0; i < recording->processes->len; i++) {
        const CpTraceProcess *process = recording->processes->pdata[i];
        Host *host = g_hash_table_lookup(clocks->hosts, process->host->name);
        if (process->started_ns != CP_NO_INTEGER)
            host->earliest_ns = MIN(host->earliest_ns, process->started_ns);
    }
    if (hosts->len > 1) {
        clocks->join = cp_join_new(sizeof(Witness));
        cp_recording_each_event(recording, compare_with_witness, clocks);
        g_clear_pointer(&clocks->join, cp_join_free);
    }
    place_hosts(clocks, hosts);
    start_at_zero(hosts);
    clocks->description = describe(clocks, hosts->len);
    return clocks;
}

void cp_clocks_free(CpClocks *clocks)
{
    if (!clocks)
        return;
    g_hash_table_unref(clocks->hosts);
    g_free(clocks->description);
    g_free(clocks);
}

gint64 cp_clocks_offset_ns(const CpClocks *clocks, const char *host)
{
    const Host *found = host ? g_hash_table_lookup(clocks->hosts, host) : NULL;
    return found ? found->offset_ns : 0;
}

gint64 cp_clocks_since_start_ns(const CpClocks *clocks, const char *host, gint64 time_ns)
{
    return CLAMP(add(time_ns, cp_clocks_offset_ns(clocks, host)), 0, G_MAXINT64 / 2);
}

gint64 cp_clocks_error_ns(const CpClocks *clocks)
{
    return clocks->error_ns < 0x1p62 ? (gint64)clocks->error_ns : CP_NO_INTEGER;
}

const char *cp_clocks_describe(const CpClocks *clocks)
{
    return clocks->description;
}
