#include "config.h"

#include "analysis/check/check.h"
#include "analysis/check/hosts.h"
#include "cli/command.h"
#include "cli/results.h"
#include "cli/outcome.h"
#include "core/hostlist.h"

static const char details[] =
    "The system's 'hardware:' gives the bus bandwidth to expect for each collective and scale,\n"
    "and its 'limits:' add bounds of your own. The output ends with pass, fail or untested for\n"
    "every host. The network passes only on Ring, rail-split or alltoall results at large sizes.\n"
    "\n"
    "Examples:\n"
    "  commsperf check results.tar.gz --system birch\n"
    "  commsperf check logs/ --system birch --hosts 'gpu[01-64]' --require memory -o list.pdf\n"
    "\n"
    "Exit status: 0 if every host passes; 1 for a figure beyond its limit, a failed run, too\n"
    "little data or no expectation; 2 for bad usage or unreadable input.";

static int read_options(const char *const *required, CpCheckOptions *options)
{
    for (int i = 0; required && required[i]; i++) {
        CpPart part = 0;
        while (part < CP_PART_COUNT && g_ascii_strcasecmp(required[i], cp_part_names[part]) != 0)
            part++;
        if (part == CP_PART_COUNT)
            return cp_cli_fail(CP_EXIT_USAGE,
                               "--require: unknown part '%s'; choose from nvlink, network, memory, "
                               "limits",
                               required[i]);
        options->required[part] = TRUE;
    }
    CpError error;
    char **hosts = options->hosts ? cp_hostlist_expand(options->hosts, &error) : NULL;
    gboolean valid = hosts || !options->hosts;
    cp_hostlist_free(hosts);
    return valid ? CP_EXIT_OK : cp_cli_fail(CP_EXIT_USAGE, "--hosts: %s", error.text);
}

int cp_cli_check(int argc, char **argv)
{
    const char *system = NULL, *systems_file = NULL;
    CpCheckOptions options = {0};
    CpWords parts = {0};
    const CpFlag flags[] = {
        {"system", 0, "NAME", "the system whose hardware the results are held against",
         .text = &system},
        {"systems", 0, "FILE", "the systems file (default: yours, then the shipped ones)",
         .text = &systems_file},
        {"hosts", 0, "LIST", "hosts that must pass, whether the results name them or not",
         .text = &options.hosts},
        {"require", 0, "PART",
         "nvlink, network, memory or limits must pass even if no run tried it; repeatable",
         .list = &parts},
        {0},
    };
    g_autoptr(CpInputs) inputs = cp_inputs_new();
    g_auto(CpOutcomeOutput) output = {0};
    const CpUsage usage = {
        .program = "commsperf check",
        .operands = "INPUT...",
        .summary = "Say whether results are as fast as the described hardware should be.",
        .details = details,
        .tables = {flags, cp_outcome_output_flags(&output, TRUE), cp_inputs_flags(inputs)},
    };
    int status;
    char **operands = cp_outcome_output_parse(&output, &usage, argc, argv, &status);
    g_autofree const char **required = parts.items;
    if (!operands)
        return status;
    if (!system)
        return cp_cli_fail(CP_EXIT_USAGE, "check needs --system NAME; 'commsperf list' shows them");
    if (read_options(required, &options) != CP_EXIT_OK)
        return CP_EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    g_autoptr(CpHardware) hardware = cp_hardware_load(systems_file, system, &error);
    if (!hardware)
        return cp_cli_fail(CP_EXIT_USAGE, "%s", error->message);
    g_autoptr(CpResults) results = cp_results_new();
    status = cp_cli_read_results(inputs, operands, results);
    if (status != CP_EXIT_OK)
        return status;
    options.lists_results = cp_outcome_output_has_json(&output);
    g_autoptr(CpOutcome) outcome = cp_check(results, hardware, &options);
    return cp_outcome_output_show(&output, outcome, cp_outcome_chart_results,
                                  &(CpReportRequest){.results = results, .hardware = hardware});
}
