#include "config.h"
#include "bench/collective/table.h"

#include <inttypes.h>
#include <time.h>

#include "core/bytes.h"

#define PRINT(...) cp_output_print(bench->launch->output, __VA_ARGS__)
#define MIN_BW_TOLERANCE 0.9

typedef struct {
    char text[32];
} Cell;

double cp_totals_bandwidth(const CpTotals *totals)
{
    return totals->figures ? totals->busbw_sum_gb_s / (double)totals->figures : 0;
}

bool cp_totals_too_slow(const CpTotals *totals, const CpOptions *options)
{
    return cp_totals_bandwidth(totals) < MIN_BW_TOLERANCE * options->least_bandwidth;
}

CpTimeOfDay cp_time_of_day(void)
{
    CpTimeOfDay now;
    struct tm local;
    strftime(now.text, sizeof now.text, "%F %T", localtime_r(&(time_t){time(NULL)}, &local));
    return now;
}

static const char *title_of(const CpOperation *operation)
{
    return operation->nccl_tests_name ? operation->nccl_tests_name
                                      : cp_collective_name(operation->kind);
}

static Cell count_or_auto(int64_t count)
{
    Cell cell = {"auto"};
    if (count != CP_SAMPLING_AUTO)
        snprintf(cell.text, sizeof cell.text, "%" PRId64, count);
    return cell;
}

void cp_table_header(const CpBench *bench, const CpRoster *roster)
{
    const CpOptions *o = bench->options;
    PRINT("# commsperf version %s", PACKAGE_VERSION);
#ifdef HAVE_NCCL
    if (bench->on_nccl)
        PRINT(" nccl-headers=%d nccl-library=%d", NCCL_VERSION_CODE, cp_nccl_library_version());
#endif
    PRINT("\n# Collective test starting: %s\n", title_of(bench->operation));
    PRINT("# nThread %" PRId64 " nGpus %" PRId64 " minBytes %" PRId64 " maxBytes %" PRId64
          " step: %" PRId64 "(%s) warmup iters: %s iters: %s agg iters: %" PRId64
          " validation: %" PRId64 " graph: %" PRId64 " unalign: %" PRId64 "\n",
          o->launch.threads, o->launch.gpus, o->min_bytes, o->max_bytes,
          o->step_factor > 1 ? o->step_factor : o->step_bytes,
          o->step_factor > 1 ? "factor" : "bytes", count_or_auto(o->sampling.warmups).text,
          count_or_auto(o->sampling.iterations).text, o->aggregated, o->checks, o->graph_launches,
          o->unalign);
    if (o->blocking)
        PRINT("# Blocking Enabled: -z %" PRId64 "\n", o->blocking);
    PRINT("#\n# Using devices\n");
    for (int rank = 0; rank < roster->count; rank++) {
        const CpRosterEntry *entry = &roster->entries[rank];
        PRINT("#  Rank %2d Group %2d Pid %6d on %10s device %2d [%s] %s\n", rank, entry->group,
              entry->pid, entry->host, entry->gpu, entry->bus, entry->name);
    }
    PRINT("#\n");
}

static void print_titles(const CpBench *bench, const char *const *titles)
{
    PRINT("# %10s  %12s  %8s  %6s  %6s", titles[0], titles[1], titles[2], titles[3], titles[4]);
    for (int in_place = 0; in_place < 2; in_place++) {
        PRINT("  %7s  %6s  %6s  %6s", titles[5], titles[6], titles[7], titles[8]);
        if (bench->options->per_iteration)
            PRINT("  %7s  %7s  %7s  %7s", titles[9], titles[10], titles[11], titles[12]);
    }
    PRINT(" %*s\n", bench->options->report_timestamps ? 19 : 0,
          bench->options->report_timestamps ? titles[13] : "");
}

void cp_table_heading(const CpBench *bench)
{
    int64_t next = cp_options_next_size(bench->options, bench->largest_bytes);
    if (bench->largest_bytes >= 0 && next >= 0)
        PRINT("#\n# Reducing maxBytes to %" PRId64 " due to memory limitation\n",
              bench->largest_bytes);
    if (bench->options->per_iteration)
        PRINT("#\n#%63s%s%32s%s\n", "", "out-of-place (+ per-iteration)", "",
              "in-place (+ per-iteration)");
    else
        PRINT("#\n#%62s%s%23s%s%10s\n", "", "out-of-place", "", "in-place", "");
    print_titles(bench, (const char *[]){"size", "count", "type", "redop", "root",
                                         bench->options->report_cpu_time ? "cputime" : "time",
                                         "algbw", "busbw", "#wrong", "i_min", "i_max", "i_p99",
                                         "i_cv%", "timestamp"});
    print_titles(bench,
                 (const char *[]){"(B)", "(elements)", "", "", "", "(us)", "(GB/s)", "(GB/s)", "",
                                  "(us)", "(us)", "(us)", "(%)", "%Y-%m-%d %H:%M:%S"});
}

/* With as many of two decimals as fit. */
static void print_figure(const CpBench *bench, double value, int width)
{
    Cell cell = {"N/A"};
    bool fits = isnan(value);
    for (int decimals = 2; !fits && decimals >= 0; decimals--)
        fits = snprintf(cell.text, sizeof cell.text, "%.*f", decimals, value) <= width;
    if (!fits)
        snprintf(cell.text, sizeof cell.text, "%.*e", width > 6, value);
    PRINT("  %*s", width, cell.text);
}

static void print_placement(const CpBench *bench, const CpPoint *point)
{
    CpMeasurement row = point ? point->row : cp_measurement_empty();
    print_figure(bench, bench->options->report_cpu_time ? row.cpu_time_us : row.time_us, 7);
    print_figure(bench, row.algbw_gb_s, 6);
    print_figure(bench, row.busbw_gb_s, 6);
    if (row.wrong == CP_NO_INTEGER)
        print_figure(bench, NAN, 6);
    else
        PRINT("  %6g", (double)row.wrong);
    if (!bench->options->per_iteration)
        return;
    const CpIterations *each = point ? &point->iterations : NULL;
    print_figure(bench, each ? each->min_us : NAN, 7);
    print_figure(bench, each ? each->max_us : NAN, 7);
    print_figure(bench, each ? each->p99_us : NAN, 7);
    print_figure(bench, each ? 100 * each->deviation_us / each->mean_us : NAN, 7);
}

static void print_traffic(const CpBench *bench, const CpSweep *sweep, const CpPoint *point)
{
    int ranks = bench->ranks;
    int64_t even_bytes = point->shape.count * cp_dtype_bytes(sweep->dtype);
    for (int rank = 0; rank < ranks; rank++) {
        int64_t sent = cp_traffic_total(&bench->traffic, rank, true, ranks, even_bytes);
        int64_t received = cp_traffic_total(&bench->traffic, rank, false, ranks, even_bytes);
        double algbw = (double)(sent > received ? sent : received) / point->row.time_us / 1e3;
        PRINT("#  rank %d send_bytes %" PRId64 " recv_bytes %" PRId64 " alg_bw %.2f bus_bw %.2f\n",
              rank, sent, received, algbw, algbw * cp_collective_bus_factor(CP_ALLTOALLV, ranks));
    }
}

void cp_table_lines(const CpBench *bench, const CpSweep *sweep)
{
    for (const CpLine *line = sweep->lines; line < sweep->lines + sweep->line_count; line++) {
        const CpPoint *point = line->points[!line->points[0]];
        if (!point)
            continue;
        PRINT("%12" PRId64 "  %12" PRId64 "  %8s  %6s  %6d", point->shape.bytes,
              bench->traffic.matrix ? 0 : point->shape.count, cp_dtype_name(sweep->dtype),
              cp_reduction_name(sweep->reduction), sweep->root);
        print_placement(bench, line->points[0]);
        print_placement(bench, line->points[1]);
        if (bench->options->report_timestamps)
            PRINT("%21s", cp_time_of_day().text);
        PRINT("\n");
        for (int i = 0; bench->options->overlap && i < 2; i++)
            if (line->points[i])
                PRINT("#  %s: computing hid %.0f%% of that time\n",
                      cp_placement_names[i ? CP_IN_PLACE : CP_OUT_OF_PLACE],
                      line->points[i]->overlap_percent);
        if (bench->traffic.print_summary)
            print_traffic(bench, sweep, point);
    }
}

void cp_table_footer(const CpBench *bench, const CpTotals *totals)
{
    const char *verdict = cp_totals_too_slow(totals, bench->options) ? "FAILED" : "OK";
    PRINT("# Out of bounds values : %" PRId64 " %s\n", totals->wrong,
          totals->wrong ? "FAILED" : "OK");
    PRINT("# Avg bus bandwidth    : %g %s\n", cp_totals_bandwidth(totals),
          isnan(bench->options->least_bandwidth) ? "" : verdict);
    PRINT("#\n# Collective test concluded: %s\n", title_of(bench->operation));
    if (bench->options->report_memory)
        PRINT("# GPU memory usage     : Initialization %s | User-Allocated %s | Collective %s | "
              "Total  %s\n",
              cp_bytes_format(totals->connecting_bytes).text,
              cp_bytes_format(totals->buffer_bytes).text,
              cp_bytes_format(totals->operating_bytes).text,
              cp_bytes_format(totals->connecting_bytes + totals->buffer_bytes +
                              totals->operating_bytes)
                  .text);
}
