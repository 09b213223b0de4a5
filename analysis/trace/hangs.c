#include "config.h"
#include "analysis/trace/hangs.h"

#include "analysis/outcome.h"
#include "recording/census.h"
#include "recording/clocks.h"

/* A job is idle after this many of its longest pauses, within these bounds. */
#define LONGEST_PAUSES 2
#define MIN_IDLE_NS 1e9
#define MAX_IDLE_NS 6e11

enum { MISSED_HEARTBEATS = 3, MAX_LISTED = 8, MAX_NAMED = 16 };

/* In order of how much each explains. */
typedef enum { SILENT, DIFFERS, ABSENT, HELD_UP, UNTRACED, PRESENT, CAUSES } Cause;

static const char *const cause_names[CAUSES] = {"stopped-writing", "mismatch", "never-entered",
                                                "never-entered",   "no-trace", "never-finished"};

/* What one rank did at the place where its communicator is stuck. */
typedef struct {
    const CpTraceEvent *stuck;
    CpTraceEvent call; /* its name is NULL while it is unknown */
    gboolean finished, matched;
    gint64 seen; /* its finished collectives so far */
} Witness;

typedef struct {
    CpFindings *findings;
    CpClocks *clocks;
    GHashTable *stuck;     /* a collective, by communicator */
    GHashTable *waiting;   /* an operation, by process */
    GHashTable *witnesses; /* by member */
    GHashTable *named;     /* the subjects of the findings of kind "rank" */
    guint described;
} Inquiry;

static char *describe_call(const CpTraceEvent *call)
{
    GString *text = g_string_new(call->name);
    if (call->size_bytes != CP_NO_INTEGER)
        g_string_append_printf(text, " of %" G_GINT64_FORMAT " bytes", call->size_bytes);
    if (call->root != CP_NO_INTEGER)
        g_string_append_printf(text, " with root %" G_GINT64_FORMAT, call->root);
    return g_string_free(text, FALSE);
}

/* The sizes of MPI's v and w forms differ from rank to rank. */
static gboolean calls_agree(const CpTraceEvent *a, const CpTraceEvent *b)
{
    gboolean any_size = g_str_has_suffix(a->name, "v") || g_str_has_suffix(a->name, "w") ||
                        MIN(a->size_bytes, b->size_bytes) == CP_NO_INTEGER;
    return a->name == b->name && a->root == b->root && (any_size || a->size_bytes == b->size_bytes);
}

/* Some collectives let a rank leave early: a broadcast's root, for one. */
static void find_finished_call(const CpTraceEvent *event, gpointer data)
{
    Witness *witness = g_hash_table_lookup(data, event->member);
    if (!witness || !witness->finished || witness->matched || event->kind != CP_TRACE_COLLECTIVE)
        return;
    const CpTraceProcess *process = event->member->process;
    gboolean all_there = !process->dropped && !process->skipped && !process->rotated_away;
    witness->matched = event->name == witness->stuck->name && event->seq == witness->stuck->seq;
    if (witness->matched || (witness->seen++ == witness->stuck->position && all_there))
        witness->call = *event;
}

static void add_witnesses(gpointer communicator, gpointer stuck, gpointer witnesses)
{
    const GPtrArray *members = ((const CpTraceCommunicator *)communicator)->members;
    for (guint i = 0; i < members->len; i++) {
        const CpTraceMember *member = members->pdata[i];
        Witness *witness = g_new0(Witness, 1);
        witness->stuck = stuck;
        for (guint k = 0; k < member->process->unfinished->len; k++) {
            const CpTraceEvent *open = &g_array_index(member->process->unfinished, CpTraceEvent, k);
            if (open->member == member && open->position == witness->stuck->position)
                witness->call = *open;
        }
        witness->finished = !witness->call.name && member->entered > witness->stuck->position;
        g_hash_table_insert(witnesses, (gpointer)member, witness);
    }
}

static gint64 last_sign_ns(const Inquiry *inquiry, const CpTraceProcess *process)
{
    return cp_clocks_since_start_ns(inquiry->clocks, process->host->name, process->last_ns);
}

/* How long it had been silent when the waiting rank last wrote; 0 if it kept its rhythm. */
static double silence_s(const Inquiry *inquiry, const CpTraceProcess *process,
                        const CpTraceEvent *stuck)
{
    gint64 silence_ns =
        last_sign_ns(inquiry, stuck->member->process) - last_sign_ns(inquiry, process);
    gint64 allowed_ns = MIN(MISSED_HEARTBEATS * MAX(process->heartbeat_ns, 0), stuck->waited_ns);
    return !process->ended && silence_ns - allowed_ns > MAX(cp_clocks_error_ns(inquiry->clocks), 0)
               ? (double)silence_ns / 1e9
               : 0;
}

static Cause examine(const Inquiry *inquiry, const CpTraceMember *member, const CpTraceEvent *usual)
{
    const Witness *witness = g_hash_table_lookup(inquiry->witnesses, member);
    if (silence_s(inquiry, member->process, witness->stuck) > 0)
        return SILENT;
    if (witness->call.name && !calls_agree(&witness->call, usual))
        return DIFFERS;
    if (witness->finished || witness->call.running)
        return PRESENT;
    const CpTraceEvent *elsewhere = g_hash_table_lookup(inquiry->waiting, member->process);
    return elsewhere && elsewhere->member->job_rank == member->job_rank ? HELD_UP : ABSENT;
}

/* The call that more than half of the ranks made, if there is one (Boyer and Moore's vote). */
static const CpTraceEvent *find_usual_call(const Inquiry *inquiry, const CpTraceEvent *stuck,
                                           gboolean *has_majority)
{
    const GPtrArray *members = stuck->member->communicator->members;
    const CpTraceEvent *usual = stuck;
    int lead = 0, margin = 0;
    for (guint turn = 0; turn < 2 * members->len; turn++) {
        const Witness *witness =
            g_hash_table_lookup(inquiry->witnesses, members->pdata[turn % members->len]);
        if (!witness->call.name)
            continue;
        if (turn < members->len && lead == 0)
            usual = &witness->call;
        *(turn < members->len ? &lead : &margin) += calls_agree(&witness->call, usual) ? 1 : -1;
    }
    *has_majority = margin > 0;
    return usual;
}

static char *describe_part(const Inquiry *inquiry, const CpTraceMember *member, Cause cause,
                           const CpTraceEvent *stuck)
{
    const Witness *witness = g_hash_table_lookup(inquiry->witnesses, member);
    const CpTraceEvent *own = witness && witness->call.name ? &witness->call : NULL;
    if (cause == SILENT)
        return g_strdup_printf("stopped writing its trace %.1f s before the others (killed, "
                               "frozen, or cut off from the folder)",
                               silence_s(inquiry, member->process, stuck));
    if (cause == DIFFERS && own) {
        g_autofree char *call = describe_call(own);
        return g_strdup_printf("called %s", call);
    }
    if (cause == HELD_UP)
        return g_strdup("never entered it, and is stuck in another operation");
    if (own)
        return g_strdup("never entered it: it was launched, but has not started on the GPU");
    return g_strdup(member->process->ended || member->closed ? "never entered it, and has left"
                                                             : "never entered it");
}

static void blame(Inquiry *inquiry, const CpTraceMember *member, Cause cause,
                  const CpTraceEvent *stuck, const char *operation)
{
    char *subject = g_strdup_printf("%" G_GINT64_FORMAT, member->job_rank);
    if (!g_hash_table_add(inquiry->named, subject) || g_hash_table_size(inquiry->named) > MAX_NAMED)
        return;
    g_autofree char *part = describe_part(inquiry, member, cause, stuck);
    CpFinding *finding = cp_findings_add(inquiry->findings, CP_SEVERITY_FAILURE, "rank", subject,
                                         "rank %s on %s holds up the %s: it %s", subject,
                                         member->process->host->name, operation, part);
    cp_json_set_text(finding->facts, "cause", cause_names[cause]);
    cp_json_set_text(finding->facts, "host", member->process->host->name);
    cp_json_set_text(finding->facts, "comm", member->communicator->id);
}

static CpFinding *add_stuck(Inquiry *inquiry, const CpTraceEvent *stuck, const char *operation,
                            Cause cause, const char *explanation)
{
    const CpTraceCommunicator *communicator = stuck->member->communicator;
    CpFinding *finding =
        cp_findings_add(inquiry->findings, CP_SEVERITY_FAILURE, "stuck", communicator->id,
                        "the %s on communicator %s was stuck for %.1f s: %s", operation,
                        communicator->name ? communicator->name : communicator->id,
                        (double)stuck->waited_ns / 1e9, explanation);
    cp_json_set_text(finding->facts, "cause", cause_names[cause]);
    cp_json_set_text(finding->facts, "operation", stuck->name);
    cp_json_set_integer(finding->facts, "size_bytes", stuck->size_bytes);
    cp_json_set_integer(finding->facts, "seq", stuck->seq);
    cp_json_set_real(finding->facts, "waited_s", (double)stuck->waited_ns / 1e9);
    inquiry->described++;
    return finding;
}

static gint64 first_untraced_rank(const CpTraceCommunicator *communicator)
{
    gint64 rank = 0;
    while (cp_trace_communicator_member(communicator, rank))
        rank++;
    return rank;
}

static char *explain(const Inquiry *inquiry, const CpTraceEvent *stuck, Cause cause,
                     const GPtrArray *culprits)
{
    const CpTraceCommunicator *communicator = stuck->member->communicator;
    if (cause == UNTRACED)
        return g_strdup_printf(
            "only %u of its %" G_GINT64_FORMAT " ranks have a trace here, and "
            "those all entered it; the first without one is its rank %" G_GINT64_FORMAT,
            communicator->members->len, communicator->ranks, first_untraced_rank(communicator));
    if (cause == PRESENT)
        return g_strdup("all ranks entered it, but it never finished; look at the network");
    GString *text = g_string_new(cause == DIFFERS ? "the ranks disagree: " : "");
    for (guint i = 0; i < MIN(culprits->len, MAX_LISTED); i++) {
        const CpTraceMember *member = culprits->pdata[i];
        g_autofree char *part = describe_part(inquiry, member, cause, stuck);
        g_string_append_printf(text, "%srank %" G_GINT64_FORMAT " %s", i ? "; " : "",
                               member->job_rank, part);
    }
    if (culprits->len > MAX_LISTED)
        g_string_append_printf(text, "; and %u more", culprits->len - MAX_LISTED);
    return g_string_free(text, FALSE);
}

/* With `held_up`, only for one whose missing ranks all wait in other operations. */
static void judge_collective(Inquiry *inquiry, const CpTraceEvent *stuck, gboolean held_up,
                             gboolean blames)
{
    const CpTraceCommunicator *communicator = stuck->member->communicator;
    gboolean has_majority;
    const CpTraceEvent *usual = find_usual_call(inquiry, stuck, &has_majority);
    Cause worst = communicator->ranks > communicator->members->len ? UNTRACED : PRESENT;
    for (guint i = 0; i < communicator->members->len; i++) {
        Cause cause = examine(inquiry, communicator->members->pdata[i], usual);
        worst = MIN(worst, cause);
    }
    if ((worst == HELD_UP) != held_up || inquiry->described >= MAX_LISTED)
        return;

    g_autoptr(GPtrArray) culprits = g_ptr_array_new();
    for (guint i = 0; i < communicator->members->len && worst < UNTRACED; i++) {
        Cause cause = examine(inquiry, communicator->members->pdata[i], usual);
        if (cause == worst || (worst == DIFFERS && !has_majority && cause == PRESENT))
            g_ptr_array_add(culprits, communicator->members->pdata[i]);
    }
    CpTraceEvent shown = *usual;
    shown.waited_ns = stuck->waited_ns;
    g_autofree char *call = describe_call(usual);
    g_autofree char *operation =
        g_strdup_printf("%s (number %" G_GINT64_FORMAT ")", call, usual->seq);
    g_autofree char *explanation = explain(inquiry, stuck, worst, culprits);
    json_t *ranks = json_array();
    json_object_set_new(add_stuck(inquiry, &shown, operation, worst, explanation)->facts, "ranks",
                        ranks);
    for (guint i = 0; i < culprits->len; i++) {
        json_array_append_new(ranks, json_integer(((CpTraceMember *)culprits->pdata[i])->job_rank));
        if (blames)
            blame(inquiry, culprits->pdata[i], worst, stuck, operation);
    }
}

/* With `held_up`, only for one whose peer waits too, or is unknown. */
static void judge_message(Inquiry *inquiry, const CpTraceEvent *stuck, gboolean held_up)
{
    const CpTraceMember *peer =
        cp_trace_communicator_member(stuck->member->communicator, stuck->peer);
    Cause cause = PRESENT;
    if (peer && silence_s(inquiry, peer->process, stuck) > 0)
        cause = SILENT;
    else if (peer && !g_hash_table_contains(inquiry->waiting, peer->process))
        cause = ABSENT;
    if ((cause == PRESENT) != held_up ||
        inquiry->described >= (cause == PRESENT ? MAX_LISTED : 2 * MAX_LISTED))
        return;
    g_autofree char *operation =
        g_strdup_printf("%s of rank %" G_GINT64_FORMAT, stuck->name, stuck->member->job_rank);
    g_autofree char *explanation =
        peer ? g_strdup_printf("its peer is rank %" G_GINT64_FORMAT "%s", peer->job_rank,
                               cause == PRESENT ? ", which is waiting too" : "")
             : g_strdup("its peer is unknown");
    add_stuck(inquiry, stuck, operation, cause, explanation);
    if (cause != PRESENT)
        blame(inquiry, peer, cause, stuck, operation);
}

static void note_stuck(Inquiry *inquiry, const CpTraceProcess *process, GPtrArray *messages)
{
    gboolean has_message = FALSE;
    for (guint i = 0; i < process->unfinished->len; i++) {
        CpTraceEvent *open = &g_array_index(process->unfinished, CpTraceEvent, i);
        if (!cp_census_is_stuck(open))
            continue;
        g_hash_table_insert(inquiry->waiting, (gpointer)process, open);
        if (open->kind == CP_TRACE_P2P) {
            if (!has_message)
                g_ptr_array_add(messages, open);
            has_message = TRUE;
            continue;
        }
        const CpTraceEvent *known = g_hash_table_lookup(inquiry->stuck, open->member->communicator);
        if (!known || open->position < known->position ||
            (open->position == known->position && open->waited_ns > known->waited_ns))
            g_hash_table_insert(inquiry->stuck, open->member->communicator, open);
    }
}

static gboolean is_in_operation(const CpTraceProcess *process)
{
    for (guint i = process->aborted; i < process->unfinished->len; i++)
        if (g_array_index(process->unfinished, CpTraceEvent, i).running)
            return TRUE;
    return FALSE;
}

/* For how long it has lived on, with a communicator, without finishing an operation. */
static gint64 own_idle_ns(const CpTraceProcess *process)
{
    gboolean communicates = FALSE;
    for (guint i = 0; i < process->members->len; i++)
        communicates |= !((const CpTraceMember *)process->members->pdata[i])->closed;
    return communicates && !process->ended && process->active_ns != CP_NO_INTEGER
               ? process->last_ns - process->active_ns
               : 0;
}

/* No traced operation is stuck, but none finishes either, on any rank. */
static void judge_idleness(CpRecording *recording, CpFindings *findings)
{
    const CpTraceProcess *idlest = NULL;
    gint64 idle_ns = 0, pause_ns = 0;
    for (guint i = 0; i < recording->processes->len; i++) {
        const CpTraceProcess *process = recording->processes->pdata[i];
        if (!process->ended && is_in_operation(process))
            return;
        pause_ns = MAX(pause_ns, process->longest_pause_ns);
        if (own_idle_ns(process) > idle_ns)
            idle_ns = own_idle_ns(idlest = process);
    }
    double limit_ns = CLAMP(LONGEST_PAUSES * (double)pause_ns, MIN_IDLE_NS, MAX_IDLE_NS);
    if (!idlest || (double)idle_ns < limit_ns)
        return;

    g_autoptr(CpClocks) clocks = cp_clocks_join(recording);
    gint64 last_ns = cp_clocks_since_start_ns(clocks, idlest->host->name, idlest->last_ns);
    for (guint i = 0; i < recording->processes->len; i++) {
        const CpTraceProcess *process = recording->processes->pdata[i];
        if (process->active_ns != CP_NO_INTEGER)
            idle_ns = MIN(idle_ns, last_ns - cp_clocks_since_start_ns(clocks, process->host->name,
                                                                      process->active_ns));
    }
    if ((double)idle_ns < limit_ns)
        return;
    CpFinding *finding = cp_findings_add(
        findings, CP_SEVERITY_FAILURE, "stuck", "job",
        "no rank has finished an operation for %.1f s, though the longest pause until then was "
        "%.3f s: the job waits in a call that is not traced, or outside MPI and NCCL",
        (double)idle_ns / 1e9, (double)pause_ns / 1e9);
    cp_json_set_text(finding->facts, "cause", "idle");
    cp_json_set_real(finding->facts, "waited_s", (double)idle_ns / 1e9);
}

void cp_hangs_add_findings(CpRecording *recording, CpFindings *findings)
{
    g_autoptr(GHashTable) stuck = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) waiting = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) witnesses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) messages = g_ptr_array_new();
    Inquiry inquiry = {findings, NULL, stuck, waiting, witnesses, named, 0};
    for (guint i = 0; i < recording->processes->len; i++)
        note_stuck(&inquiry, recording->processes->pdata[i], messages);
    if (g_hash_table_size(stuck) + messages->len == 0) {
        judge_idleness(recording, findings);
        return;
    }

    g_autoptr(CpClocks) clocks = cp_clocks_join(recording);
    inquiry.clocks = clocks;
    g_hash_table_foreach(stuck, add_witnesses, witnesses);
    cp_recording_each_event(recording, find_finished_call, witnesses);
    /* Causes come before their consequences. Without a cause, the ranks wait for each other. */
    for (int held_up = 0; held_up < 2; held_up++) {
        gboolean blames = inquiry.described == 0;
        for (guint i = 0; i < recording->communicators->len; i++) {
            const CpTraceEvent *event =
                g_hash_table_lookup(stuck, recording->communicators->pdata[i]);
            if (event)
                judge_collective(&inquiry, event, held_up, blames);
        }
        for (guint i = 0; i < messages->len; i++)
            judge_message(&inquiry, messages->pdata[i], held_up);
    }
}
