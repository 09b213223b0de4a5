#include "config.h"

#include "analysis/trace/replay.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "results/outfile.h"

static int write_testset(const GArray *tallies, const CpReplayOptions *options, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) notes = cp_findings_new();
    g_autofree char *yaml = cp_replay_write_testset(tallies, options, notes);
    for (guint i = 0; i < notes->len; i++)
        cp_cli_say("%s", ((CpFinding *)notes->pdata[i])->message);
    if (!yaml)
        return cp_cli_fail(CP_EXIT_FAILURE,
                           "nothing to replay: the trace has no finished operation "
                           "of two or more ranks that a benchmark measures");
    g_autoptr(CpOutfile) file = cp_outfile_open(path, &error);
    if (file)
        fputs(yaml, cp_outfile_stream(file));
    if (!file || !cp_outfile_commit(file, &error))
        return cp_cli_fail(CP_EXIT_FAILURE, "%s", error->message);
    return CP_EXIT_OK;
}

static int show_beside(const GArray *tallies, CpInputs *inputs, char *const *operands)
{
    g_autoptr(CpResults) results = cp_results_new();
    CpSink sink = cp_results_sink(results);
    int status = cp_inputs_read(inputs, operands, &sink);
    if (status != CP_EXIT_OK)
        return status;
    g_autoptr(GArray) benchmark_us = cp_replay_match(tallies, results);
    g_autoptr(CpTable) table = cp_replay_tabulate(tallies, benchmark_us);
    if (cp_table_rows(table) == 0)
        return cp_cli_fail(CP_EXIT_FAILURE,
                           "no sound run has the library, operation, size, ranks and nodes of a "
                           "traced one; run the testset that 'commsperf replay DIR' writes");
    cp_table_print(table, stdout);
    return CP_EXIT_OK;
}

int cp_cli_replay(int argc, char **argv)
{
    const char *output = NULL;
    CpReplayOptions options = {.max_sizes = CP_REPLAY_DEFAULT_SIZES};
    const CpFlag flags[] = {
        {"output", 'o', "FILE", "where the testset goes (default: stdout)", .text = &output},
        {"max-sizes", 0, "N", "keep the N most costly sizes of each test (default: 32)",
         .integer = &options.max_sizes, .min = 1, .max = 1000},
        {"any-scale", 0, NULL, "leave the numbers of nodes and ranks to the job",
         .set = &options.any_scale},
        {0},
    };
    const CpUsage usage = {
        .program = "commsperf replay",
        .operands = "DIR [RESULTS]...",
        .summary = "Turn a trace into a testset, or show the job's bandwidth beside that of "
                   "benchmarks.",
        .details = "DIR is a recording, or the files of CoMMA or NCCL's Inspector. With RESULTS,\n"
                   "it prints a table of the job beside those benchmarks.\n\n"
                   "Example:\n"
                   "  commsperf replay job -o job.yaml\n"
                   "  commsperf replay job \"$(commsperf run --testset job.yaml | tail -n 1)\"\n\n"
                   "Exit status: 1 if there is nothing to replay or to match; 2 for bad usage or\n"
                   "unreadable input.",
        .tables = {flags},
    };
    int status;
    char **operands = cp_cli_parse(&usage, argc, argv, &status);
    if (!operands)
        return status;
    if (!operands[0])
        return cp_cli_fail(CP_EXIT_USAGE, "no recording given; see 'commsperf replay --help'");
    g_autoptr(GError) error = NULL;
    g_autoptr(CpRecording) recording = cp_recording_open(operands[0], &error);
    if (!recording)
        return cp_cli_fail(CP_EXIT_USAGE, "%s", error->message);
    for (guint i = 0; i < recording->problems->len; i++)
        cp_cli_say("%s", (const char *)recording->problems->pdata[i]);

    g_autoptr(GArray) tallies = cp_tallies_collect(recording);
    g_autoptr(CpInputs) inputs = cp_inputs_new();
    status = CP_EXIT_OK;
    if (output || !operands[1])
        status = write_testset(tallies, &options, output ? output : "-");
    if (operands[1] && status == CP_EXIT_OK)
        status = show_beside(tallies, inputs, operands + 1);
    return status;
}
