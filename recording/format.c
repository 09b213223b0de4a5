#include "config.h"
#include "recording/format.h"

#include "core/collective.h"

gint64 cp_line_integer(const json_t *object, const char *key, gint64 max)
{
    const json_t *value = json_object_get(object, key);
    gint64 number = json_is_integer(value) ? json_integer_value(value) : -1;
    return number >= 0 && number <= max ? number : CP_NO_INTEGER;
}

gint64 cp_line_microseconds_as_ns(const json_t *object, const char *key, gint64 max_ns)
{
    gint64 microseconds = cp_line_integer(object, key, max_ns / 1000);
    return microseconds == CP_NO_INTEGER ? CP_NO_INTEGER : microseconds * 1000;
}

const char *cp_line_text(const json_t *object, const char *key)
{
    g_autofree char *text = g_strdup(json_string_value(json_object_get(object, key)));
    for (char *letter = text; letter && *letter; letter++)
        if (g_ascii_iscntrl(*letter))
            *letter = ' ';
    return g_intern_string(text);
}

CpTraceEvent cp_trace_event_empty(CpTraceKind kind, const CpTraceMember *member)
{
    const gint64 none = CP_NO_INTEGER;
    return (CpTraceEvent){.kind = kind,
                          .member = member,
                          .seq = none,
                          .size_bytes = none,
                          .channels = none,
                          .root = none,
                          .peer = none,
                          .start_ns = none,
                          .duration_ns = none,
                          .blocked_ns = none,
                          .position = none,
                          .waited_ns = none};
}

void cp_trace_event_set_call(CpTraceEvent *event, const char *name, gint64 block_bytes)
{
    CpCollectiveKind kind = cp_collective_find(name);
    gint64 ranks = event->member->communicator->ranks, blocks = 1;
    if (kind == CP_COLLECTIVE_UNKNOWN) {
        g_autofree char *lower = g_ascii_strdown(name, -1);
        event->name = g_intern_string(lower);
    } else {
        event->name = g_intern_static_string(cp_collective_name(kind));
        blocks = cp_collective_blocks(kind, (int)MAX(ranks, 0));
    }
    gboolean known =
        block_bytes != CP_NO_INTEGER && blocks > 0 && block_bytes <= CP_TRACE_MAX_AMOUNT / blocks;
    event->size_bytes = known ? block_bytes * blocks : CP_NO_INTEGER;
}

/* The process wrote it after its last heartbeat had listed it as open. */
static void forget_finished(CpTraceProcess *process, const CpTraceEvent *event)
{
    for (guint i = process->aborted; i < process->unfinished->len; i++) {
        const CpTraceEvent *open = &g_array_index(process->unfinished, CpTraceEvent, i);
        if (open->member == event->member && open->name == event->name && open->seq == event->seq &&
            (open->seq != CP_NO_INTEGER || open->start_ns == event->start_ns)) {
            g_array_remove_index(process->unfinished, i);
            return;
        }
    }
}

void cp_reading_add_event(CpReading *reading, const CpTraceEvent *event)
{
    if (!reading->first_pass) {
        reading->visit(event, reading->data);
        return;
    }
    CpTraceMember *member = (CpTraceMember *)event->member;
    if (event->start_ns != CP_NO_INTEGER) {
        gint64 end_ns = event->start_ns + MAX(event->duration_ns, 0);
        cp_registry_see(member->process, event->start_ns);
        cp_registry_see(member->process, end_ns);
        cp_registry_see_progress(member->process, end_ns);
    }
    if (event->kind > CP_TRACE_P2P)
        return;
    member->process->events++;
    if (event->kind == CP_TRACE_COLLECTIVE && event->duration_ns != CP_NO_INTEGER) {
        member->timed++;
        member->busy_ns += (double)event->duration_ns;
    }
    forget_finished(member->process, event);
}

gboolean cp_trace_event_synchronises(const CpTraceEvent *event)
{
    static const char *const names[] = {"allreduce", "allgather", "reduce_scatter", "alltoall"};
    if (event->kind != CP_TRACE_COLLECTIVE)
        return FALSE;
    /* MPI may return at once from a collective of no bytes. */
    for (gsize i = 0; i < G_N_ELEMENTS(names) && event->size_bytes != 0; i++)
        if (strcmp(event->name, names[i]) == 0)
            return TRUE;
    return strcmp(event->name, "barrier") == 0;
}

gboolean cp_trace_event_overlaps(const CpTraceEvent *event)
{
    return event->timing && strcmp(event->timing, "request") == 0;
}
