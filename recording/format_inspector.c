/* The logs of NCCL's Inspector. Their times are those of a wall clock, in whole microseconds. */
#include "config.h"
#include "recording/format.h"

typedef struct {
    CpTraceKind kind;
    const char *object, *name, *seq, *size, *time, *source;
} Keys;

static const Keys kinds[] = {
    {CP_TRACE_COLLECTIVE, "coll_perf", "coll", "coll_sn", "coll_msg_size_bytes",
     "coll_exec_time_us", "coll_timing_source"},
    {CP_TRACE_P2P, "p2p_perf", "p2p", "p2p_sn", "p2p_msg_size_bytes", "p2p_exec_time_us",
     "p2p_timing_source"},
};

static CpTraceMember *find_member(CpReading *reading, const json_t *line)
{
    const json_t *header = json_object_get(line, "header");
    const json_t *about = json_object_get(line, "metadata");
    gint64 dumped_ns = cp_line_microseconds_as_ns(about, "dump_timestamp_us", CP_TRACE_MAX_TIME_NS);
    const char *host = cp_line_text(about, "hostname");
    const CpRecordedHost anchor = {host ? host : reading->file_name, MAX(dumped_ns, 0),
                                   MAX(dumped_ns, 0), CP_NO_INTEGER};
    const CpTraceProcess like = {.host = cp_registry_add_host(reading->registry, &anchor),
                                 .backend = g_intern_static_string("nccl"),
                                 .tool = g_intern_static_string(cp_format_inspector.tool),
                                 .pid = cp_line_integer(about, "pid", G_MAXINT),
                                 .rank = CP_NO_INTEGER,
                                 .started_ns = CP_NO_INTEGER,
                                 .heartbeat_ns = CP_NO_INTEGER,
                                 .ended = TRUE};
    CpTraceMember *member = cp_registry_member(
        reading->registry, cp_registry_process(reading->registry, &like),
        cp_line_text(header, "id"), cp_line_integer(header, "rank", CP_TRACE_MAX_RANKS));
    if (!member || !reading->first_pass)
        return member;

    cp_registry_see(member->process, dumped_ns);
    gint64 ranks = cp_line_integer(header, "n_ranks", CP_TRACE_MAX_RANKS);
    const char *name = cp_line_text(header, "comm_name");
    member->communicator->ranks = ranks > 0 ? ranks : CP_NO_INTEGER;
    member->communicator->nodes = cp_line_integer(header, "nnodes", CP_TRACE_MAX_RANKS);
    member->communicator->name = g_strcmp0(name, "unknown") == 0 ? NULL : name;
    return member;
}

static gint64 first_kernel_start_ns(const json_t *figures)
{
    const json_t *kernels =
        json_object_get(json_object_get(figures, "event_trace_ts"), "kernel_events");
    gint64 first_ns = CP_NO_INTEGER;
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        gint64 start_ns = cp_line_microseconds_as_ns(json_array_get(kernels, i), "kernel_start_ts",
                                                     CP_TRACE_MAX_TIME_NS);
        if (start_ns > 0 && (first_ns == CP_NO_INTEGER || start_ns < first_ns))
            first_ns = start_ns;
    }
    return first_ns;
}

static gboolean read_line(CpReading *reading, json_t *line)
{
    const Keys *keys = &kinds[json_object_get(line, kinds[0].object) ? 0 : 1];
    const json_t *figures = json_object_get(line, keys->object);
    const char *name = cp_line_text(figures, keys->name);
    const CpTraceMember *member = name ? find_member(reading, line) : NULL;
    if (!member)
        return FALSE;

    CpTraceEvent event = cp_trace_event_empty(keys->kind, member);
    cp_trace_event_set_call(&event, name,
                            cp_line_integer(figures, keys->size, CP_TRACE_MAX_AMOUNT));
    event.seq = cp_line_integer(figures, keys->seq, CP_TRACE_MAX_AMOUNT);
    event.peer = cp_line_integer(figures, "p2p_peer", CP_TRACE_MAX_RANKS);
    event.start_ns = first_kernel_start_ns(figures);
    const char *source = cp_line_text(figures, keys->source), *timing = "enqueue";
    if (g_strcmp0(source, "collective_cpu") != 0) {
        timing = g_strcmp0(source, "kernel_cpu") == 0 ? "kernel" : "gpu";
        event.duration_ns = cp_line_microseconds_as_ns(figures, keys->time, CP_TRACE_MAX_AMOUNT);
    }
    event.timing = g_intern_static_string(timing);
    cp_reading_add_event(reading, &event);
    return TRUE;
}

const CpTraceFormat cp_format_inspector = {
    .tool = "inspector",
    .marks = {{"\"header\"", "\"coll_perf\""}, {"\"header\"", "\"p2p_perf\""}},
    .read = read_line,
};
