#include "config.h"
#include "analysis/trace/lateness.h"

#include <math.h>

#include "analysis/outcome.h"
#include "core/random.h"
#include "recording/join.h"

/* A suspect costs at least this share of the job, and this much time. */
#define MIN_SHARE 0.05
#define MIN_COST_S 0.02
/* It is late again and again: by this many standard errors. Or it is late by this much. */
#define MIN_STANDARD_ERRORS 2.0
#define PLAIN_COST_S 0.25
/* It comes with the last rank if it is this close to it, as a share of its own lateness. */
#define TIE_SHARE 0.05

enum { MAX_NAMED = 16 };

typedef struct {
    double sum_ns;
    gint64 min_ns, ranks;
} Call;

typedef struct {
    CpLateness lateness;
    const CpTraceProcess *process;
    double squares_s2; /* of each call's lateness */
    double met_all_s;  /* its `late_s` when it last met every other rank */
    double first_ns, last_ns;
} Rank;

/* A rank among one set of peers, whichever communicator joins them. */
typedef struct {
    gint64 key;
    Rank *rank;
    double met_s; /* the rank's `late_s` when it last met them */
} Seat;

typedef struct {
    CpJoin *join;
    GHashTable *seats; /* by member */
    guint ranks;
} Survey;

/* For a non-blocking call, only the wait counts: the rest is the program's own work. */
static gint64 waiting_ns(const CpTraceEvent *event)
{
    if (event->kind > CP_TRACE_P2P)
        return CP_NO_INTEGER;
    return cp_trace_event_overlaps(event) ? event->blocked_ns : event->duration_ns;
}

static Call *find_call(Survey *survey, const CpTraceEvent *event)
{
    return waiting_ns(event) != CP_NO_INTEGER && cp_trace_event_synchronises(event)
               ? cp_join_slot(survey->join, event)
               : NULL;
}

static void gather(const CpTraceEvent *event, gpointer data)
{
    Call *call = find_call(data, event);
    if (!call)
        return;
    gint64 wait_ns = waiting_ns(event);
    call->sum_ns += (double)wait_ns;
    call->min_ns = call->ranks++ ? MIN(call->min_ns, wait_ns) : wait_ns;
}

/* A rank that was late in one group is still behind when it meets the next. Returns the part of
 * `late_s` that has not been counted since it last met these peers. */
static double count_once(Seat *seat, double late_s, gboolean meets_all)
{
    Rank *rank = seat->rank;
    double counted_s = rank->lateness.late_s - MAX(seat->met_s, rank->met_all_s);
    double new_s = MAX(late_s - counted_s, 0);
    seat->met_s = rank->lateness.late_s += new_s;
    if (meets_all)
        rank->met_all_s = seat->met_s;
    return new_s;
}

static void compare(const CpTraceEvent *event, gpointer data)
{
    Survey *survey = data;
    Seat *seat = g_hash_table_lookup(survey->seats, event->member);
    Rank *rank = seat->rank;
    const Call *call = find_call(survey, event);
    gint64 wait_ns = waiting_ns(event);
    double late_ns = 0;
    if (call && call->ranks > 1) {
        double others_ns = (call->sum_ns - (double)wait_ns) / (double)(call->ranks - 1);
        late_ns = MAX(others_ns - (double)wait_ns, 0);
        rank->lateness.calls++;
        rank->lateness.last_calls += (double)(wait_ns - call->min_ns) < TIE_SHARE * late_ns;
        late_ns = 1e9 * count_once(seat, late_ns / 1e9, call->ranks == survey->ranks);
        rank->lateness.waited_s += (double)(wait_ns - call->min_ns) / 1e9;
        rank->lateness.span_s += ((double)wait_ns + late_ns) / 1e9;
        rank->squares_s2 += late_ns / 1e9 * late_ns / 1e9;
    } else if (wait_ns != CP_NO_INTEGER) {
        rank->lateness.elsewhere_s += (double)wait_ns / 1e9;
    }
    if (event->start_ns != CP_NO_INTEGER) {
        rank->first_ns = fmin(rank->first_ns, (double)event->start_ns - late_ns);
        rank->last_ns = fmax(rank->last_ns, (double)(event->start_ns + MAX(event->duration_ns, 0)));
    }
}

/* A process that uses both MPI and NCCL is one rank. */
static GPtrArray *list_ranks(const CpRecording *recording, GHashTable *by_member)
{
    GPtrArray *ranks = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < recording->processes->len; i++) {
        const CpTraceProcess *process = recording->processes->pdata[i];
        for (guint k = 0; k < process->members->len; k++) {
            const CpTraceMember *member = process->members->pdata[k];
            char *name = g_strdup_printf("%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT,
                                         process->host->name, process->pid, member->job_rank);
            Rank *rank = g_hash_table_lookup(by_name, name);
            if (!rank) {
                rank = g_new(Rank, 1);
                *rank = (Rank){
                    .lateness = {.rank = member->job_rank, .host = cp_trace_process_host(process)},
                    .process = process,
                    .first_ns = NAN,
                    .last_ns = NAN};
                g_ptr_array_add(ranks, rank);
            }
            g_hash_table_insert(by_name, name, rank);
            g_hash_table_insert(by_member, (gpointer)member, rank);
        }
    }
    return ranks;
}

/* Turns `by_member` from ranks to seats, which `seats` owns. */
static void seat_ranks(const CpRecording *recording, GHashTable *by_member, GHashTable *seats)
{
    for (guint i = 0; i < recording->communicators->len; i++) {
        const GPtrArray *members =
            ((CpTraceCommunicator *)recording->communicators->pdata[i])->members;
        guint64 peers = 0;
        for (guint k = 0; k < members->len; k++)
            peers += cp_random_mix((guintptr)g_hash_table_lookup(by_member, members->pdata[k]));
        for (guint k = 0; k < members->len; k++) {
            Rank *rank = g_hash_table_lookup(by_member, members->pdata[k]);
            Seat fresh = {(gint64)cp_random_mix(peers + (guintptr)rank), rank, 0};
            if (!g_hash_table_contains(seats, &fresh))
                g_hash_table_add(seats, g_memdup2(&fresh, sizeof fresh));
            g_hash_table_insert(by_member, members->pdata[k], g_hash_table_lookup(seats, &fresh));
        }
    }
}

static CpLateness conclude(const Rank *rank, double usual_elsewhere_s)
{
    CpLateness lateness = rank->lateness;
    double span_ns = rank->last_ns - rank->first_ns;
    if (isnan(span_ns) && rank->process->started_ns != CP_NO_INTEGER)
        span_ns = (double)(rank->process->last_ns - rank->process->started_ns);
    lateness.span_s = fmax(lateness.span_s, span_ns / 1e9);
    lateness.waited_s += MAX(lateness.elsewhere_s - usual_elsewhere_s, 0);
    double cost_s = cp_lateness_cost_s(&lateness);
    lateness.suspect = cost_s >= MAX(MIN_COST_S, MIN_SHARE * lateness.span_s) &&
                       cost_s >= lateness.late_s / 2 &&
                       cost_s >= MIN(PLAIN_COST_S, MIN_STANDARD_ERRORS * sqrt(rank->squares_s2));
    return lateness;
}

static int compare_costs(gconstpointer left, gconstpointer right)
{
    const CpLateness *a = left, *b = right;
    double difference = (b->late_s - b->waited_s) - (a->late_s - a->waited_s);
    return (difference > 0) - (difference < 0);
}

GArray *cp_lateness_measure(CpRecording *recording)
{
    g_autoptr(CpJoin) join = cp_join_new(sizeof(Call));
    g_autoptr(GHashTable) by_member = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) ranks = list_ranks(recording, by_member);
    g_autoptr(GHashTable) seats = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    seat_ranks(recording, by_member, seats);
    Survey survey = {join, by_member, ranks->len};
    cp_recording_each_event(recording, gather, &survey);
    cp_recording_each_event(recording, compare, &survey);

    double usual_elsewhere_s = 0;
    for (guint i = 0; i < ranks->len; i++)
        usual_elsewhere_s += ((Rank *)ranks->pdata[i])->lateness.elsewhere_s / ranks->len;
    GArray *latenesses = g_array_new(FALSE, FALSE, sizeof(CpLateness));
    for (guint i = 0; i < ranks->len; i++) {
        CpLateness lateness = conclude(ranks->pdata[i], usual_elsewhere_s);
        if (lateness.calls)
            g_array_append_val(latenesses, lateness);
    }
    g_array_sort(latenesses, compare_costs);
    return latenesses;
}

static void name_rank(const CpLateness *late, CpFindings *findings)
{
    g_autofree char *subject = g_strdup_printf("%" G_GINT64_FORMAT, late->rank);
    double cost_s = cp_lateness_cost_s(late), percent = 100 * cost_s / late->span_s;
    CpFinding *finding = cp_findings_add(
        findings, CP_SEVERITY_FAILURE, "rank", subject,
        "rank %s%s%s arrives late: it was last in %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
        " collectives, and the others waited %.3g s for it, %.0f%% of the traced time",
        subject, late->host ? " on " : "", late->host ? late->host : "", late->last_calls,
        late->calls, cost_s, percent);
    cp_json_set_text(finding->facts, "cause", "late");
    cp_json_set_text(finding->facts, "host", late->host);
    cp_json_set_real(finding->facts, "cost_s", cost_s);
    cp_json_set_real(finding->facts, "cost_percent", percent);
    cp_json_set_integer(finding->facts, "collectives", late->calls);
    cp_json_set_integer(finding->facts, "last_in", late->last_calls);
}

/* The ranks that spent the least and the most time elsewhere; FALSE if the gap does not matter. */
static gboolean find_uneven_waits(const GArray *latenesses, const CpLateness **least,
                                  const CpLateness **most)
{
    *least = *most = NULL;
    for (guint i = 0; i < latenesses->len; i++) {
        const CpLateness *rank = &g_array_index(latenesses, CpLateness, i);
        if (!*least || rank->elsewhere_s < (*least)->elsewhere_s)
            *least = rank;
        if (!*most || rank->elsewhere_s > (*most)->elsewhere_s)
            *most = rank;
    }
    return *most && (*most)->elsewhere_s - (*least)->elsewhere_s >=
                        MAX(PLAIN_COST_S, MIN_SHARE * (*most)->span_s);
}

void cp_lateness_add_findings(const GArray *latenesses, CpFindings *findings)
{
    guint suspects = 0;
    for (guint i = 0; i < latenesses->len; i++)
        suspects += g_array_index(latenesses, CpLateness, i).suspect;
    /* If most are late, it is the others that have less to do. */
    guint limit = suspects > latenesses->len / 2 ? 0 : MIN(suspects, MAX_NAMED);
    for (guint i = 0, named = 0; named < limit; i++) {
        if (g_array_index(latenesses, CpLateness, i).suspect) {
            name_rank(&g_array_index(latenesses, CpLateness, i), findings);
            named++;
        }
    }
    if (suspects > limit)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "imbalance", "ranks",
                        "the work is uneven: %u of the %u ranks keep the others waiting", suspects,
                        latenesses->len);
    const CpLateness *least, *most;
    if (!suspects && find_uneven_waits(latenesses, &least, &most))
        cp_findings_add(findings, CP_SEVERITY_WARNING, "inconclusive", "ranks",
                        "rank %" G_GINT64_FORMAT
                        " may be late: it spent %.3g s in sends, receives and collectives that do "
                        "not synchronise, and rank %" G_GINT64_FORMAT " spent %.3g s",
                        least->rank, least->elsewhere_s, most->rank, most->elsewhere_s);
}
