/* A trace as records: a run for each operation and scale, and a row for each size. */
#include "config.h"

#include <math.h>

#include "core/dtype.h"
#include "parsers/formats.h"
#include "recording/census.h"
#include "recording/tally.h"

/* What all the runs of a recording have in common. */
typedef struct {
    const CpTraceProcess *first;
    char *hosts, *started, *launch;
    CpTraceCensus census;
} Job;

static Job describe_job(const CpRecording *recording)
{
    Job job = {.first = recording->processes->pdata[0],
               .hosts = cp_census_list_hosts(recording),
               .census = cp_census_take(recording)};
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
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cp_run_warn(run, text);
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
    const CpTraceCensus *census = &job->census;
    run->status = census->cut_short || census->stuck ? CP_STATUS_TRUNCATED : CP_STATUS_OK;
    if (census->stuck)
        run->detail = g_strdup("an operation never finished; 'commsperf diagnose' says why");
    else if (census->cut_short)
        run->detail = g_strdup("a traced process was killed, or is still running");
    cp_fields_set(run->fields, "info.command", job->first->command);
    if (census->dropped)
        warn(run, "%" G_GINT64_FORMAT " records were dropped", census->dropped);
    if (census->skipped)
        warn(run, "sampling left out %" G_GINT64_FORMAT " operations", census->skipped);
    if (census->untraced_ranks)
        warn(run, "ranks without a trace: %" G_GINT64_FORMAT, census->untraced_ranks);
    if (census->rotated)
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
