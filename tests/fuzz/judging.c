/* Any results, through compare, check, diagnose, tune and report. */
#include "config.h"
#include "tests/fuzz/fuzz.h"

#include "analysis/check/check.h"
#include "analysis/compare/compare.h"
#include "analysis/diagnose/diagnose.h"
#include "analysis/hostset.h"
#include "analysis/tune/tune.h"
#include "parsers/batch.h"
#include "report/output.h"
#include "report/results/report.h"

static void show(CpOutcome *outcome, FILE *out)
{
    if (!outcome)
        return;
    cp_outcome_print(outcome, out);
    cp_outcome_print_junit(outcome, out);
    cp_outcome_print_json(outcome, out);
    cp_outcome_free(outcome);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(CpBatch) batch = cp_batch_read_bytes("fuzz", data, size);
    g_autoptr(CpResults) all = cp_results_new(), base = cp_results_new(), new = cp_results_new();
    CpSink sink = cp_results_sink(all);
    cp_batch_feed(batch, &sink, NULL);
    if (!cp_hosts_are_within_limits(all, NULL))
        return 0;
    for (guint i = 0; i < all->runs->len; i++)
        g_ptr_array_add(i % 2 ? new->runs : base->runs, cp_run_ref(all->runs->pdata[i]));

    FILE *out = fopen("/dev/null", "w");
    show(cp_compare(base, new, &(CpCompareOptions){.tolerance_percent = 5, .lists_sizes = TRUE}),
         out);
    g_autoptr(GPtrArray) limits = g_ptr_array_new();
    const CpHardware hardware = {(char[]){"s"}, 8, 450, 8, 400, 3350, TRUE, limits};
    show(cp_check(all, &hardware, &(CpCheckOptions){.lists_results = TRUE}), out);
    CpOutcome *diagnosis = cp_outcome_new("fuzz");
    cp_diagnose(all, CP_DIAGNOSE_TOLERANCE_PERCENT, diagnosis->findings);
    cp_diagnose_sum_up(diagnosis);
    show(diagnosis, out);
    const CpTuneOptions options = {.tolerance_percent = 5, .path = "/rules"};
    show(cp_tune(all, &options, &(CpTuneFiles){out, out, out}, NULL), out);
    fclose(out);
    g_autoptr(CpDocument) document = cp_document_new("fuzz");
    cp_report_add_results(document, &(CpReportRequest){all, .hardware = &hardware});
    g_assert_true(cp_output_write(document, &CP_OUTPUT_DEFAULTS, "html:/dev/null", NULL));
    return 0;
}
