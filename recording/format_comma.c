/* The latency files of Google's CoMMA. They name no host or process, so each file stands for both,
 * and its times are those of a wall clock. */
#include "config.h"
#include "recording/format.h"

static const char *in_capitals(const char *text)
{
    g_autofree char *capitals = text ? g_ascii_strup(text, -1) : NULL;
    return g_intern_string(capitals);
}

static CpTraceProcess *find_process(CpReading *reading, gint64 time_ns)
{
    const CpRecordedHost anchor = {reading->file_name, time_ns, time_ns, CP_NO_INTEGER};
    const CpTraceProcess like = {.host = cp_registry_add_host(reading->registry, &anchor),
                                 .backend = g_intern_static_string("nccl"),
                                 .tool = g_intern_static_string(cp_format_comma.tool),
                                 .pid = CP_NO_INTEGER,
                                 .rank = CP_NO_INTEGER,
                                 .started_ns = CP_NO_INTEGER,
                                 .heartbeat_ns = CP_NO_INTEGER,
                                 .ended = TRUE};
    return cp_registry_process(reading->registry, &like);
}

static gboolean read_line(CpReading *reading, json_t *line)
{
    const char *category = cp_line_text(line, "cat"), *name = cp_line_text(line, "name");
    gboolean collective = g_strcmp0(category, "COLL") == 0;
    if (!collective && g_strcmp0(category, "P2P") != 0)
        return category != NULL;
    gint64 enqueued_ns = cp_line_microseconds_as_ns(line, "ts", CP_TRACE_MAX_TIME_NS);
    if (!name || enqueued_ns == CP_NO_INTEGER)
        return FALSE;
    const CpTraceMember *member = cp_registry_member(
        reading->registry, find_process(reading, enqueued_ns), cp_line_text(line, "comm_hash"),
        cp_line_integer(line, "rank", CP_TRACE_MAX_RANKS));
    if (!member)
        return FALSE;

    CpTraceEvent event =
        cp_trace_event_empty(collective ? CP_TRACE_COLLECTIVE : CP_TRACE_P2P, member);
    cp_trace_event_set_call(
        &event, name, cp_line_integer(json_object_get(line, "args"), "size", CP_TRACE_MAX_AMOUNT));
    event.seq = cp_line_integer(line, "seq_num", CP_TRACE_MAX_AMOUNT);
    event.peer = cp_line_integer(line, "peer", CP_TRACE_MAX_RANKS);
    event.channels = cp_line_integer(line, "n_max_channel", G_MAXINT);
    event.algorithm = in_capitals(cp_line_text(line, "algo"));
    event.protocol = in_capitals(cp_line_text(line, "proto"));

    /* `dur` starts when the operation was enqueued, behind whatever else the GPU had to do. It is
     * used only if the line has no better time, and ended with a transfer. */
    event.start_ns =
        MAX(enqueued_ns, cp_line_microseconds_as_ns(line, "child_start_ts", CP_TRACE_MAX_TIME_NS));
    event.duration_ns = cp_line_microseconds_as_ns(line, "child_dur", CP_TRACE_MAX_AMOUNT);
    const char *timing = "proxy";
    if (event.duration_ns == CP_NO_INTEGER) {
        event.start_ns = enqueued_ns;
        event.duration_ns = cp_line_microseconds_as_ns(line, "dur", CP_TRACE_MAX_AMOUNT);
        timing = "queue";
    }
    if (event.duration_ns <= 0 || json_is_true(json_object_get(line, "reclaimed"))) {
        event.duration_ns = CP_NO_INTEGER;
        timing = "enqueue";
    }
    event.timing = g_intern_static_string(timing);
    cp_reading_add_event(reading, &event);
    return TRUE;
}

const CpTraceFormat cp_format_comma = {
    .tool = "comma",
    .marks = {{"\"cat\"", "\"COLL\""},
              {"\"cat\"", "\"P2P\""},
              {"\"cat\"", "\"PROXY\""},
              {"\"cat\"", "\"GROUP\""}},
    .read = read_line,
};
