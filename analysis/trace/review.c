#include "config.h"
#include "analysis/trace/review.h"

#include <math.h>

#include "analysis/outcome.h"
#include "analysis/trace/hangs.h"
#include "recording/census.h"

enum { PRINTED_OPERATIONS = 20, PRINTED_RANKS = 5 };

const char *cp_trace_explain_emptiness(const CpRecording *recording)
{
    CpTraceCensus census = cp_census_take(recording);
    if (census.events || census.unfinished)
        return NULL;
    if (recording->processes->len == 0)
        return CP_TRACE_NO_PROCESS;
    if (census.dropped)
        return "every record was dropped; is the disk full?";
    if (census.skipped)
        return "the NCCL_PROFILER_ settings for sampling left every operation out";
    if (census.cut_short)
        return "the program was killed before its first operation, or is still running";
    const CpTraceProcess *first = recording->processes->pdata[0];
    if (census.widest == 1 && strcmp(first->backend, "nccl") == 0)
        return "every communicator had one rank, and NCCL reports no operation of those";
    return "the program started MPI or NCCL, but made no collective, send or receive";
}

/* Returns whether a fault could hide in them. */
static gboolean add_gaps(const CpRecording *recording, CpFindings *findings)
{
    CpTraceCensus census = cp_census_take(recording);
    const struct {
        gint64 count;
        CpSeverity severity;
        const char *subject, *what;
    } gaps[] = {
        {census.dropped, CP_SEVERITY_WARNING, "dropped",
         "records dropped, since the disk was full or too slow"},
        {census.cut_short, CP_SEVERITY_WARNING, "truncated",
         "traces without an end, as of a process that was killed or is still running"},
        {census.untraced_ranks, CP_SEVERITY_WARNING, "missing",
         "ranks without a trace here, which cannot be found late"},
        {census.skipped, CP_SEVERITY_NOTE, "sampled", "operations left out by sampling"},
        {census.rotated, CP_SEVERITY_NOTE, "rotated", "traces whose start was rotated away"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(gaps); i++) {
        if (gaps[i].count == 0)
            continue;
        CpFinding *finding = cp_findings_add(findings, gaps[i].severity, "trace", gaps[i].subject,
                                             "%s: %" G_GINT64_FORMAT, gaps[i].what, gaps[i].count);
        cp_json_set_integer(finding->facts, "count", gaps[i].count);
    }
    if (census.counted)
        cp_findings_add(findings, CP_SEVERITY_NOTE, "trace", "ranks", CP_TALLY_COUNTED_NOTE);
    for (guint i = 0; i < recording->problems->len; i++)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "trace", "damaged", "%s",
                        (const char *)recording->problems->pdata[i]);
    return census.dropped || census.cut_short || census.untraced_ranks || recording->problems->len;
}

static void add_findings(CpRecording *recording, const GArray *latenesses, CpFindings *findings)
{
    cp_hangs_add_findings(recording, findings);
    cp_lateness_add_findings(latenesses, findings);
    if (latenesses->len == 0 && cp_census_take(recording).events)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "inconclusive", "ranks",
                        "a late rank could not show: no allreduce, allgather, reduce-scatter, "
                        "alltoall or barrier was timed on two ranks (one that is polled with "
                        "MPI_Test does not count)");
    if (add_gaps(recording, findings) && !cp_findings_have_failure(findings))
        cp_findings_add(findings, CP_SEVERITY_WARNING, "inconclusive", "trace",
                        "the trace is incomplete, so a hang or a late rank cannot be ruled out");
}

void cp_trace_diagnose(CpRecording *recording, CpFindings *findings)
{
    const char *emptiness = cp_trace_explain_emptiness(recording);
    if (emptiness)
        cp_findings_add(findings, CP_SEVERITY_FAILURE, "empty", recording->path,
                        "the trace in %s is empty: %s", recording->path, emptiness);
    g_autoptr(GArray) latenesses = cp_lateness_measure(recording);
    add_findings(recording, latenesses, findings);
}

CpTraceReview *cp_trace_review(CpRecording *recording)
{
    CpTraceReview *review = g_new(CpTraceReview, 1);
    review->tallies = cp_tallies_collect(recording);
    review->latenesses = cp_lateness_measure(recording);
    review->findings = cp_findings_new();
    add_findings(recording, review->latenesses, review->findings);

    gint64 calls[2] = {0};
    for (guint i = 0; i < review->tallies->len; i++) {
        const CpTally *tally = &g_array_index(review->tallies, CpTally, i);
        calls[tally->kind == CP_TRACE_P2P] += tally->calls;
    }
    gboolean is_clear = review->latenesses->len > 0;
    for (guint i = 0; i < review->findings->len; i++)
        is_clear &= ((const CpFinding *)review->findings->pdata[i])->severity == CP_SEVERITY_NOTE;
    gint64 ranks = cp_census_take(recording).widest;
    review->summary =
        g_strdup_printf("Traced %" G_GINT64_FORMAT " collective%s and %" G_GINT64_FORMAT
                        " sends and receives of %" G_GINT64_FORMAT " rank%s.%s",
                        calls[0], calls[0] == 1 ? "" : "s", calls[1], ranks, ranks == 1 ? "" : "s",
                        is_clear ? " No rank holds the others up." : "");
    return review;
}

void cp_trace_review_free(CpTraceReview *review)
{
    if (!review)
        return;
    g_array_unref(review->tallies);
    g_array_unref(review->latenesses);
    g_ptr_array_unref(review->findings);
    g_free(review->summary);
    g_free(review);
}

char *cp_trace_name_operation(const GArray *tallies, const CpTally *tally)
{
    GString *name = g_string_new(NULL);
    if (g_array_index(tallies, CpTally, 0).backend !=
        g_array_index(tallies, CpTally, tallies->len - 1).backend)
        g_string_append_printf(name, "%s ", tally->backend);
    g_string_append(name, tally->name);
    if (tally->op && strcmp(tally->op, "sum") != 0)
        g_string_append_printf(name, " %s", tally->op);
    if (cp_tally_method(tally))
        g_string_append_printf(name, " (%s)", cp_tally_method(tally));
    return g_string_free(name, FALSE);
}

static void add_count(CpTable *table, gint64 count)
{
    if (count == CP_NO_INTEGER)
        cp_table_add_text(table, NULL);
    else
        cp_table_add_cell(table, (double)count, "%" G_GINT64_FORMAT, count);
}

void cp_trace_add_operation_cells(CpTable *table, const GArray *tallies, const CpTally *tally)
{
    g_autofree char *name = cp_trace_name_operation(tallies, tally);
    cp_table_add_text(table, name);
    add_count(table, tally->ranks);
    cp_table_add_size(table, tally->size_bytes);
    cp_table_add_text(table, tally->dtype);
}

CpTable *cp_trace_review_operations(const CpTraceReview *review, guint limit)
{
    CpTable *table =
        cp_table_new("Time by operation and size", "Operation", "Ranks", "Size", "Type", "Calls",
                     "Total ms", "Median µs", "Max µs", "Bus GB/s", "Without waiting", NULL);
    g_autoptr(GPtrArray) sorted = cp_tallies_by_time(review->tallies);
    gboolean untimed = FALSE;
    for (guint i = 0; i < MIN(sorted->len, limit); i++) {
        const CpTally *tally = sorted->pdata[i];
        cp_table_add_row(table, CP_SEVERITY_NOTE);
        cp_trace_add_operation_cells(table, review->tallies, tally);
        add_count(table, tally->calls);
        cp_table_add_number(table, tally->total_us / 1e3);
        cp_table_add_number(table, tally->median_us);
        cp_table_add_number(table, tally->max_us);
        cp_table_add_number(table, cp_tally_busbw_gb_s(tally, tally->median_us));
        cp_table_add_number(table, cp_tally_busbw_gb_s(tally, tally->unhindered_us));
        untimed |= isnan(tally->median_us);
    }
    g_autoptr(GString) note =
        g_string_new("'Without waiting' is the bus bandwidth from the last rank's arrival.");
    if (untimed)
        g_string_append(note, " Where there is no time, the library reported no completion.");
    if (sorted->len > limit)
        g_string_append_printf(note, " 'commsperf convert' gives the other %u rows.",
                               sorted->len - limit);
    cp_table_set_note(table, note->str);
    return table;
}

CpTable *cp_trace_review_ranks(const CpTraceReview *review, guint limit)
{
    CpTable *table = cp_table_new("Latest ranks", "Rank", "Host", "Collectives", "Last in",
                                  "Kept others ms", "Waited ms", "Cost %", NULL);
    for (guint i = 0; i < MIN(review->latenesses->len, limit); i++) {
        const CpLateness *rank = &g_array_index(review->latenesses, CpLateness, i);
        double percent = rank->span_s > 0 ? 100 * cp_lateness_cost_s(rank) / rank->span_s : 0;
        cp_table_add_row(table, rank->suspect ? CP_SEVERITY_FAILURE : CP_SEVERITY_NOTE);
        add_count(table, rank->rank);
        cp_table_add_text(table, rank->host);
        add_count(table, rank->calls);
        add_count(table, rank->last_calls);
        cp_table_add_number(table, rank->late_s * 1e3);
        cp_table_add_number(table, rank->waited_s * 1e3);
        cp_table_add_cell(table, percent, "%.1f", percent);
    }
    return table;
}

void cp_trace_review_print(const CpTraceReview *review, FILE *out)
{
    CpTable *const tables[] = {cp_trace_review_operations(review, PRINTED_OPERATIONS),
                               cp_trace_review_ranks(review, PRINTED_RANKS)};
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (cp_table_rows(tables[i])) {
            cp_table_print(tables[i], out);
            fputc('\n', out);
        }
        cp_table_free(tables[i]);
    }
    fprintf(out, "%s\n", review->summary);
    cp_findings_print(review->findings, out);
}
