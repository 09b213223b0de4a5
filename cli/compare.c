#include "config.h"

#include "analysis/compare/compare.h"
#include "cli/command.h"
#include "cli/results.h"
#include "cli/outcome.h"

static const char details[] =
    "BASE and NEW are each a tarball, a log, a CSV file, a database or a folder of launches.\n"
    "A size is slower, faster or the same only if the noise within and between launches allows\n"
    "that verdict. Give each side 15 launches, in turns if you can.\n"
    "\n"
    "Examples:\n"
    "  commsperf compare before.tar.gz after.tar.gz\n"
    "  commsperf compare old/ new/ -o junit.xml -o changes.html\n"
    "  commsperf compare both.tar.gz --new-if param.variant=new\n"
    "\n"
    "Exit status: 1 if NEW is slower, looks slower on too little data, stalls, or has a run that\n"
    "failed or is missing; 2 for bad usage or unreadable input; else 0.";
G_STATIC_ASSERT(CP_RECOMMENDED_LAUNCHES == 15);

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
    int status = cp_cli_read_results(inputs, (char *[]){operands[0], NULL}, base);
    return status ? status : cp_cli_read_results(inputs, (char *[]){operands[1], NULL}, new);
}

static int read_together(CpInputs *inputs, char **operands, const char *condition, CpResults *base,
                         CpResults *new)
{
    g_auto(GStrv) parts = g_strsplit(condition, "=", 2);
    if (g_strv_length(parts) != 2)
        return cp_cli_fail(CP_EXIT_USAGE, "--new-if takes COLUMN=VALUE, not '%s'", condition);
    g_autoptr(CpResults) both = cp_results_new();
    int status = cp_cli_read_results(inputs, operands, both);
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
        {"strict",
         .help = "fail wherever there is not enough data, not only where NEW looks slower",
         .set = &strict},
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
