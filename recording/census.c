#include "config.h"
#include "recording/census.h"

#include "core/hostlist.h"

/* An operation is stuck after this many of its communicator's mean times, within these bounds. */
#define USUAL_TIMES 10
#define MIN_STUCK_NS 5e8
#define MAX_STUCK_NS 1e10

gboolean cp_census_is_stuck(const CpTraceEvent *open)
{
    const CpTraceMember *member = open->member;
    double usual_ns = member->timed ? member->busy_ns / (double)member->timed : 0;
    return open->running &&
           (double)open->waited_ns >= CLAMP(USUAL_TIMES * usual_ns, MIN_STUCK_NS, MAX_STUCK_NS);
}

CpTraceCensus cp_census_take(const CpRecording *recording)
{
    CpTraceCensus census = {0};
    for (guint i = 0; i < recording->processes->len; i++) {
        const CpTraceProcess *process = recording->processes->pdata[i];
        census.events += process->events;
        census.unfinished += process->unfinished->len;
        for (guint k = 0; k < process->unfinished->len; k++)
            census.stuck +=
                cp_census_is_stuck(&g_array_index(process->unfinished, CpTraceEvent, k));
        census.dropped = MIN(census.dropped + process->dropped, G_MAXINT64 / 2);
        census.skipped = MIN(census.skipped + process->skipped, G_MAXINT64 / 2);
        census.cut_short += !process->ended;
        census.rotated += process->rotated_away;
    }
    for (guint i = 0; i < recording->communicators->len; i++) {
        const CpTraceCommunicator *communicator = recording->communicators->pdata[i];
        gint64 traced = communicator->members->len, ranks = MAX(communicator->ranks, traced);
        census.untraced_ranks = MAX(census.untraced_ranks, ranks - traced);
        census.widest = MAX(census.widest, ranks);
        census.counted |= communicator->counted;
    }
    return census;
}

char *cp_census_list_hosts(const CpRecording *recording)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < recording->processes->len; i++) {
        const char *host = cp_trace_process_host(recording->processes->pdata[i]);
        if (host && g_hash_table_add(listed, (gpointer)host))
            g_ptr_array_add(hosts, (gpointer)host);
    }
    return hosts->len ? cp_hostlist_compress((const char *const *)hosts->pdata, hosts->len) : NULL;
}
