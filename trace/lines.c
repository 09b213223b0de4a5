#include "config.h"
#include "trace/lines.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/collective.h"
#include "core/dtype.h"
#include "core/random.h"
#include "core/launch/describe.h"
#include "core/launch/place.h"
#include "trace/totals.h"

/* What was worked out for a shape, so that its next line costs a copy and three numbers. */
typedef struct {
    CpShape shape;
    const char *timing;
    uint64_t comm_serial;
    CpTotal *total;
    int64_t size_bytes;
    double rate; /* the share of such lines to keep */
    size_t length;
    char text[400];
} Prefix;

enum { PREFIXES = 1024 };

static Prefix prefixes[PREFIXES];
static CpTracer tracer;
static CpOutput *trace, *summaries;
static char prometheus_folder[PATH_MAX], command[512];
static int64_t skipped, started_ns;

static void add_header(CpJsonl *line, int64_t part)
{
    cp_jsonl_begin(line);
    cp_jsonl_text(line, "type", "process");
    cp_place_add_anchor(line);
    cp_jsonl_text(line, "backend", tracer.backend);
    cp_jsonl_integer(line, "pid", getpid());
    cp_jsonl_integer(line, "rank", tracer.rank);
    cp_jsonl_integer(line, "started_ns", started_ns);
    cp_jsonl_integer(line, "heartbeat_ns", cp_trace_settings.heartbeat_ns);
    cp_jsonl_integer(line, "part", part);
    cp_jsonl_text(line, "library", tracer.library);
    cp_jsonl_text(line, "command", command);
    cp_jsonl_end(line);
}

static void add_no_header(CpJsonl *line, int64_t part)
{
    (void)line, (void)part;
}

/* NULL if the user asked for summaries alone. */
static const char *choose_trace_file(char *pattern, size_t room)
{
    const CpTraceSettings *settings = &cp_trace_settings;
    if (!settings->folder &&
        (settings->latency_file || settings->summary_file || settings->prometheus_folder))
        return settings->latency_file;

    size_t length = 0;
    const char *job = getenv("SLURM_JOB_ID");
    if (!settings->folder)
        length = (size_t)snprintf(pattern, room, "commsperf-trace%s%.32s", job ? "-" : "",
                                  job ? job : "");
    for (const char *c = settings->folder; c && *c && length < room - 128; c++) {
        if (*c == '%')
            pattern[length++] = '%';
        pattern[length++] = *c;
    }
    pattern[length++] = '/';
    if (tracer.rank != CP_NO_INTEGER)
        length += (size_t)snprintf(pattern + length, room - length, "rank%d.", (int)tracer.rank);
    snprintf(pattern + length, room - length, "%%h.%%p.%s.jsonl", tracer.backend);
    return pattern;
}

bool cp_lines_create(const CpTracer *chosen)
{
    char pattern[PATH_MAX];
    tracer = *chosen;
    started_ns = cp_clock_now_ns();
    cp_describe_self(command, sizeof command);
    cp_totals_clear();
    if (cp_trace_settings.prometheus_folder)
        cp_output_expand(cp_trace_settings.prometheus_folder, prometheus_folder);
    trace = cp_output_new(choose_trace_file(pattern, sizeof pattern), add_header);
    summaries = cp_trace_settings.summary_file
                    ? cp_output_new(cp_trace_settings.summary_file, add_no_header)
                    : trace;
    return trace && summaries;
}

static void declare(CpJsonl *line, CpTracedComm *comm, bool closed)
{
    cp_jsonl_begin(line);
    cp_jsonl_text(line, "type", "communicator");
    cp_jsonl_text(line, "comm", cp_comm_id_format(comm->id).text);
    cp_jsonl_integer(line, "rank", comm->rank);
    cp_jsonl_integer(line, "ranks", comm->ranks ? comm->ranks : CP_NO_INTEGER);
    cp_jsonl_integer(line, "nodes", comm->nodes ? comm->nodes : CP_NO_INTEGER);
    cp_jsonl_text(line, "name", *comm->name ? comm->name : NULL);
    cp_jsonl_integer(line, "entered", comm->writer.entered);
    if (closed)
        cp_jsonl_bool(line, "closed", true);
    cp_jsonl_end(line);
    comm->writer.declared_epoch = trace->epoch;
    comm->writer.declared_entered = comm->writer.entered;
}

void cp_lines_add_comm(CpTracedComm *comm, bool closed)
{
    if (closed || comm->writer.declared_epoch != trace->epoch ||
        comm->writer.declared_entered != comm->writer.entered)
        declare(cp_output_reserve(trace), comm, closed);
}

/* Room for a line that refers to `comm`. */
static CpJsonl *reserve_for(CpTracedComm *comm)
{
    CpJsonl *line = cp_output_reserve(trace);
    if (comm->writer.declared_epoch != trace->epoch)
        declare(line, comm, false);
    return line;
}

/* A shape in our words. */
typedef struct {
    char name[32];
    CpCollectiveKind collective;
    CpDtype dtype;
    int64_t size_bytes;
    bool one_block; /* the size is one rank's share, since the number of ranks is unknown */
} Meaning;

static Meaning name_of(const char *name)
{
    Meaning meaning = {.collective = cp_collective_find(name)};
    if (meaning.collective != CP_COLLECTIVE_UNKNOWN)
        name = cp_collective_name(meaning.collective);
    for (size_t i = 0; name[i] && i < sizeof meaning.name - 1; i++)
        meaning.name[i] = isalnum((unsigned char)name[i]) ? (char)(name[i] | 0x20) : '_';
    return meaning;
}

static Meaning interpret(const CpShape *shape)
{
    Meaning meaning = name_of(shape->name ? shape->name : "unknown");
    meaning.dtype = shape->dtype ? cp_dtype_find(shape->dtype) : CP_DTYPE_UNKNOWN;
    /* NCCL has no name for uint8, and for 8-bit floats in some releases. */
    if (shape->dtype && strcmp(shape->dtype, "Unknown") == 0)
        meaning.dtype = CP_UINT8;
    meaning.size_bytes = shape->count;
    if (shape->count == CP_NO_INTEGER)
        return meaning;
    if (!shape->in_bytes && meaning.dtype != CP_DTYPE_UNKNOWN)
        meaning.size_bytes *= cp_dtype_bytes(meaning.dtype);
    if (!shape->whole && meaning.collective != CP_COLLECTIVE_UNKNOWN) {
        int blocks = cp_collective_blocks(meaning.collective, shape->comm->ranks);
        meaning.one_block = blocks == 0;
        meaning.size_bytes *= blocks ? blocks : 1;
    }
    return meaning;
}

static bool has_root(const CpShape *shape, const Meaning *meaning)
{
    return shape->whole || meaning->collective == CP_BROADCAST ||
           meaning->collective == CP_REDUCE || meaning->collective == CP_GATHER ||
           meaning->collective == CP_SCATTER;
}

static void add_shape(CpJsonl *line, const CpShape *shape, const Meaning *meaning)
{
    cp_jsonl_text(line, "comm", cp_comm_id_format(shape->comm->id).text);
    cp_jsonl_integer(line, "rank", shape->comm->rank);
    cp_jsonl_text(line, "name", meaning->name);
    cp_jsonl_integer(line, meaning->one_block ? "block_bytes" : "size_bytes", meaning->size_bytes);
    if (meaning->dtype != CP_DTYPE_UNKNOWN)
        cp_jsonl_text(line, "dtype", cp_dtype_name(meaning->dtype));
    if (shape->peer >= 0 && shape->kind != CP_EVENT_COLLECTIVE)
        cp_jsonl_integer(line, "peer", shape->peer);
    else if (shape->peer >= 0 && has_root(shape, meaning))
        cp_jsonl_integer(line, "root", shape->peer);

    if (shape->kind == CP_EVENT_PROXY || shape->kind == CP_EVENT_STEP) {
        cp_jsonl_text(line, "parent", shape->method ? name_of(shape->method).name : NULL);
        cp_jsonl_integer(line, "channel", shape->channels);
        return;
    }
    cp_jsonl_text(line, shape->comm->interface ? "algorithm" : "op", shape->method);
    cp_jsonl_text(line, "protocol", shape->protocol);
    cp_jsonl_integer(line, "channels", shape->channels ? shape->channels : CP_NO_INTEGER);
}

static double sampling_rate(const CpShape *shape, const Meaning *meaning)
{
    const CpTraceSettings *settings = &cp_trace_settings;
    bool small = meaning->size_bytes >= 0 && meaning->size_bytes <= settings->small_bytes;
    bool receives = strcmp(meaning->name, "recv") == 0;
    switch (shape->kind) {
    case CP_EVENT_COLLECTIVE:
        small = small && settings->skip_small_collectives && meaning->collective != CP_ALLREDUCE;
        return small || !settings->track_operations ? 0 : settings->collective_rate;
    case CP_EVENT_P2P:
        if (small || !settings->track_operations)
            return 0;
        return settings->p2p_rate * (receives ? settings->receive_rate : 1);
    case CP_EVENT_PROXY:
        return settings->track_proxies || settings->track_steps;
    case CP_EVENT_STEP:
        return settings->track_steps;
    default:
        return 1;
    }
}

static CpTotal *find_total(const CpShape *shape, const Meaning *meaning)
{
    CpTotal *total = cp_totals_find(shape->comm, shape->kind, meaning->name, meaning->size_bytes);
    if (total)
        return total;
    cp_totals_summarise(summaries, cp_clock_now_ns());
    cp_totals_clear();
    for (size_t i = 0; i < PREFIXES; i++)
        prefixes[i].shape.comm = NULL;
    return cp_totals_find(shape->comm, shape->kind, meaning->name, meaning->size_bytes);
}

static const Prefix *find_prefix(const CpOutcome *outcome)
{
    const CpShape *shape = &outcome->shape;
    uint64_t hash = cp_random_mix((uintptr_t)shape->comm + (uintptr_t)shape->name * 3 +
                                  (uintptr_t)shape->method * 5 + (uintptr_t)outcome->timing * 7 +
                                  (uint64_t)shape->count * 0x10001 + ((uint64_t)shape->peer << 40) +
                                  ((uint64_t)shape->channels << 56) + (uintptr_t)shape->dtype);
    Prefix *prefix = &prefixes[hash % PREFIXES];
    if (memcmp(&prefix->shape, shape, sizeof *shape) == 0 && prefix->timing == outcome->timing &&
        prefix->comm_serial == shape->comm->writer.serial)
        return prefix;

    Meaning meaning = interpret(shape);
    prefix->total = find_total(shape, &meaning);
    prefix->shape = *shape;
    prefix->timing = outcome->timing;
    prefix->comm_serial = shape->comm->writer.serial;
    prefix->size_bytes = meaning.size_bytes > 0 ? meaning.size_bytes : 0;
    prefix->rate = sampling_rate(shape, &meaning);

    CpJsonl line = {.buffer = prefix->text, .capacity = sizeof prefix->text};
    cp_jsonl_begin(&line);
    cp_jsonl_text(&line, "type", cp_event_kind_name(shape->kind));
    add_shape(&line, shape, &meaning);
    cp_jsonl_text(&line, "timing", outcome->timing);
    prefix->length = line.length;
    if (line.overflowed)
        prefix->rate = 0;
    return prefix;
}

/* All ranks keep the same collectives, so that they can still be compared. */
static bool is_sampled(const CpTracedEvent *event, double rate)
{
    int64_t number = event->seq == CP_NO_INTEGER ? event->entered_ns : event->seq;
    CpRandom random = {event->shape.comm->id + (uint64_t)number};
    return cp_random_unit(&random) < rate;
}

static inline char *put_number(char *at, const char *key, int64_t value)
{
    return value == CP_NO_INTEGER ? at : cp_jsonl_put_integer(mempcpy(at, key, strlen(key)), value);
}

void cp_lines_add_finished(const CpTracedEvent *event, const CpOutcome *outcome)
{
    const Prefix *prefix = find_prefix(outcome);
    cp_total_add(prefix->total, prefix->size_bytes, outcome->duration_ns);
    if (prefix->rate < 1 && !is_sampled(event, prefix->rate)) {
        skipped += outcome->shape.kind <= CP_EVENT_P2P;
        return;
    }
    CpJsonl *line = reserve_for(outcome->shape.comm);
    char *at = mempcpy(line->buffer + line->length, prefix->text, prefix->length);
    at = put_number(at, ",\"seq\":", event->seq);
    at = put_number(at, ",\"start_ns\":", outcome->start_ns);
    at = put_number(at, ",\"duration_ns\":", outcome->duration_ns);
    at = put_number(at, ",\"blocked_ns\":", outcome->blocked_ns);
    if (outcome->shape.kind == CP_EVENT_STEP)
        at = put_number(at, ",\"step\":", event->position);
    *at++ = '}';
    *at++ = '\n';
    line->length = (size_t)(at - line->buffer);
    trace->records++;
}

void cp_lines_add_unfinished(const char *type, const CpWatch *watch, int64_t now_ns)
{
    const CpTracedEvent *event = watch->event;
    Meaning meaning = interpret(&event->shape);
    CpJsonl *line = reserve_for(event->shape.comm);
    cp_jsonl_begin(line);
    cp_jsonl_text(line, "type", type);
    add_shape(line, &event->shape, &meaning);
    cp_jsonl_integer(line, "seq", event->seq);
    cp_jsonl_integer(line, "start_ns", event->entered_ns);
    if (event->shape.kind == CP_EVENT_COLLECTIVE)
        cp_jsonl_integer(line, "position", event->position);
    cp_jsonl_text(line, "state", watch->running ? "running" : "queued");
    cp_jsonl_integer(line, "waited_ns", now_ns - watch->since_ns);
    cp_jsonl_end(line);
}

void cp_lines_add_heartbeat(const char *type, int64_t now_ns)
{
    CpJsonl *line = cp_output_reserve(trace);
    cp_jsonl_begin(line);
    cp_jsonl_text(line, "type", type);
    cp_jsonl_integer(line, "time_ns", now_ns);
    cp_jsonl_integer(line, "dropped", CP_PEEK(cp_pool.dropped));
    cp_jsonl_integer(line, "skipped", skipped);
    cp_jsonl_end(line);
}

void cp_lines_summarise(int64_t now_ns, int64_t longest_wait_ns)
{
    cp_totals_summarise(summaries, now_ns);
    if (*prometheus_folder)
        cp_totals_export(prometheus_folder, tracer.backend, longest_wait_ns);
}

void cp_lines_flush(void)
{
    cp_output_flush(trace);
    cp_output_flush(summaries);
}
