#include "config.h"

#include "analysis/diagnose/diagnose.h"
#include "analysis/trace/review.h"
#include "cli/command.h"
#include "cli/results.h"
#include "cli/outcome.h"
#include "cli/recordings.h"

static const char details[] =
    "It reads the results of the testset 'diagnose', of commsperf-pairs, of any test that ran in\n"
    "three or more places, and traces. It ends with the option that keeps a job off the suspects.\n"
    "\n"
    "Example:\n"
    "  commsperf run --system CLUSTER_1 --testset diagnose --nodes 64\n"
    "  commsperf diagnose RESULT.tar.gz -o diagnosis.html\n"
    "\n"
    "Exit status: 1 for a suspect, a failed run, a part that may be slow or went unmeasured, or\n"
    "input with nothing to compare; 2 for bad usage or unreadable input; else 0.";

int cp_cli_diagnose(int argc, char **argv)
{
    double tolerance_percent = CP_DIAGNOSE_TOLERANCE_PERCENT;
    const CpFlag flags[] = {
        {"tolerance", 0, "PERCENT", "how much slower than its peers a part may be (default: 10)",
         .real = &tolerance_percent, .max = 90},
        {0},
    };
    g_autoptr(CpInputs) inputs = cp_inputs_new();
    g_auto(CpOutcomeOutput) output = {0};
    const CpUsage usage = {
        .program = "commsperf diagnose",
        .operands = "INPUT...",
        .summary =
            "Say which node, GPU, rail, link or rank is slow or broken, and on what evidence.",
        .details = details,
        .tables = {flags, cp_outcome_output_flags(&output, TRUE), cp_inputs_flags(inputs)},
    };
    int status;
    char **operands = cp_outcome_output_parse(&output, &usage, argc, argv, &status);
    if (!operands)
        return status;

    g_autoptr(GPtrArray) recordings = cp_cli_recordings_new();
    g_autoptr(CpResults) results = cp_results_new();
    status = cp_cli_take_recordings(operands, recordings);
    gboolean has_results = operands[0] || cp_inputs_have_typed(inputs) || recordings->len == 0;
    if (status == CP_EXIT_OK && has_results)
        status = cp_cli_read_results(inputs, operands, results);
    if (status != CP_EXIT_OK)
        return status;
    g_autoptr(CpOutcome) outcome = cp_outcome_new("Diagnosis");
    if (has_results)
        cp_diagnose(results, tolerance_percent, outcome->findings);
    for (guint i = 0; i < recordings->len; i++)
        cp_trace_diagnose(recordings->pdata[i], outcome->findings);
    cp_diagnose_sum_up(outcome);
    return cp_outcome_output_show(&output, outcome, cp_outcome_chart_results,
                                  &(CpReportRequest){.results = results});
}
