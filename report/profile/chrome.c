#include "config.h"
#include "report/profile/profile.h"

#include "recording/chrome.h"

/* Samples of one thread with the same stack, one after another, make one span. */
typedef struct {
    guint track;
    const CpStack *stack;
    gint64 start_ns, end_ns;
    gint64 samples;
} Thread;

typedef struct {
    guint track;
    gboolean has_begun;
    gint64 end_ns;
} Counter;

typedef struct {
    CpChrome *chrome;
    GHashTable *threads; /* by a process's index and a thread's id */
    Counter *counters;   /* by series */
    GString *text;
} Export;

enum { LONGEST_STACK_BYTES = 2000 };

static void end_span(Export *export, const Thread *thread)
{
    g_string_truncate(export->text, 0);
    cp_stack_append_path(thread->stack, export->text);
    gsize skipped = export->text->len - MIN(export->text->len, LONGEST_STACK_BYTES);
    CpJsonl *details = cp_chrome_details(export->chrome);
    cp_jsonl_text(details, "stack", export->text->str + skipped);
    cp_jsonl_integer(details, "samples", thread->samples);
    cp_chrome_span(export->chrome, thread->track, thread->stack->function->name, thread->start_ns,
                   thread->end_ns - thread->start_ns);
}

static void take_sample(const CpProfileSample *sample, gpointer data)
{
    Export *export = data;
    gint64 key = (gint64)sample->process->index << 32 | (guint32)sample->tid;
    gint64 weight_ns = (gint64)sample->weight_ns;
    Thread *thread = g_hash_table_lookup(export->threads, &key);
    if (!thread) {
        g_string_printf(export->text, "%s, thread %d", sample->process->name, sample->tid);
        thread = g_new0(Thread, 1);
        thread->track =
            cp_chrome_track(export->chrome, sample->process->host->name, export->text->str);
        g_hash_table_insert(export->threads, g_memdup2(&key, sizeof key), thread);
    } else {
        gboolean follows =
            sample->time_ns >= thread->start_ns && sample->time_ns <= thread->end_ns + weight_ns;
        if (follows)
            thread->end_ns = sample->time_ns;
        if (!follows || sample->stack != thread->stack) {
            end_span(export, thread);
            thread->samples = 0;
        }
    }
    if (thread->samples++ == 0)
        thread->start_ns = sample->time_ns;
    thread->stack = sample->stack;
    thread->end_ns = sample->time_ns + weight_ns;
}

static void take_reading(const CpProfileReading *reading, gpointer data)
{
    Export *export = data;
    const CpProfileSeries *series = reading->series;
    Counter *counter = &export->counters[series->index];
    gboolean is_level = cp_host_metric_is_level(series->metric);
    if (!counter->has_begun) {
        g_string_printf(export->text, "%s%s %s", cp_host_metric_name(series->metric),
                        is_level ? "" : "/s", series->subject);
        counter->track =
            cp_chrome_track(export->chrome, series->host->name, g_strchomp(export->text->str));
    } else if (!is_level && counter->end_ns < reading->start_ns) {
        cp_chrome_counter(export->chrome, counter->track, counter->end_ns, 0);
    }
    double seconds = (double)MAX(reading->end_ns - reading->start_ns, 1) / 1e9;
    cp_chrome_counter(export->chrome, counter->track, reading->start_ns,
                      is_level ? reading->value : reading->value / seconds);
    *counter = (Counter){counter->track, TRUE, reading->end_ns};
}

static void take_gpu_work(const CpProfileSpan *span, gpointer data)
{
    Export *export = data;
    g_string_printf(export->text, "GPU %u, pid %d, stream %u", span->gpu->number,
                    span->process->pid, span->stream);
    guint track = cp_chrome_track(export->chrome, span->process->host->name, export->text->str);
    if (span->bytes >= 0)
        cp_jsonl_integer(cp_chrome_details(export->chrome), "size_bytes", span->bytes);
    cp_chrome_span(export->chrome, track, span->operation->name, span->start_ns,
                   span->end_ns - span->start_ns);
}

void cp_profile_write_chrome(CpProfile *profile, FILE *out)
{
    g_autoptr(GHashTable) threads =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    g_autofree Counter *counters = g_new0(Counter, profile->series->len);
    g_autoptr(GString) text = g_string_new(NULL);
    Export export = {cp_chrome_begin(out, profile->clocks), threads, counters, text};
    cp_profile_visit(profile, &(CpProfileVisitor){take_sample, take_reading, take_gpu_work, NULL},
                     &export);

    GHashTableIter each;
    g_hash_table_iter_init(&each, threads);
    for (gpointer thread; g_hash_table_iter_next(&each, NULL, &thread);)
        end_span(&export, thread);
    for (guint i = 0; i < profile->series->len; i++) {
        const CpProfileSeries *series = profile->series->pdata[i];
        if (counters[i].has_begun && !cp_host_metric_is_level(series->metric))
            cp_chrome_counter(export.chrome, counters[i].track, counters[i].end_ns, 0);
    }
    cp_chrome_add_traces(export.chrome, profile->recording);
    cp_chrome_end(export.chrome);
}
