#include "config.h"

#include <sys/wait.h>

#include "analysis/tune/trial.h"
#include "analysis/tune/tune.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/outcome.h"
#include "results/outfile.h"

#define TESTSET_ENDING ".verify.yaml"

static const char details[] =
    "The input is a sweep, such as the testset tune-mpi or tune-nccl. A setting wins only where\n"
    "it beats the default by more than the noise, and never if it gave wrong values. FILE becomes\n"
    "an Open MPI rules file or a CSV for NCCL's example tuner, FILE.env holds the variables to\n"
    "export, and FILE" TESTSET_ENDING " is the testset that --verify runs.\n"
    "\n"
    "Example:\n"
    "  commsperf run --system birch --testset tune-mpi\n"
    "  commsperf tune birch-*.tar.gz -o rules.conf\n"
    "  commsperf tune --verify rules.conf --system birch -- --sbatch=--partition=gpu\n"
    "\n"
    "Exit status: 0 if all is well; 1 if a run gave wrong values or the default failed, or with\n"
    "--verify for what fails 'commsperf compare'; 2 for bad usage or input without a sweep.";

typedef struct {
    CpTuneOptions options;
    const char *target, *to_verify;
    const char *system, *systems_file;
    CpInputs *inputs;
    const CpOutcomeOutput *output;
} Request;

static CpOutcome *tune_into_files(const CpResults *results, const CpTuneOptions *options,
                                  int *status, GError **error)
{
    g_autofree char *variables_path = g_strconcat(options->path, ".env", NULL);
    g_autofree char *testset_path = g_strconcat(options->path, TESTSET_ENDING, NULL);
    g_autoptr(CpOutfile) rules = cp_outfile_open(options->path, error);
    g_autoptr(CpOutfile) variables = rules ? cp_outfile_open(variables_path, error) : NULL;
    g_autoptr(CpOutfile) testset = variables ? cp_outfile_open(testset_path, error) : NULL;
    *status = CP_EXIT_FAILURE;
    if (!testset)
        return NULL;
    const CpTuneFiles files = {cp_outfile_stream(rules), cp_outfile_stream(variables),
                               cp_outfile_stream(testset)};
    g_autoptr(CpOutcome) outcome = cp_tune(results, options, &files, error);
    if (!outcome)
        *status = CP_EXIT_USAGE;
    if (!outcome || !cp_outfile_commit(rules, error) || !cp_outfile_commit(variables, error) ||
        !cp_outfile_commit(testset, error))
        return NULL;
    return g_steal_pointer(&outcome);
}

static int tune(const Request *request, char **operands)
{
    const char *target = request->target, *plugin = request->options.tuner_plugin;
    if (!target)
        return cp_cli_fail(CP_EXIT_USAGE, "tune needs -o FILE, or --verify FILE");
    if (g_str_equal(target, "-") ||
        (g_file_test(target, G_FILE_TEST_EXISTS) && !g_file_test(target, G_FILE_TEST_IS_REGULAR)))
        return cp_cli_fail(CP_EXIT_USAGE, "-o %s: the library needs a plain file to load", target);
    g_autoptr(CpResults) results = cp_results_new();
    CpSink sink = cp_results_sink(results);
    int status = cp_inputs_read(request->inputs, operands, &sink);
    if (status != CP_EXIT_OK)
        return status;

    g_autofree char *path = g_canonicalize_filename(target, NULL);
    g_autofree char *plugin_path = plugin ? g_canonicalize_filename(plugin, NULL) : NULL;
    if (plugin && !g_file_test(plugin_path, G_FILE_TEST_EXISTS))
        cp_cli_say("there is no %s here; NCCL goes on in silence without it", plugin_path);
    CpTuneOptions options = request->options;
    options.path = path;
    options.tuner_plugin = plugin_path;
    g_autoptr(GError) error = NULL;
    g_autoptr(CpOutcome) outcome = tune_into_files(results, &options, &status, &error);
    return outcome ? cp_outcome_output_show(request->output, outcome, cp_outcome_chart_results,
                                            &(CpReportRequest){.results = results})
                   : cp_cli_fail(status, "%s", error->message);
}

/* Returns the tarball's path, or NULL with *status set. */
static char *run_testset(const Request *request, const char *testset, char **run_flags, int *status)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *self = g_file_read_link("/proc/self/exe", &error), *printed = NULL;
    const char *const options[][2] = {{self, "run"},
                                      {"--testset", testset},
                                      {"--system", request->system},
                                      {"--systems", request->systems_file}};
    g_autofree const char **words =
        g_new0(const char *, 2 * G_N_ELEMENTS(options) + g_strv_length(run_flags) + 1);
    const char **word = words;
    for (gsize i = 0; i < G_N_ELEMENTS(options); i++)
        if (options[i][1])
            word = mempcpy(word, options[i], sizeof options[i]);
    memcpy(word, run_flags, g_strv_length(run_flags) * sizeof *word);
    int ending;
    if (!self || !g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_DEFAULT, NULL, NULL, &printed,
                               NULL, &ending, &error)) {
        *status = cp_cli_fail(CP_EXIT_FAILURE, "%s", error->message);
        return NULL;
    }
    *status = WIFEXITED(ending) ? WEXITSTATUS(ending) : CP_EXIT_FAILURE;
    const char *last_line = strrchr(g_strchomp(printed), '\n');
    last_line = last_line ? last_line + 1 : printed;
    if (g_file_test(last_line, G_FILE_TEST_EXISTS))
        return g_strdup(last_line);
    fprintf(stderr, "%s%s", printed, *printed ? "\n" : "");
    *status = cp_cli_fail(MAX(*status, CP_EXIT_FAILURE), "the trial left no results");
    return NULL;
}

static int verify(const Request *request, char **operands)
{
    if ((operands[0] && operands[0][0] != '-') || request->target)
        return cp_cli_fail(CP_EXIT_USAGE, "--verify takes the file that an earlier tune wrote, and "
                                          "no input or -o");
    g_autofree char *path = g_canonicalize_filename(request->to_verify, NULL);
    g_autofree char *testset = g_strconcat(path, TESTSET_ENDING, NULL);
    const char *absent = g_file_test(path, G_FILE_TEST_EXISTS) ? testset : path;
    if (!g_file_test(absent, G_FILE_TEST_EXISTS))
        return cp_cli_fail(CP_EXIT_USAGE,
                           "there is no %s; 'commsperf tune INPUT -o FILE' writes it", absent);
    int run_status;
    g_autofree char *tarball = run_testset(request, testset, operands, &run_status);
    if (!tarball)
        return run_status;
    cp_cli_say("the trial's results are in %s", tarball);

    g_autoptr(CpResults) results = cp_results_new();
    CpSink sink = cp_results_sink(results);
    int status = cp_inputs_read(request->inputs, (char *[]){tarball, NULL}, &sink);
    if (status != CP_EXIT_OK)
        return status;
    g_autoptr(CpOutcome) outcome = cp_trial_judge(results, request->options.tolerance_percent);
    if (run_status != CP_EXIT_OK) {
        cp_findings_add(outcome->findings, CP_SEVERITY_FAILURE, "failed_job", tarball,
                        "The trial's job failed.");
        g_autofree char *of_runs = outcome->summary;
        outcome->summary = g_strconcat("THE JOB FAILED. Of what ran: ", of_runs, NULL);
    }
    return cp_outcome_output_show(request->output, outcome, cp_outcome_chart_results,
                                  &(CpReportRequest){.results = results});
}

int cp_cli_tune(int argc, char **argv)
{
    static const char *const libraries[] = {"mpi", "nccl", NULL};
    g_autoptr(CpInputs) inputs = cp_inputs_new();
    g_auto(CpOutcomeOutput) output = {0};
    Request request = {
        {.tolerance_percent = CP_TOLERANCE_PERCENT}, .inputs = inputs, .output = &output};
    int library = -1;
    bool patched = false;
    const CpFlag flags[] = {
        {"output", 'o', "FILE", "the file for the library to load", .text = &request.target},
        {"tolerance", 0, "PERCENT", "a smaller change of time is none (default: 5)",
         .real = &request.options.tolerance_percent, .min = 0.1, .max = 1000},
        {"library", 0, "NAME", "what to tune, if the input sweeps both", .choice = &library,
         .choices = libraries},
        {"tuner-plugin", 0, "FILE", "NCCL's example tuner, which the variables then load",
         .text = &request.options.tuner_plugin},
        {"patched-tuner", .help = "that plugin presets 0 channels, not 1: write only the winners",
         .set = &patched},
        {"verify", 0, "FILE", "run default and tuned in turns, and compare them",
         .text = &request.to_verify},
        {"system", 0, "NAME",
         "where to verify (default: local); other flags of 'commsperf run' follow --",
         .text = &request.system},
        {"systems", 0, "FILE", "the file that describes the system", .text = &request.systems_file},
        {0},
    };
    const CpUsage usage = {
        .program = "commsperf tune",
        .operands = "INPUT...",
        .summary = "Pick the fastest settings from a sweep, and write what Open MPI or NCCL loads.",
        .details = details,
        .tables = {flags, cp_outcome_output_flags(&output, FALSE), cp_inputs_flags(inputs)},
    };
    int status;
    char **operands = cp_outcome_output_parse(&output, &usage, argc, argv, &status);
    if (!operands)
        return status;
    request.options.library = library < 0 ? NULL : libraries[library];
    request.options.patched_tuner = patched;
    return request.to_verify ? verify(&request, operands) : tune(&request, operands);
}
