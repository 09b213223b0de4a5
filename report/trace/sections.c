#include "config.h"
#include "report/trace/sections.h"

#include "analysis/trace/replay.h"
#include "core/bytes.h"
#include "recording/census.h"

enum { TABLE_ROWS = 200, RANK_ROWS = 16, BARS = 20, MAX_CHARTS = 12 };

static void add_facts(CpSection *section, const CpRecording *recording)
{
    const CpTraceProcess *first = recording->processes->pdata[0];
    g_autofree char *hosts = cp_census_list_hosts(recording);
    g_autofree char *path = g_filename_display_name(recording->path);
    cp_section_add_fact(section, "Recording", path);
    cp_section_add_fact(section, "Written by", first->tool);
    cp_section_add_fact(section, "Command", first->command);
    cp_section_add_fact(section, "Library", first->library);
    cp_section_add_fact(section, "Hosts", hosts);
}

static void add_time_chart(CpSection *section, const CpTraceReview *review)
{
    g_autoptr(GPtrArray) by_time = cp_tallies_by_time(review->tallies);
    if (by_time->len == 0 || isnan(((const CpTally *)by_time->pdata[0])->total_us))
        return;
    CpChart *chart = cp_section_add_chart(
        section, cp_chart_new_bars("Time by operation and size", "Operation",
                                   (CpAxis){.label = "Total time", .unit = "ms"}));
    CpCurve *times = cp_chart_add_curve(chart, "in the operation");
    for (guint i = 0; i < MIN(by_time->len, BARS); i++) {
        const CpTally *tally = by_time->pdata[i];
        g_autofree char *name = cp_trace_name_operation(review->tallies, tally);
        g_autofree char *label =
            tally->size_bytes == CP_NO_INTEGER
                ? g_strdup(name)
                : g_strdup_printf("%s, %s", name, cp_bytes_format(tally->size_bytes).text);
        cp_curve_add(times, cp_chart_add_row(chart, label), tally->total_us / 1e3);
    }
}

static double bandwidth(const CpTally *tally, double time_us)
{
    return tally->size_bytes > 0 ? cp_tally_busbw_gb_s(tally, time_us) : NAN;
}

static void add_point(CpChart *chart, CpCurve **curve, const char *label, CpLine line,
                      const CpTally *tally, double time_us)
{
    if (isnan(bandwidth(tally, time_us)))
        return;
    if (!*curve) {
        *curve = cp_chart_add_curve(chart, label);
        (*curve)->line = line;
    }
    cp_curve_add(*curve, (double)tally->size_bytes, bandwidth(tally, time_us));
}

/* The tallies of one chart follow each other, by size. Of those of one size, the most costly
 * is drawn. */
static CpChart *chart_bandwidth(const CpTraceReview *review, const CpTally *example,
                                const GArray *benchmark_us)
{
    const CpTally *tallies = (const CpTally *)review->tallies->data;
    g_autoptr(GString) title = g_string_new(NULL);
    g_string_printf(title, "Traced %s (%s", example->name, example->backend);
    if (example->ranks != CP_NO_INTEGER)
        g_string_append_printf(title, ", %" G_GINT64_FORMAT " ranks", example->ranks);
    if (example->nodes > 1)
        g_string_append_printf(title, " on %" G_GINT64_FORMAT " nodes", example->nodes);
    g_string_append(title, "): bus bandwidth");
    CpChart *chart =
        cp_chart_new_lines(title->str, (CpAxis){.label = "Size", .scale = CP_SCALE_BYTES},
                           (CpAxis){.label = "Bus bandwidth", .unit = "GB/s"});
    CpCurve *job = NULL, *unhindered = NULL, *benchmark = NULL;
    for (guint i = 0; i < review->tallies->len; i++) {
        if (!cp_tallies_share_sweep(&tallies[i], example))
            continue;
        guint best = i;
        for (; i + 1 < review->tallies->len && cp_tallies_share_sweep(&tallies[i + 1], example) &&
               tallies[i + 1].size_bytes == tallies[best].size_bytes;
             i++)
            if (fmax(tallies[i + 1].total_us, 0) > fmax(tallies[best].total_us, 0))
                best = i + 1;
        const CpTally *tally = &tallies[best];
        add_point(chart, &job, "the job", CP_LINE_SOLID, tally, tally->median_us);
        add_point(chart, &unhindered, "the job, without waiting", CP_LINE_DOTTED, tally,
                  tally->unhindered_us);
        add_point(chart, &benchmark, "the benchmark", CP_LINE_DASHED, tally,
                  g_array_index(benchmark_us, double, best));
    }
    return chart;
}

static void add_bandwidth_charts(CpSection *section, const CpTraceReview *review,
                                 const GArray *benchmark_us)
{
    g_autoptr(GPtrArray) by_time = cp_tallies_by_time(review->tallies);
    const CpTally *drawn[MAX_CHARTS];
    guint count = 0;
    for (guint i = 0; i < by_time->len && count < MAX_CHARTS; i++) {
        const CpTally *tally = by_time->pdata[i];
        gboolean wanted = bandwidth(tally, tally->median_us) > 0;
        for (guint k = 0; k < count; k++)
            wanted &= !cp_tallies_share_sweep(drawn[k], tally);
        if (!wanted)
            continue;
        cp_section_add_chart(section, chart_bandwidth(review, tally, benchmark_us));
        drawn[count++] = tally;
    }
}

static void add_lateness(CpSection *section, const CpTraceReview *review)
{
    if (review->latenesses->len == 0)
        return;
    CpChart *chart = cp_section_add_chart(
        section, cp_chart_new_bars("How long the others waited for each rank", "Rank",
                                   (CpAxis){.label = "Time", .unit = "ms"}));
    cp_chart_set_note(chart, "From durations alone: no two hosts' clocks are compared.");
    CpCurve *own = cp_chart_add_curve(chart, "its own delay");
    CpCurve *passed = cp_chart_add_curve(chart, "offset by its own waiting");
    for (guint i = 0; i < MIN(review->latenesses->len, BARS); i++) {
        const CpLateness *rank = &g_array_index(review->latenesses, CpLateness, i);
        g_autofree char *label = g_strdup_printf("rank %" G_GINT64_FORMAT "%s%s", rank->rank,
                                                 rank->host ? " on " : "", rank->host ?: "");
        guint row = cp_chart_add_row(chart, label);
        cp_curve_add(own, row, cp_lateness_cost_s(rank) * 1e3);
        cp_curve_add(passed, row, (rank->late_s - cp_lateness_cost_s(rank)) * 1e3);
    }
    cp_section_add_table(section, cp_trace_review_ranks(review, RANK_ROWS));
}

static void add_verdict(CpDocument *document, const CpTraceReview *review)
{
    const CpFinding *worst = NULL;
    for (guint i = 0; i < review->findings->len; i++) {
        const CpFinding *finding = review->findings->pdata[i];
        if (finding->severity > (worst ? worst->severity : CP_SEVERITY_NOTE))
            worst = finding;
    }
    cp_document_add_verdict(document, CP_SEVERITY_NOTE, "%s", review->summary);
    if (worst)
        cp_document_add_verdict(document, worst->severity, "%c%s.",
                                g_ascii_toupper(*worst->message), worst->message + 1);
}

void cp_report_trace(CpDocument *document, CpRecording *recording, const CpResults *benchmarks)
{
    CpSection *section = cp_document_add_section(document, "Traced collectives");
    const char *emptiness = cp_trace_explain_emptiness(recording);
    if (emptiness) {
        cp_document_add_verdict(document, CP_SEVERITY_FAILURE, "The trace is empty: %s.",
                                emptiness);
        return;
    }
    g_autoptr(CpTraceReview) review = cp_trace_review(recording);
    g_autoptr(GArray) benchmark_us = cp_replay_match(review->tallies, benchmarks);
    add_verdict(document, review);
    add_facts(section, recording);
    if (review->findings->len)
        cp_section_add_findings(section, review->findings);
    add_time_chart(section, review);
    if (review->tallies->len)
        cp_section_add_table(section, cp_trace_review_operations(review, TABLE_ROWS));
    add_lateness(cp_document_add_section(document, "Late ranks"), review);

    section = cp_document_add_section(document, "Traced bandwidth");
    g_autoptr(CpTable) beside = cp_replay_tabulate(review->tallies, benchmark_us);
    if (cp_table_rows(beside))
        cp_section_add_table(section, g_steal_pointer(&beside));
    add_bandwidth_charts(section, review, benchmark_us);
}
