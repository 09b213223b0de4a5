/* A trace as records: a run for each operation and scale, and a row for each size. */
#include "config.h"

#include <math.h>

#include "core/dtype.h"
#include "core/hostlist.h"
#include "parsers/formats.h"
#include "recording/tally.h"

/* What all the runs of a recording have in common. */
typedef struct {
    const CpTraceProcess *first;
    char *hosts, *started, *launch;
    gint64 cut_short, dropped, skipped, rotated;
} Job;

static Job describe_job(const CpRecording *recording)
{
    Job job = {.first = recording->processes->pdata[0]};
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < recording->processes->len; i++) {
        const CpTraceProcess *process = recording->processes->pdata[i];
        const char *host = cp_trace_process_host(process);
        if (host && g_hash_table_add(listed, (gpointer)host))
            g_ptr_array_add(hosts, (gpointer)host);
        job.cut_short += !process->ended;
        job.rotated += process->rotated_away;
        job.dropped = MIN(job.dropped + process->dropped, G_MAXINT64 / 2);
        job.skipped = MIN(job.skipped + process->skipped, G_MAXINT64 / 2);
    }
    if (hosts->len)
        job.hosts = cp_hostlist_compress((const char *const *)hosts->pdata, hosts->len);

    const CpRecordedHost *host = job.first->host;
    gint64 started_ns =
        job.first->started_ns == CP_NO_INTEGER ? host->time_ns : job.first->started_ns;
    g_autoptr(GDateTime) started = g_date_time_new_from_unix_utc(
        (gint64)(((double)host->wall_ns + (double)(started_ns - host->time_ns)) / 1e9));
    job.started = started ? g_date_time_format(started, "%FT%TZ") : NULL;
    job.launch = g_strdup_printf("%016" G_GINT64_MODIFIER "x", (guint64)started_ns);
    return job;
}

G_GNUC_PRINTF(2, 3) static void warn(CpRun *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments), *earlier = run->warnings;
    va_end(arguments);
    run->warnings = earlier ? g_strconcat(earlier, "; ", text, NULL) : g_steal_pointer(&text);
}

static CpRun *new_run(const Job *job, const CpTally *tally)
{
    CpRun *run = cp_run_new();
    run->launch = g_strdup(job->launch);
    run->name = g_strconcat("traced ", tally->name, NULL);
    run->tool = g_strdup(strcmp(tally->tool, "commsperf") == 0 ? "commsperf-trace" : tally->tool);
    run->started = g_strdup(job->started);
    run->hosts = g_strdup(job->hosts);
    run->benchmark = g_strdup(tally->name);
    run->backend = g_strdup(tally->backend);
    run->nodes = tally->nodes;
    run->ranks = tally->ranks;
    run->status = job->cut_short ? CP_STATUS_TRUNCATED : CP_STATUS_OK;
    if (job->cut_short)
        run->detail = g_strdup("a traced process was killed, or is still running");
    cp_fields_set(run->fields, "info.command", job->first->command);
    if (job->dropped)
        warn(run, "%" G_GINT64_FORMAT " records were dropped", job->dropped);
    if (job->skipped)
        warn(run, "sampling left out %" G_GINT64_FORMAT " operations", job->skipped);
    if (job->rotated)
        warn(run, "the start of the trace was rotated away");
    if (tally->counted)
        warn(run, CP_TALLY_COUNTED_NOTE);
    return run;
}

static double to_whole_ns(double time_us)
{
    return round(time_us * 1e3) / 1e3;
}

static void add_row(CpRun *run, const CpTally *tally)
{
    CpMeasurement row = cp_measurement_empty();
    CpDtype dtype = tally->dtype ? cp_dtype_find(tally->dtype) : CP_DTYPE_UNKNOWN;
    row.dtype = dtype == CP_DTYPE_UNKNOWN ? NULL : cp_dtype_name(dtype);
    row.op = tally->op;
    row.method = cp_tally_method(tally);
    row.size_bytes = tally->size_bytes;
    row.samples = tally->calls;
    row.time_us = to_whole_ns(tally->median_us);
    row.time_mean_us = to_whole_ns(tally->mean_us);
    row.time_p99_us = to_whole_ns(tally->p99_us);
    row.time_max_us = tally->max_us;
    row.algbw_gb_s = cp_tally_algbw_gb_s(tally, row.time_us);
    row.busbw_gb_s = cp_tally_busbw_gb_s(tally, row.time_us);
    if (isnan(tally->median_us))
        row.note = "the library reported no completion";
    cp_rows_add(run->rows, &row);
}

static void add_runs(CpRecording *recording, CpReading *reading)
{
    g_autoptr(GArray) tallies = cp_tallies_collect(recording);
    if (tallies->len == 0) {
        cp_reading_fail(reading, 0,
                        "the trace holds no finished operation; 'commsperf diagnose' says why");
        return;
    }
    Job job = describe_job(recording);
    const CpTally *tally = (const CpTally *)tallies->data, *end = tally + tallies->len;
    while (tally < end) {
        g_autoptr(CpRun) run = new_run(&job, tally);
        for (const CpTally *first = tally; tally < end && cp_tallies_share_sweep(first, tally);
             tally++)
            add_row(run, tally);
        cp_reading_add_run(reading, run);
    }
    free(job.hosts);
    g_free(job.started);
    g_free(job.launch);
}

static void read_folder(const char *const *names, GBytes *const *contents, gsize count,
                        CpReading *reading)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CpRecording) recording =
        cp_recording_open_files(reading->path, names, contents, count, &error);
    if (!recording) {
        cp_reading_fail(reading, 0, "%s", error->message);
        return;
    }
    for (guint i = 0; i < recording->problems->len; i++)
        cp_reading_note(reading, 0, "%s", (const char *)recording->problems->pdata[i]);
    add_runs(recording, reading);
}

const CpFormat cp_format_recording = {cp_recording_recognise_head, .read_folder = read_folder};
