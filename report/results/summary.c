#include "config.h"
#include "report/results/summary.h"

#include "analysis/diagnose/diagnose.h"
#include "analysis/runs.h"
#include "report/results/marks.h"

/* Roughly what fits on the first page, under the facts. */
enum { PAGE_LINES = 36, FINDING_LINES = 12, LINE_LENGTH = 100, ROW_LINE_LENGTH = 50 };
enum { MAX_NAMED_SUSPECTS = 4 };
enum { MAX_FINDINGS = 1000 };

/* Remarks that many runs share are made once, with their count. */
typedef struct {
    GPtrArray *texts;
    GHashTable *counts;
} Remarks;

static void remark(Remarks *remarks, const char *text)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(remarks->counts, text));
    if (count == 0)
        g_ptr_array_add(remarks->texts, (gpointer)g_intern_string(text));
    g_hash_table_insert(remarks->counts, (gpointer)g_intern_string(text),
                        GUINT_TO_POINTER(count + 1));
}

static void remark_warnings(Remarks *remarks, const CpRun *run)
{
    if (run->warnings)
        remark(remarks, run->warnings);
    if (cp_run_used_sockets(run))
        remark(remarks, "NCCL sent its data between nodes over TCP sockets");
}

static void remark_skips(Remarks *remarks, const CpRun *run)
{
    for (gsize i = 0; i < cp_rows_count(run->rows); i++) {
        const CpMeasurement *row = cp_rows_at(run->rows, i);
        if (row->skipped) {
            g_autofree char *text = g_strconcat("some measurements were left out",
                                                row->note ? ": " : NULL, row->note, NULL);
            remark(remarks, text);
            return;
        }
    }
}

static void add_remarks(CpFindings *findings, const GPtrArray *runs, CpSeverity severity,
                        void (*remark_on)(Remarks *, const CpRun *))
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < runs->len; i++)
        remark_on(&(Remarks){texts, counts}, runs->pdata[i]);
    for (guint i = 0; i < texts->len; i++) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, texts->pdata[i]));
        cp_findings_add(findings, severity, "run", "", "In %u run%s: %s.", count, cp_plural(count),
                        (const char *)texts->pdata[i]);
    }
}

static void add_endings(CpDocument *document, CpFindings *findings, const GPtrArray *runs)
{
    guint failed = 0, skipped = 0;
    for (guint i = 0; i < runs->len; i++) {
        CpStatus status = cp_run_verdict(runs->pdata[i]);
        if (status == CP_STATUS_OK)
            continue;
        g_autofree char *ending = cp_run_describe_ending(runs->pdata[i]);
        gboolean is_failure = cp_status_is_failure(status);
        cp_findings_add(findings, is_failure ? CP_SEVERITY_FAILURE : CP_SEVERITY_WARNING, "run", "",
                        "%s%s", ending, g_str_has_suffix(ending, ".") ? "" : ".");
        *(is_failure ? &failed : &skipped) += 1;
    }
    if (failed)
        cp_document_add_verdict(document, CP_SEVERITY_FAILURE, "%u of %u run%s failed.", failed,
                                runs->len, cp_plural(runs->len));
    if (skipped)
        cp_document_add_verdict(document, CP_SEVERITY_WARNING, "%u of %u run%s %s skipped.",
                                skipped, runs->len, cp_plural(runs->len),
                                skipped == 1 ? "was" : "were");
    else if (!failed && runs->len == 1)
        cp_document_add_verdict(document, CP_SEVERITY_NOTE, "The run completed.");
    else if (!failed && runs->len > 1)
        cp_document_add_verdict(document, CP_SEVERITY_NOTE, "All %u runs completed.", runs->len);
}

static gboolean has_pairs(const CpSurvey *survey)
{
    for (guint i = 0; i < survey->benchmarks->len; i++)
        if (((const CpBenchmark *)survey->benchmarks->pdata[i])->is_pairs)
            return TRUE;
    return FALSE;
}

/* How far a search for slow parts could see matters only to those who ran one. */
static void add_diagnosis(CpDocument *document, CpFindings *findings, const CpSurvey *survey)
{
    g_autoptr(GPtrArray) diagnosis = cp_findings_new();
    cp_diagnose(survey->request->results, CP_DIAGNOSE_TOLERANCE_PERCENT, diagnosis);
    gboolean searched = has_pairs(survey);
    guint suspects = 0;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < diagnosis->len; i++) {
        const CpFinding *finding = diagnosis->pdata[i];
        gboolean is_reach =
            !*finding->subject && g_strv_contains(CP_NAMES("inconclusive", "peers"), finding->kind);
        if (g_str_equal(finding->kind, "run") || (is_reach && !searched))
            continue;
        if (finding->severity == CP_SEVERITY_FAILURE && ++suspects <= MAX_NAMED_SUSPECTS)
            g_string_append_printf(names, "%s%s %s", names->len ? ", " : "", finding->kind,
                                   finding->subject);
        cp_findings_add(findings, finding->severity, finding->kind, finding->subject, "%s",
                        finding->message);
    }
    if (suspects > MAX_NAMED_SUSPECTS)
        g_string_append_printf(names, " and %u more", suspects - MAX_NAMED_SUSPECTS);
    if (suspects)
        cp_document_add_verdict(document, CP_SEVERITY_FAILURE, "Suspect: %s.", names->str);
}

static int compare_severities(gconstpointer a, gconstpointer b)
{
    return (int)(*(const CpFinding *const *)b)->severity -
           (int)(*(const CpFinding *const *)a)->severity;
}

static CpFindings *conclude(CpDocument *document, const CpSurvey *survey)
{
    const GPtrArray *runs = survey->request->results->runs;
    CpFindings *findings = cp_findings_new();
    add_endings(document, findings, runs);
    add_diagnosis(document, findings, survey);
    add_remarks(findings, runs, CP_SEVERITY_WARNING, remark_warnings);
    add_remarks(findings, runs, CP_SEVERITY_NOTE, remark_skips);
    g_ptr_array_sort(findings, compare_severities);

    guint warnings = 0;
    for (guint i = 0; i < findings->len; i++)
        warnings += ((const CpFinding *)findings->pdata[i])->severity == CP_SEVERITY_WARNING;
    if (warnings)
        cp_document_add_verdict(document, CP_SEVERITY_WARNING, "There %s %u warning%s.",
                                warnings == 1 ? "is" : "are", warnings, cp_plural(warnings));
    return findings;
}

static void add_first(CpSection *section, const CpFindings *findings, guint count, const char *rest)
{
    g_autoptr(GPtrArray) first = g_ptr_array_new();
    for (guint i = 0; i < MIN(findings->len, count); i++)
        g_ptr_array_add(first, findings->pdata[i]);
    cp_section_add_findings(section, first);
    if (findings->len > count)
        cp_section_add_text(section, "%u more %s.", findings->len - count, rest);
}

static guint table_lines(const CpTable *table)
{
    guint lines = 0;
    for (guint row = 0; row < cp_table_rows(table); row++)
        lines += 1 + (strlen(cp_table_cell(table, row, 0)->text) +
                      strlen(cp_table_cell(table, row, table->headings->len - 1)->text)) /
                         ROW_LINE_LENGTH;
    return lines;
}

CpSection *cp_summary_add(CpDocument *document, const CpSurvey *survey)
{
    CpSection *summary = cp_document_add_section(document, "Summary");
    CpSection *details = cp_document_add_section(document, "Details");
    cp_summary_add_facts(summary, survey->request->results);

    g_autoptr(GPtrArray) findings = conclude(document, survey);
    guint shown = 0, lines = 0;
    while (shown < findings->len && lines < FINDING_LINES)
        lines += 1 + strlen(((const CpFinding *)findings->pdata[shown++])->message) / LINE_LENGTH;
    add_first(summary, findings, shown, "under “Details”, after the charts");
    if (findings->len > shown)
        add_first(details, findings, MAX_FINDINGS, "are not listed; see commsperf diagnose");

    g_autoptr(CpTable) peaks = cp_summary_peaks(survey, TRUE);
    if (lines + table_lines(peaks) > PAGE_LINES) {
        cp_section_add_table(details, peaks);
        peaks = cp_summary_peaks(survey, FALSE);
    }
    if (cp_table_rows(peaks) > 0)
        cp_section_add_table(summary, g_steal_pointer(&peaks));
    return details;
}
