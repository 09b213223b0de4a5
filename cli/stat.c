#include "config.h"

#include "analysis/profile/summary.h"
#include "analysis/trace/review.h"
#include "cli/browser.h"
#include "cli/command.h"
#include "cli/recordings.h"
#include "profile/recorder.h"
#include "report/profile/profile.h"
#include "results/outfile.h"
#include "core/launch/place.h"

typedef struct {
    CpRecorderOptions recorder;
    const char *input, *target;
    bool json;
    const CpProfileView *view;
} Options;

enum { TEXT_ROWS = 10, JSON_ROWS = 1000 };

static const char details[] =
    "The summary follows the command's own output, on stderr:\n"
    "  commsperf stat -- python train.py\n"
    "  commsperf stat 'dd if=/dev/zero of=big bs=1M count=500 && sync'\n"
    "  commsperf stat -i run1 --json\n\n"
    "The exit status is the command's, or 1 if that succeeded and there is no summary.";

/* In one write, so that those of several ranks do not mix. */
static void print_summary(const CpProfileSummary *summary, const Options *options, FILE *out)
{
    g_autofree char *text = NULL;
    size_t bytes = 0;
    FILE *memory = open_memstream(&text, &bytes);
    if (options->json) {
        cp_profile_summary_print_json(summary, memory);
    } else {
        fputs(out == stderr ? "\n" : "", memory);
        cp_profile_summary_print(summary, memory);
    }
    fclose(memory);
    fwrite(text, 1, bytes, out);
}

static gboolean summarise(const char *folder, const Options *options, CpOutfile *target,
                          GError **error)
{
    if (g_file_test(folder, G_FILE_TEST_EXISTS) && !cp_profile_recognise(folder)) {
        g_set_error(error, CP_RECORDING_ERROR, CP_RECORDING_ERROR_INVALID,
                    "%s holds no profile; expected a folder made by 'commsperf record'", folder);
        return FALSE;
    }
    g_autoptr(CpRecording) recording = cp_recording_open(folder, error);
    g_autoptr(CpProfile) profile = recording ? cp_profile_open(recording, error) : NULL;
    if (!profile)
        return FALSE;
    int64_t rows = options->view->rows ? options->view->rows
                   : options->json     ? JSON_ROWS
                                       : TEXT_ROWS;
    g_autoptr(CpProfileSummary) summary = cp_profile_summarise(profile, (guint)rows);
    if (!cp_trace_explain_emptiness(recording))
        cp_trace_diagnose(recording, summary->findings);
    print_summary(summary, options, target ? cp_outfile_stream(target) : stderr);
    if (options->view->with_gui) {
        g_autoptr(CpDocument) document = cp_document_new("Profile");
        cp_report_profile(document, profile, options->view);
        cp_cli_show_page(document, &CP_OUTPUT_DEFAULTS, NULL);
    }
    return !target || cp_outfile_commit(target, error);
}

static int run(Options *options, char *const *command, CpOutfile *target)
{
    g_autoptr(GError) error = NULL;
    g_auto(CpScratch) scratch = NULL;
    if (!options->recorder.folder &&
        !(options->recorder.folder = scratch = g_dir_make_tmp("commsperf-stat-XXXXXX", &error)))
        return cp_cli_fail(CP_EXIT_FAILURE, "%s; set TMPDIR, or name a folder with -o",
                           error->message);
    CpRecorderResult result = cp_recorder_run(&options->recorder, command);
    if (result.error.text[0])
        cp_cli_say("%s", result.error.text);
    /* Ranks that share a folder share its summary too. */
    gboolean is_wanted = result.recorded && (scratch || cp_place_rank() <= 0);
    if (result.recorded && !scratch)
        cp_profile_keep_symbols(result.path, NULL);
    if (is_wanted && !summarise(options->recorder.folder, options, target, &error))
        result.status = cp_cli_fail(MAX(result.status, CP_EXIT_FAILURE), "%s", error->message);
    return result.status;
}

int cp_cli_stat(int argc, char **argv)
{
    g_auto(CpProfileView) view;
    cp_profile_view_init(&view);
    Options options = {.view = &view};
    cp_recorder_init_options(&options.recorder);
    const CpFlag flags[] = {
        {"output", 'o', "DIR", "also keep the recording", .text = &options.recorder.folder},
        {"logdir", 0, "DIR", NULL, .text = &options.recorder.folder},
        {"input", 'i', "DIR", "run nothing: summarise this recording, on stdout",
         .text = &options.input},
        {"summary", 0, "FILE", "write the summary there; - is stdout", .text = &options.target},
        {"json", 0, NULL, "give it as JSON, on stdout unless --summary is given",
         .set = &options.json},
        {0},
    };
    const CpUsage usage = {
        .program = "commsperf stat",
        .operands = "-- COMMAND [ARGUMENT]...",
        .summary = "Run a program, and say where its time went and what most likely holds it up.",
        .details = details,
        .tables = {flags, options.recorder.flags, view.flags},
        .runs_command = true,
    };
    CpError refusal;
    char **command;
    CpFlagsResult parsed = cp_recorder_parse(&usage, argc, argv, &command, &refusal);
    if (parsed != CP_FLAGS_PARSED)
        return cp_flags_answer(&usage, parsed, &refusal);
    if (!command[0] == !options.input)
        return cp_cli_fail(CP_EXIT_USAGE, "give either a command after --, or a recording with -i");
    if (!options.target && (options.input || options.json))
        options.target = "-";

    g_autoptr(GError) error = NULL;
    g_autoptr(CpOutfile) target = cp_profile_view_check(&view, &error) && options.target
                                      ? cp_outfile_open(options.target, &error)
                                      : NULL;
    if (!error && !options.input)
        return run(&options, command, target);
    if (error || !summarise(options.input, &options, target, &error))
        return cp_cli_fail(CP_EXIT_USAGE, "%s", error->message);
    return CP_EXIT_OK;
}
