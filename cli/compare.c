#include "config.h"

#include "analysis/compare/compare.h"
#include "cli/command.h"
#include "cli/dead_logs.h"
#include "cli/inputs.h"
#include "cli/outcome.h"

static const char details[] =
    "BASE and NEW are each a tarball, a log, a CSV file, a database or a folder of launches.\n"
    "Give each side " G_STRINGIFY(
        CP_RECOMMENDED_LAUNCHES) " launches, in turns if you can. A size is slower, faster or the "
                                 "same\n"
                                 "only if the noise within and between launches allows that "
                                 "verdict.\n"
                                 "\n"
                                 "Examples:\n"
                                 "  commsperf compare before.tar.gz after.tar.gz\n"
                                 "  commsperf compare old/ new/ --strict -o junit.xml -o "
                                 "changes.html\n"
                                 "  commsperf compare both.tar.gz --new-if param.variant=new\n"
                                 "\n"
                                 "Exit status: 0 if no regression was shown; 1 for a regression, "
                                 "stalls, or a run that\n"
                                 "failed or is missing in NEW; 2 for bad usage or unreadable "
                                 "input.";

static int read_side(CpInputs *inputs, char *operand, CpResults *results)
{
    CpSink sink = cp_results_sink(results);
    char *operands[] = {operand, NULL};
    int status = cp_inputs_read(inputs, operands, &sink);
    cp_dead_logs_add(operands, results);
    return status;
}

static int read_apart(CpInputs *inputs, char **operands, CpResults *base, CpResults *new)
{
    for (const CpFlag *flag = cp_inputs_flags(inputs); flag->name; flag++)
        if (flag->letter == 'i' && flag->list->count > 0)
            return cp_cli_fail(CP_EXIT_USAGE,
                               "-i does not say which side it is; it needs --new-if");
    if (g_strv_length(operands) != 2)
        return cp_cli_fail(CP_EXIT_USAGE,
                           "compare takes two inputs, BASE and NEW, not %u; put the launches of "
                           "each side in a folder",
                           g_strv_length(operands));
    int status = read_side(inputs, operands[0], base);
    return status ? status : read_side(inputs, operands[1], new);
}

static int read_together(CpInputs *inputs, char **operands, const char *condition, CpResults *base,
                         CpResults *new)
{
    g_auto(GStrv) parts = g_strsplit(condition, "=", 2);
    if (g_strv_length(parts) != 2)
        return cp_cli_fail(CP_EXIT_USAGE, "--new-if takes COLUMN=VALUE, not '%s'", condition);
    g_autoptr(CpResults) both = cp_results_new();
    CpSink sink = cp_results_sink(both);
    int status = cp_inputs_read(inputs, operands, &sink);
    if (status != CP_EXIT_OK)
        return status;
    cp_compare_split(both, parts[0], parts[1], base, new);
    if (base->runs->len == 0 || new->runs->len == 0)
        return cp_cli_fail(CP_EXIT_USAGE, "--new-if: %s run has %s",
                           new->runs->len ? "every" : "no", condition);
    return CP_EXIT_OK;
}

int cp_cli_compare(int argc, char **argv)
{
    CpCompareOptions options = CP_COMPARE_DEFAULTS;
    bool strict = false, allow_missing = false;
    const char *condition = NULL;
    const CpFlag flags[] = {
        {"tolerance", 0, "PERCENT", "a smaller change of time is none (default: 5)",
         .real = &options.tolerance_percent, .min = 0.1, .max = 1000},
        {"strict", .help = "also fail where there is not enough data", .set = &strict},
        {"allow-missing", .help = "only warn of tests and sizes that NEW lacks",
         .set = &allow_missing},
        {"new-if", 0, "COLUMN=VALUE",
         "the inputs hold both sides, and runs with this value are NEW", .text = &condition},
        {0},
    };
    g_autoptr(CpInputs) inputs = cp_inputs_new();
    g_auto(CpOutcomeOutput) output = {0};
    const CpUsage usage = {
        .program = "commsperf compare",
        .operands = "BASE NEW",
        .summary = "Say whether NEW is slower than BASE, beyond the noise.",
        .details = details,
        .tables = {flags, cp_outcome_output_flags(&output, TRUE), cp_inputs_flags(inputs)},
    };
    int status;
    char **operands = cp_outcome_output_parse(&output, &usage, argc, argv, &status);
    if (!operands)
        return status;

    g_autoptr(CpResults) base = cp_results_new(), new = cp_results_new();
    status = condition ? read_together(inputs, operands, condition, base, new)
                       : read_apart(inputs, operands, base, new);
    if (status != CP_EXIT_OK)
        return status;
    options.strict = strict;
    options.lists_sizes = cp_outcome_output_has_json(&output);
    options.allow_missing = allow_missing;
    g_autoptr(CpOutcome) outcome = cp_compare(base, new, &options);
    return cp_outcome_output_show(&output, outcome, cp_outcome_chart_results,
                                  &(CpReportRequest){.results = new, .baseline = base});
}
