#include "config.h"
#include "recording/chrome.h"

#include <math.h>

enum { TEXT_BYTES = 1 << 14, MAX_ROWS = 256 };

/* Perfetto needs the spans of one thread to nest, so a track is as many threads as overlap. */
typedef struct {
    guint thread;
    gint64 free_from_ns;
} Row;

typedef struct {
    guint process;
    char *name;
    GArray *rows;
} Track;

struct CpChrome {
    FILE *out;
    const CpClocks *clocks;
    GHashTable *groups, *track_numbers; /* by name; each holds an index plus one */
    GArray *tracks;
    guint last_id; /* processes and threads share one range, as in Linux */
    gboolean has_events;
    CpJsonl line, details;
    char line_text[TEXT_BYTES], details_text[TEXT_BYTES];
};

static void clear_track(gpointer data)
{
    Track *track = data;
    g_free(track->name);
    g_array_unref(track->rows);
}

static void restart(CpJsonl *line)
{
    line->length = 0;
    cp_jsonl_begin(line);
}

CpChrome *cp_chrome_begin(FILE *out, const CpClocks *clocks)
{
    CpChrome *chrome = g_new0(CpChrome, 1);
    chrome->out = out;
    chrome->clocks = clocks;
    chrome->groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    chrome->track_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    chrome->tracks = g_array_new(FALSE, FALSE, sizeof(Track));
    g_array_set_clear_func(chrome->tracks, clear_track);
    chrome->line = (CpJsonl){.buffer = chrome->line_text, .capacity = TEXT_BYTES};
    chrome->details = (CpJsonl){.buffer = chrome->details_text, .capacity = TEXT_BYTES};
    restart(&chrome->details);
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
    return chrome;
}

static void write_details(CpChrome *chrome)
{
    if (cp_jsonl_end(&chrome->details))
        fwrite_unlocked(chrome->details_text, 1, chrome->details.length - 1, chrome->out);
    else
        fputs("{}", chrome->out);
    restart(&chrome->details);
}

void cp_chrome_end(CpChrome *chrome)
{
    fputs("\n],\"otherData\":", chrome->out);
    cp_jsonl_text(&chrome->details, "clocks", cp_clocks_describe(chrome->clocks));
    write_details(chrome);
    fputs("}\n", chrome->out);
    g_hash_table_unref(chrome->groups);
    g_hash_table_unref(chrome->track_numbers);
    g_array_unref(chrome->tracks);
    g_free(chrome);
}

/* Exact, where a double would round off the nanoseconds of a long recording. */
static char *put_microseconds(char *at, const char *key, gint64 ns)
{
    at = cp_jsonl_put_integer(stpcpy(at, key), MAX(ns, 0) / 1000);
    char *end = cp_jsonl_put_integer(at, 1000 + MAX(ns, 0) % 1000);
    *at = '.';
    return end;
}

/* Writes all of an event but its `args`, which the caller adds with end_event. */
static void begin_event(CpChrome *chrome, const char *phase, const char *name, guint process,
                        guint thread)
{
    CpJsonl *line = &chrome->line;
    /* A byte may take six when it is escaped. */
    g_autofree char *shortened =
        strlen(name) > TEXT_BYTES / 8 ? g_strndup(name, TEXT_BYTES / 8) : NULL;
    restart(line);
    cp_jsonl_text(line, "ph", phase);
    cp_jsonl_text(line, "name", shortened ? shortened : name);
    cp_jsonl_integer(line, "pid", process);
    cp_jsonl_integer(line, "tid", thread);
    fputs_unlocked(chrome->has_events ? ",\n" : "\n", chrome->out);
    fwrite_unlocked(line->buffer, 1, line->length, chrome->out);
    chrome->has_events = TRUE;
}

static void end_event(CpChrome *chrome, gint64 time_ns, gint64 duration_ns)
{
    char text[128], *at = put_microseconds(text, ",\"ts\":", time_ns);
    if (duration_ns != CP_NO_INTEGER)
        at = put_microseconds(at, ",\"dur\":", duration_ns);
    at = stpcpy(at, ",\"args\":");
    fwrite_unlocked(text, 1, (gsize)(at - text), chrome->out);
    write_details(chrome);
    fputc_unlocked('}', chrome->out);
}

/* Leaves the details alone: they may be waiting for their span. */
static void give_name(CpChrome *chrome, const char *what, guint process, guint thread,
                      const char *name)
{
    char text[TEXT_BYTES];
    CpJsonl arguments = {.buffer = text, .capacity = sizeof text};
    g_autofree char *shortened = g_strndup(name, TEXT_BYTES / 8);
    cp_jsonl_begin(&arguments);
    cp_jsonl_text(&arguments, "name", shortened);
    begin_event(chrome, "M", what, process, thread);
    fprintf(chrome->out, ",\"args\":%.*s}}", (int)arguments.length, text);
}

guint cp_chrome_track(CpChrome *chrome, const char *group, const char *name)
{
    g_autofree char *key = g_strconcat(group, "\n", name, NULL);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(chrome->track_numbers, key));
    if (number)
        return number - 1;
    Track track = {GPOINTER_TO_UINT(g_hash_table_lookup(chrome->groups, group)), g_strdup(name),
                   g_array_new(FALSE, FALSE, sizeof(Row))};
    if (!track.process) {
        track.process = ++chrome->last_id;
        g_hash_table_insert(chrome->groups, g_strdup(group), GUINT_TO_POINTER(track.process));
        give_name(chrome, "process_name", track.process, 0, group);
    }
    g_array_append_val(chrome->tracks, track);
    g_hash_table_insert(chrome->track_numbers, g_steal_pointer(&key),
                        GUINT_TO_POINTER(chrome->tracks->len));
    return chrome->tracks->len - 1;
}

CpJsonl *cp_chrome_details(CpChrome *chrome)
{
    return &chrome->details;
}

static Row *find_row(CpChrome *chrome, const Track *track, gint64 start_ns)
{
    for (guint i = 0; i < track->rows->len; i++)
        if (g_array_index(track->rows, Row, i).free_from_ns <= start_ns || i == MAX_ROWS - 1)
            return &g_array_index(track->rows, Row, i);
    const Row row = {.thread = ++chrome->last_id};
    g_array_append_val(track->rows, row);
    give_name(chrome, "thread_name", track->process, row.thread, track->name);
    return &g_array_index(track->rows, Row, track->rows->len - 1);
}

void cp_chrome_span(CpChrome *chrome, guint track, const char *name, gint64 start_ns,
                    gint64 duration_ns)
{
    const Track *found = &g_array_index(chrome->tracks, Track, track);
    start_ns = CLAMP(start_ns, 0, G_MAXINT64 / 2);
    duration_ns = CLAMP(duration_ns, 0, G_MAXINT64 / 2);
    Row *row = find_row(chrome, found, start_ns);
    row->free_from_ns = MAX(row->free_from_ns, start_ns + duration_ns);
    begin_event(chrome, "X", name, found->process, row->thread);
    end_event(chrome, start_ns, duration_ns);
}

void cp_chrome_counter(CpChrome *chrome, guint track, gint64 time_ns, double value)
{
    const Track *found = &g_array_index(chrome->tracks, Track, track);
    if (!isfinite(value))
        return;
    cp_jsonl_real(&chrome->details, "value", value);
    begin_event(chrome, "C", found->name, found->process, 0);
    end_event(chrome, time_ns, CP_NO_INTEGER);
}

typedef struct {
    CpChrome *chrome;
    GHashTable *tracks; /* by member: an array of each kind's track plus one */
} Export;

static guint track_of(Export *export, const CpTraceEvent *event)
{
    static const char *const kinds[] = {"collectives", "sends and receives", "groups",
                                        "proxy operations", "proxy steps"};
    const CpTraceMember *member = event->member;
    guint *tracks = g_hash_table_lookup(export->tracks, member);
    if (!tracks)
        g_hash_table_insert(export->tracks, (gpointer)member,
                            tracks = g_new0(guint, G_N_ELEMENTS(kinds)));
    if (!tracks[event->kind]) {
        g_autofree char *group = g_strdup_printf("rank %" G_GINT64_FORMAT " on %s",
                                                 member->job_rank, member->process->host->name);
        g_autofree char *backend = g_ascii_strup(member->process->backend, -1);
        g_autofree char *name = g_strdup_printf("%s %s", backend, kinds[event->kind]);
        tracks[event->kind] = cp_chrome_track(export->chrome, group, name) + 1;
    }
    return tracks[event->kind] - 1;
}

static void add_event(const CpTraceEvent *event, gpointer data)
{
    Export *export = data;
    if (event->start_ns == CP_NO_INTEGER)
        return;
    CpJsonl *details = cp_chrome_details(export->chrome);
    cp_jsonl_text(details, "comm", event->member->communicator->id);
    cp_jsonl_integer(details, "seq", event->seq);
    cp_jsonl_integer(details, "size_bytes", event->size_bytes);
    cp_jsonl_text(details, "dtype", event->dtype);
    cp_jsonl_text(details, "op", event->op);
    cp_jsonl_integer(details, "root", event->root);
    cp_jsonl_integer(details, "peer", event->peer);
    cp_jsonl_text(details, "algorithm", event->algorithm);
    cp_jsonl_text(details, "protocol", event->protocol);
    cp_jsonl_integer(details, "channels", event->channels);
    cp_jsonl_integer(details, "blocked_ns", event->blocked_ns);
    cp_jsonl_text(details, "timing", event->timing);
    gint64 start_ns = cp_clocks_since_start_ns(export->chrome->clocks,
                                               event->member->process->host->name, event->start_ns);
    cp_chrome_span(export->chrome, track_of(export, event), event->name, start_ns,
                   event->duration_ns);
}

gboolean cp_chrome_add_traces(CpChrome *chrome, CpRecording *recording)
{
    g_autoptr(GHashTable) tracks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Export export = {chrome, tracks};
    cp_recording_each_event(recording, add_event, &export);
    for (guint i = 0; i < recording->processes->len; i++) {
        const CpTraceProcess *process = recording->processes->pdata[i];
        for (guint k = 0; k < process->unfinished->len; k++) {
            CpTraceEvent event = g_array_index(process->unfinished, CpTraceEvent, k);
            g_autofree char *name = g_strconcat(event.name, " (unfinished)", NULL);
            event.name = name;
            event.duration_ns = event.waited_ns;
            add_event(&event, &export);
        }
    }
    return g_hash_table_size(tracks) > 0;
}
