#include "config.h"
#include "bench/collective/json.h"

#include <errno.h>
#include <inttypes.h>
#include <regex.h>
#include <string.h>
#include <unistd.h>

#include "bench/words.h"
#include "core/secrets.h"

static const char *truth(bool value)
{
    return value ? "\"true\"" : "\"false\"";
}

static void put_text(FILE *out, const char *before, const char *text)
{
    fputs(before, out);
    cp_words_put_json(out, text, 0);
}

static void put_real(FILE *out, const char *before, double value)
{
    fputs(before, out);
    if (isfinite(value))
        fprintf(out, "%.9g", value);
    else
        fputs("\"nan\"", out);
}

static void put_count(FILE *out, const char *before, int64_t value, int64_t missing)
{
    fputs(before, out);
    if (value == missing)
        fputs("null", out);
    else
        fprintf(out, "%" PRId64, value);
}

/* nccl-tests writes the whole environment, secrets included. */
static void put_environment(FILE *out)
{
    regex_t secret;
    if (regcomp(&secret, CP_SECRETS_PATTERN, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return;
    const char *separator = "";
    for (char **entry = environ; *entry; entry++) {
        if (strncmp(*entry, "NCCL_", strlen("NCCL_")) == 0 &&
            regexec(&secret, *entry, 0, NULL, 0) == REG_NOMATCH) {
            put_text(out, separator, *entry);
            separator = ",";
        }
    }
    regfree(&secret);
}

static void put_config(FILE *out, const CpOptions *o, const CpRoster *roster)
{
    fprintf(out,
            "\"config\":{\"nthreads\":%" PRId64 ",\"ngpus\":%" PRId64 ",\"minimum_bytes\":%" PRId64
            ",\"maximum_bytes\":%" PRId64 ",\"%s\":%" PRId64,
            o->launch.threads, o->launch.gpus, o->min_bytes, o->max_bytes,
            o->step_factor > 1 ? "step_factor" : "step_bytes",
            o->step_factor > 1 ? o->step_factor : o->step_bytes);
    put_count(out, ",\"warmup_iters\":", o->sampling.warmups, CP_SAMPLING_AUTO);
    put_count(out, ",\"iterations\":", o->sampling.iterations, CP_SAMPLING_AUTO);
    fprintf(out,
            ",\"aggregated_iterations\":%" PRId64 ",\"validation\":%" PRId64 ",\"graph\":%" PRId64
            ",\"blocking_collectives\":%s,\"per_iter_timing\":%s,\"per_iter_skip\":%" PRId64
            ",\"parallel_init\":%s,\"devices\":[",
            o->aggregated, o->checks, o->graph_launches, truth(o->blocking),
            truth(o->per_iteration), o->skipped_iterations, truth(o->parallel_init));
    for (int rank = 0; rank < roster->count; rank++) {
        const CpRosterEntry *entry = &roster->entries[rank];
        fprintf(out, "%s{\"rank\":%d,\"group\":%d,\"pid\":%d,\"device\":%d", rank ? "," : "", rank,
                entry->group, entry->pid, entry->gpu);
        put_text(out, ",\"hostname\":", entry->host);
        put_text(out, ",\"device_hex\":", entry->bus);
        put_text(out, ",\"device_info\":", entry->name);
        fputc('}', out);
    }
    fputs("]}", out);
}

bool cp_json_open(CpJson *json, const CpBench *bench, const CpRoster *roster, CpError *error)
{
    const CpOptions *options = bench->options;
    *json = (CpJson){0};
    if (!options->json_path || !bench->launch->leader)
        return true;
    /* As in nccl-tests, an existing file stays, and the new one gets a number. */
    snprintf(json->path, sizeof json->path, "%s", options->json_path);
    for (int copy = 0; !(json->file = fopen(json->path, "wxe")) && errno == EEXIST; copy++)
        if (snprintf(json->path, sizeof json->path, "%s.%d", options->json_path, copy) >= PATH_MAX)
            break;
    FILE *out = json->file;
    if (!out)
        return cp_error_set(error, "cannot write %s: %s", json->path, strerror(errno));
    if (strcmp(json->path, options->json_path) != 0)
        fprintf(stderr, "%s: warning: %s exists and keeps its old figures; these go to %s\n",
                program_invocation_short_name, options->json_path, json->path);

    put_text(out, "{\"version\":3,\"start_time\":", cp_time_of_day().text);
    for (int i = 0; i < options->argc; i++)
        put_text(out, i ? "," : ",\"args\":[", options->argv[i]);
    fputs("],\"env\":[", out);
    put_environment(out);
    fprintf(out, "],\"commsperf_backend\":\"%s\",", cp_backend_names[bench->launch->backend->kind]);
    fprintf(out, "\"commsperf_launch\":\"%s\",", cp_output_launch_id());
#ifdef HAVE_NCCL
    if (bench->on_nccl)
        fprintf(out, "\"nccl_version\":%d,", cp_nccl_library_version());
#endif
    put_config(out, options, roster);
    fputs(",\"results\":[", out);
    fflush(out);
    return true;
}

static void put_times(FILE *out, const char *before, const double *times_us, int64_t count)
{
    fputs(before, out);
    for (int64_t i = 0; i < count; i++)
        put_real(out, i ? "," : "[", times_us[i]);
    fputc(']', out);
}

static void put_iterations(FILE *out, const CpBench *bench, const char *name,
                           const CpIterations *each)
{
    const CpOptions *options = bench->options;
    int64_t count = options->sampling.iterations;
    fprintf(out, ",\"%s_per_iter\":{\"skipped_iterations\":%" PRId64, name,
            options->skipped_iterations);
    put_real(out, ",\"min_us\":", each->min_us);
    put_real(out, ",\"max_us\":", each->max_us);
    put_real(out, ",\"avg_us\":", each->mean_us);
    put_real(out, ",\"p50_us\":", each->p50_us);
    put_real(out, ",\"p95_us\":", each->p95_us);
    put_real(out, ",\"p99_us\":", each->p99_us);
    put_real(out, ",\"stdev_us\":", each->deviation_us);
    put_real(out, ",\"cv_pct\":", 100 * each->deviation_us / each->mean_us);
    put_times(out, ",\"times_us\":", each->times_us, count);
    for (int i = 0; each->all_times_us && i < bench->launch->session.processes; i++)
        put_times(out, i ? "," : ",\"per_process_max_times_us\":[", each->all_times_us + i * count,
                  count);
    fputs(each->all_times_us ? "]}" : "}", out);
}

static void put_placement(FILE *out, const CpBench *bench, const CpPoint *point)
{
    if (!point)
        return;
    const CpOptions *options = bench->options;
    const char *name = point->in_place ? "in_place" : "out_of_place";
    const CpMeasurement *row = &point->row;
    fprintf(out, ",\"%s\":{", name);
    put_real(out, options->report_cpu_time ? "\"cpu_time\":" : "\"time\":",
             options->report_cpu_time ? row->cpu_time_us : row->time_us);
    put_real(out, ",\"alg_bw\":", row->algbw_gb_s);
    put_real(out, ",\"bus_bw\":", row->busbw_gb_s);
    put_count(out, ",\"nwrong\":", row->wrong, CP_NO_INTEGER);
    fputc('}', out);
    if (options->per_iteration)
        put_iterations(out, bench, name, &point->iterations);
}

void cp_json_lines(CpJson *json, const CpBench *bench, const CpSweep *sweep)
{
    FILE *out = json->file;
    for (size_t i = 0; out && i < sweep->line_count; i++) {
        const CpLine *line = &sweep->lines[i];
        const CpPoint *point = line->points[!line->points[0]];
        if (!point)
            continue;
        fprintf(out,
                "%s\n{\"size\":%" PRId64 ",\"count\":%" PRId64
                ",\"type\":\"%s\",\"redop\":\"%s\",\"root\":\"%6d\"",
                json->has_results ? "," : "", point->shape.bytes, point->shape.count,
                cp_dtype_name(sweep->dtype), cp_reduction_name(sweep->reduction), sweep->root);
        json->has_results = true;
        put_placement(out, bench, line->points[0]);
        put_placement(out, bench, line->points[1]);
        fprintf(out, ",\"actual_iterations\":%" PRId64 ",\"experiment_name\":\"\"}",
                point->timed_iterations);
        fflush(out);
    }
}

bool cp_json_close(CpJson *json, const CpBench *bench, const CpTotals *totals, CpError *error)
{
    FILE *out = json->file;
    if (!out)
        return true;
    fprintf(out, "],\n\"out_of_bounds\":{\"count\":%" PRId64 ",\"okay\":%s}", totals->wrong,
            truth(totals->wrong == 0));
    put_real(out, ",\"average_bus_bandwidth\":{\"bandwidth\":", cp_totals_bandwidth(totals));
    fprintf(out, ",\"okay\":%s},\"errors\":[],\"end_time\":\"%s\"}\n",
            isnan(bench->options->least_bandwidth)
                ? "\"unchecked\""
                : truth(!cp_totals_too_slow(totals, bench->options)),
            cp_time_of_day().text);
    bool written = !ferror(out);
    return (fclose(out) == 0 && written) ||
           cp_error_set(error, "cannot write %s: %s", json->path, strerror(errno));
}
