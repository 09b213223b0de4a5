/* Our own traces (docs/recording.md). */
#include "config.h"
#include "recording/format.h"

#include "core/random.h"

/* Lines of one kind of operation differ only in their size and the numbers at their end, so the
 * rest is parsed once. That makes a long trace some twenty times faster to read. */
enum { TEMPLATES = 1 << 12, TEMPLATE_BYTES = 320 };

/* The `open` lines kept of one heartbeat, where the running operations come first. */
enum { MAX_LISTED = 1024 };

typedef struct {
    const CpTraceProcess *process;
    gsize length;
    CpTraceEvent event;
    char text[TEMPLATE_BYTES];
} Template;

struct CpTemplates {
    Template slots[TEMPLATES];
};

void cp_templates_free(struct CpTemplates *templates)
{
    g_free(templates);
}

static CpTraceMember *find_member(CpReading *reading, const json_t *line)
{
    return cp_registry_member(reading->registry, reading->process, cp_line_text(line, "comm"),
                              cp_line_integer(line, "rank", CP_TRACE_MAX_RANKS));
}

static gboolean parse_event(CpReading *reading, const json_t *line, CpTraceKind kind,
                            CpTraceEvent *event)
{
    *event = cp_trace_event_empty(kind, find_member(reading, line));
    event->name = cp_line_text(line, "name");
    if (!event->member || !event->name)
        return FALSE;
    event->size_bytes = cp_line_integer(line, "size_bytes", CP_TRACE_MAX_AMOUNT);
    if (json_object_get(line, "block_bytes"))
        cp_trace_event_set_call(event, event->name,
                                cp_line_integer(line, "block_bytes", CP_TRACE_MAX_AMOUNT));
    event->dtype = cp_line_text(line, "dtype");
    event->op = cp_line_text(line, "op");
    event->algorithm = cp_line_text(line, "algorithm");
    event->protocol = cp_line_text(line, "protocol");
    event->timing = cp_line_text(line, "timing");
    event->seq = cp_line_integer(line, "seq", CP_TRACE_MAX_AMOUNT);
    event->channels = cp_line_integer(line, "channels", G_MAXINT);
    event->root = cp_line_integer(line, "root", CP_TRACE_MAX_RANKS);
    event->peer = cp_line_integer(line, "peer", CP_TRACE_MAX_RANKS);
    event->start_ns = cp_line_integer(line, "start_ns", CP_TRACE_MAX_TIME_NS);
    event->duration_ns = cp_line_integer(line, "duration_ns", CP_TRACE_MAX_AMOUNT);
    event->blocked_ns = cp_line_integer(line, "blocked_ns", CP_TRACE_MAX_AMOUNT);
    return TRUE;
}

static gboolean find_kind(const json_t *line, CpTraceKind *kind)
{
    static const char *const types[] = {"collective", "p2p", "group", "proxy", "step"};
    const char *type = json_string_value(json_object_get(line, "type"));
    for (*kind = 0; *kind < G_N_ELEMENTS(types); ++*kind)
        if (g_strcmp0(type, types[*kind]) == 0)
            return TRUE;
    return FALSE;
}

/* Takes `key` and a number off the end of the text, if they are there. */
static inline gint64 cut_number(const char *text, gsize *length, const char *key, gint64 max)
{
    gsize start = *length, key_length = strlen(key);
    guint64 value = 0;
    for (guint64 unit = 1; start > 0 && (guint8)(text[start - 1] - '0') < 10; unit *= 10)
        value += unit * (guint64)(text[--start] - '0');
    if (start == *length || *length - start > 19 || value > (guint64)max || start < key_length ||
        memcmp(text + start - key_length, key, key_length) != 0)
        return CP_NO_INTEGER;
    *length = start - key_length;
    return (gint64)value;
}

static const Template *find_template(CpReading *reading, const char *text, gsize length)
{
    guint64 hash = 0, word;
    for (gsize at = 0; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        hash = (hash << 7 | hash >> 57) + word;
    }
    if (!reading->templates)
        reading->templates = g_new0(struct CpTemplates, 1);
    Template *template = &reading->templates->slots[cp_random_mix(hash) % TEMPLATES];
    if (template->process == reading->process && template->length == length &&
        memcmp(template->text, text, length) == 0)
        return template;

    *template = (Template){.length = length};
    memcpy(template->text, text, length);
    template->text[length] = '}';
    json_auto_t *line = json_loadb(template->text, length + 1, 0, NULL);
    CpTraceKind kind;
    if (!find_kind(line, &kind) || !parse_event(reading, line, kind, &template->event))
        return NULL;
    template->process = reading->process;
    return template;
}

/* Copies `text` into `rest` without its size, which in some jobs is new on every line. */
static gint64 cut_size(const char *text, gsize *length, char *rest)
{
    static const char key[] = ",\"size_bytes\":";
    const char *found = memmem(text, *length, key, strlen(key));
    gsize end = found ? (gsize)(found - text) + strlen(key) : 0;
    while (found && end < *length && g_ascii_isdigit(text[end]))
        end++;
    gsize start = end;
    gint64 size_bytes = end == *length || text[end] == ','
                            ? cut_number(text, &start, key, CP_TRACE_MAX_AMOUNT)
                            : CP_NO_INTEGER;
    memcpy(mempcpy(rest, text, start), text + end, *length - end);
    *length -= end - start;
    return size_bytes;
}

/* A long job's trace can be mostly such lines, and only the first pass has a use for them. */
static gboolean is_status_line(const char *text, gsize length)
{
    static const char *const starts[] = {"{\"type\":\"heartbeat\"", "{\"type\":\"communicator\"",
                                         "{\"type\":\"open\"", "{\"type\":\"summary\""};
    for (gsize i = 0; i < G_N_ELEMENTS(starts); i++)
        if (length > strlen(starts[i]) && memcmp(text, starts[i], strlen(starts[i])) == 0)
            return TRUE;
    return FALSE;
}

static gboolean read_text(CpReading *reading, const char *text, gsize length)
{
    if (!reading->process || text[--length] != '}')
        return FALSE;
    cut_number(text, &length, ",\"step\":", CP_TRACE_MAX_AMOUNT);
    gint64 blocked_ns = cut_number(text, &length, ",\"blocked_ns\":", CP_TRACE_MAX_AMOUNT);
    gint64 duration_ns = cut_number(text, &length, ",\"duration_ns\":", CP_TRACE_MAX_AMOUNT);
    gint64 start_ns = cut_number(text, &length, ",\"start_ns\":", CP_TRACE_MAX_TIME_NS);
    gint64 seq = cut_number(text, &length, ",\"seq\":", CP_TRACE_MAX_AMOUNT);
    if (start_ns == CP_NO_INTEGER)
        return !reading->first_pass && is_status_line(text, length);
    if (length >= TEMPLATE_BYTES)
        return FALSE;
    char rest[TEMPLATE_BYTES];
    gint64 size_bytes = cut_size(text, &length, rest);
    const Template *template = find_template(reading, rest, length);
    if (!template)
        return FALSE;
    CpTraceEvent event = template->event;
    event.size_bytes = MAX(event.size_bytes, size_bytes);
    event.seq = MAX(event.seq, seq);
    event.start_ns = start_ns;
    event.duration_ns = MAX(event.duration_ns, duration_ns);
    event.blocked_ns = MAX(event.blocked_ns, blocked_ns);
    cp_reading_add_event(reading, &event);
    return TRUE;
}

static const CpRecordedHost *read_anchor(CpReading *reading, const json_t *line)
{
    const CpRecordedHost anchor = {cp_line_text(line, "host"),
                                   cp_line_integer(line, "time_ns", CP_TRACE_MAX_TIME_NS),
                                   cp_line_integer(line, "wall_ns", CP_TRACE_MAX_TIME_NS),
                                   cp_line_integer(line, "wall_error_ns", CP_TRACE_MAX_AMOUNT)};
    if (!anchor.name || anchor.time_ns == CP_NO_INTEGER || anchor.wall_ns == CP_NO_INTEGER)
        return NULL;
    return cp_registry_add_host(reading->registry, &anchor);
}

static gboolean read_process(CpReading *reading, const json_t *line)
{
    const CpTraceProcess like = {
        .host = read_anchor(reading, line),
        .backend = cp_line_text(line, "backend"),
        .tool = g_intern_static_string(cp_format_commsperf.tool),
        .library = cp_line_text(line, "library"),
        .command = cp_line_text(line, "command"),
        .pid = cp_line_integer(line, "pid", G_MAXINT),
        .rank = cp_line_integer(line, "rank", CP_TRACE_MAX_RANKS),
        .started_ns = cp_line_integer(line, "started_ns", CP_TRACE_MAX_TIME_NS),
        .heartbeat_ns = cp_line_integer(line, "heartbeat_ns", CP_TRACE_MAX_AMOUNT),
        .rotated_away = cp_line_integer(line, "part", G_MAXINT) > 0,
    };
    reading->process =
        like.host && like.backend ? cp_registry_process(reading->registry, &like) : NULL;
    if (reading->process && reading->first_pass)
        cp_registry_see(reading->process, cp_line_integer(line, "time_ns", CP_TRACE_MAX_TIME_NS));
    /* A rotation may come between the `open` lines and their heartbeat. */
    if (reading->listed->len &&
        g_array_index(reading->listed, CpTraceEvent, 0).member->process != reading->process)
        g_array_set_size(reading->listed, 0);
    return reading->process != NULL;
}

static gboolean read_communicator(CpReading *reading, const json_t *line)
{
    CpTraceMember *member = find_member(reading, line);
    if (!member)
        return FALSE;
    CpTraceCommunicator *communicator = member->communicator;
    gint64 ranks = cp_line_integer(line, "ranks", CP_TRACE_MAX_RANKS);
    if (ranks > 0)
        communicator->ranks = ranks;
    communicator->nodes =
        MAX(communicator->nodes, cp_line_integer(line, "nodes", CP_TRACE_MAX_RANKS));
    if (!communicator->name)
        communicator->name = cp_line_text(line, "name");
    member->entered = cp_line_integer(line, "entered", CP_TRACE_MAX_AMOUNT);
    member->closed = json_is_true(json_object_get(line, "closed"));
    return TRUE;
}

static gboolean read_unfinished(CpReading *reading, const json_t *line, gboolean aborted)
{
    gint64 position = cp_line_integer(line, "position", CP_TRACE_MAX_AMOUNT);
    CpTraceEvent event;
    if (!parse_event(reading, line, position == CP_NO_INTEGER ? CP_TRACE_P2P : CP_TRACE_COLLECTIVE,
                     &event))
        return FALSE;
    event.position = position;
    event.waited_ns = MAX(cp_line_integer(line, "waited_ns", CP_TRACE_MAX_AMOUNT), 0);
    event.running = g_strcmp0(cp_line_text(line, "state"), "running") == 0;
    if (aborted)
        g_array_insert_val(reading->process->unfinished, reading->process->aborted++, event);
    else if (reading->listed->len < MAX_LISTED)
        g_array_append_val(reading->listed, event);
    return TRUE;
}

/* Replaces the last heartbeat's list, but for what was aborted: that stays unfinished. */
static gboolean read_heartbeat(CpReading *reading, const json_t *line, gboolean ended)
{
    CpTraceProcess *process = reading->process;
    g_array_set_size(process->unfinished, process->aborted);
    g_array_append_vals(process->unfinished, reading->listed->data, reading->listed->len);
    g_array_set_size(reading->listed, 0);

    gint64 time_ns = cp_line_integer(line, "time_ns", CP_TRACE_MAX_TIME_NS);
    gint64 unwritten = process->dropped + process->skipped;
    cp_registry_see(process, time_ns);
    process->dropped = MAX(cp_line_integer(line, "dropped", CP_TRACE_MAX_AMOUNT), 0);
    process->skipped = MAX(cp_line_integer(line, "skipped", CP_TRACE_MAX_AMOUNT), 0);
    if (process->dropped + process->skipped > unwritten)
        cp_registry_see_progress(process, time_ns);
    process->ended = ended;
    return TRUE;
}

static gboolean read_line(CpReading *reading, json_t *line)
{
    const char *type = json_string_value(json_object_get(line, "type"));
    CpTraceKind kind;
    CpTraceEvent event;
    if (!type)
        return FALSE;
    if (strcmp(type, "process") == 0)
        return read_process(reading, line);
    if (strcmp(type, "clock") == 0)
        return read_anchor(reading, line) != NULL;
    if (!reading->process)
        return FALSE;
    if (find_kind(line, &kind)) {
        if (!parse_event(reading, line, kind, &event))
            return FALSE;
        cp_reading_add_event(reading, &event);
        return TRUE;
    }
    if (!reading->first_pass)
        return TRUE;
    if (strcmp(type, "communicator") == 0)
        return read_communicator(reading, line);
    if (strcmp(type, "open") == 0 || strcmp(type, "unfinished") == 0)
        return read_unfinished(reading, line, strcmp(type, "unfinished") == 0);
    if (strcmp(type, "heartbeat") == 0 || strcmp(type, "end") == 0)
        return read_heartbeat(reading, line, strcmp(type, "end") == 0);
    return TRUE;
}

const CpTraceFormat cp_format_commsperf = {
    .tool = "commsperf",
    .marks = {{"\"wall_ns\"", "\"process\""}, {"\"wall_ns\"", "\"clock\""}},
    .read_text = read_text,
    .read = read_line,
};
