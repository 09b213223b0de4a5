#include "config.h"

#include "cli/browser.h"
#include "cli/command.h"
#include "cli/results.h"
#include "cli/recordings.h"
#include "report/output.h"
#include "report/results/report.h"
#include "results/outfile.h"
#include "results/writer.h"

static const char details[] =
    "The first page says what ran, on what, what failed, each benchmark's peak bandwidth and\n"
    "latency, and the findings. Without --pdf-type or --plot-config, whatever varies in the data\n"
    "becomes the curves. A PNG or SVG holds the charts alone. A recording can also be\n"
    "written as a .json file, in Chrome's trace format, which Perfetto opens, and one\n"
    "made by 'commsperf record' as a .csv file.\n\n"
    "Examples:\n"
    "  commsperf report results.tar.gz -o report.html -o report.pdf\n"
    "  commsperf report logs/ -t comprehensive_report --system h100 -o report.pdf\n"
    "  commsperf memcpy | commsperf report - --chart 'one way' -o memcpy.png --csv memcpy.csv\n\n"
    "Exit status: 0 if all is well; 1 if the report shows a failed run or a suspect, has no\n"
    "chart, or cannot be written; 2 for bad usage, or if an input was unreadable (the others are\n"
    "still drawn).";

typedef struct {
    CpWords outputs;
    const char *type, *plot_config, *style_config, *system, *systems, *title, *chart, *csv,
        *recording;
    bool no_data_tables, no_commands, note_pages, all_cpus;
    CpProfileView view;
} Options;

static void clear_options(Options *options)
{
    free((void *)options->outputs.items);
    cp_profile_view_clear(&options->view);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

/* Here, as in nvcomms-perf, -c is the plot configuration. */
static GArray *input_flags_without_c(CpInputs *inputs)
{
    GArray *flags = g_array_new(TRUE, FALSE, sizeof(CpFlag));
    for (const CpFlag *given = cp_inputs_flags(inputs); given->name; given++) {
        CpFlag flag = *given;
        flag.letter = flag.letter == 'c' ? 0 : flag.letter;
        g_array_append_val(flags, flag);
    }
    return flags;
}

static char **parse(Options *options, CpInputs *inputs, int argc, char **argv, int *status)
{
    const CpFlag flags[] = {
        {"output", 'o', "[FORMAT:]FILE",
         "a .pdf, .html, .png or .svg file to write; repeatable. html:- is stdout",
         .list = &options->outputs},
        {"pdf-type", 't', "ID",
         "which charts, in any format: automatic_report (default), basic_report, "
         "comprehensive_report, or a report of --plot-config",
         .text = &options->type},
        {"plot-config", 'c', "FILE", "charts of your own, in YAML", .text = &options->plot_config},
        {"style-config", 's', "FILE", "accepted for nvcomms-perf's sake, and not read",
         .text = &options->style_config},
        {"system", 0, "NAME", "draw the ceilings of this system's hardware",
         .text = &options->system},
        {"systems", 0, "FILE", "where that system is described", .text = &options->systems},
        {"chart", 0, "TEXT", "only the charts with this text in their titles",
         .text = &options->chart},
        {"recording", 0, "RUN",
         "draw the profile that 'record: true' kept of this run, such as 0001",
         .text = &options->recording},
        {"title", 0, "TEXT", "the report's title", .text = &options->title},
        {"csv", 0, "FILE", "also write the records, as convert does", .text = &options->csv},
        {"no-data-tables", .help = "leave out each chart's figures",
         .set = &options->no_data_tables},
        {"include-data-tables", .clear = &options->no_data_tables},
        {"no-test-commands", .help = "leave out each curve's commands",
         .set = &options->no_commands},
        {"include-test-commands", .clear = &options->no_commands},
        {"include-empty-pages", .help = "in a PDF, a ruled page after the summary and each chart",
         .set = &options->note_pages},
        {"no-empty-pages", .clear = &options->note_pages},
        {"profile_all_cpus", .set = &options->all_cpus},
        {0},
    };
    cp_profile_view_init(&options->view);
    g_autoptr(GArray) input_flags = input_flags_without_c(inputs);
    const CpUsage usage = {
        .program = "commsperf report",
        .operands = "INPUT...",
        .summary = "Draw results as a PDF, an HTML page that works offline, or a picture.",
        .details = details,
        .tables = {flags, options->view.flags, &g_array_index(input_flags, CpFlag, 0)},
    };
    return cp_cli_parse(&usage, argc, argv, status);
}

static int check_options(const Options *options)
{
    g_autoptr(GError) error = NULL;
    if (!cp_profile_view_check(&options->view, &error))
        return cp_cli_fail(CP_EXIT_USAGE, "%s", error->message);
    if (options->outputs.count == 0 && !options->view.with_gui)
        return cp_cli_fail(CP_EXIT_USAGE, "no output given; add -o FILE.pdf, .html, .png or .svg");
    if (options->csv && strcmp(options->csv, "-") != 0 &&
        g_file_test(options->csv, G_FILE_TEST_IS_REGULAR) &&
        !g_regex_match_simple("\\.csv$", options->csv, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return cp_cli_fail(CP_EXIT_USAGE, "--csv would replace %s; name a .csv file", options->csv);
    if (options->systems && !options->system)
        return cp_cli_fail(CP_EXIT_USAGE, "--systems needs --system NAME");
    for (int i = 0; i < options->outputs.count; i++) {
        const char *path;
        const char *target = options->outputs.items[i];
        if (!cp_cli_is_export(target) && !cp_output_find(target, &path, &error))
            return cp_cli_fail(CP_EXIT_USAGE, "%s", error->message);
    }
    if (options->all_cpus)
        cp_cli_say("--profile_all_cpus takes effect when recording; a report shows all there is");
    if (options->style_config)
        cp_cli_say("%s is not read: its settings are matplotlib's. --plot-config sets axes, lines "
                   "and colours",
                   options->style_config);
    return CP_EXIT_OK;
}

static CpPlotConfig *load_config(const Options *options, GError **error)
{
    g_autoptr(CpYaml) own = options->plot_config ? cp_yaml_load(options->plot_config, error) : NULL;
    return options->plot_config && !own ? NULL : cp_plot_config_new(own, options->type, error);
}

static gboolean write_csv(const CpResults *results, const char *path, GError **error)
{
    g_autoptr(CpWriter) writer = cp_writer_new(CP_WRITE_CSV);
    CpSink sink = cp_writer_sink(writer);
    for (guint i = 0; i < results->runs->len; i++)
        if (!sink.run(sink.self, results->runs->pdata[i], error))
            return FALSE;
    g_autoptr(CpOutfile) file = cp_outfile_open(path, error);
    if (file)
        cp_writer_write(writer, cp_outfile_stream(file));
    return file && cp_outfile_commit(file, error);
}

static int choose_charts(CpDocument *document, const char *text)
{
    g_autoptr(GPtrArray) all = cp_document_charts(document);
    g_autofree char *example = all->len ? g_strdup(((CpChart *)all->pdata[0])->title) : NULL;
    if (text && cp_document_keep_charts(document, text) == 0 && example)
        return cp_cli_fail(CP_EXIT_USAGE, "--chart: no title holds '%s'; the first of %u is '%s'",
                           text, all->len, example);
    return CP_EXIT_OK;
}

static int write_outputs(CpDocument *document, const Options *options)
{
    g_autoptr(GPtrArray) charts = cp_document_charts(document);
    cp_document_limit_charts(document, CP_OUTPUT_MAX_CHARTS);
    CpOutputOptions output = {!options->no_data_tables, !options->no_commands, options->note_pages};
    int status = CP_EXIT_OK;
    const char *page = NULL;
    for (int i = 0; i < options->outputs.count; i++) {
        g_autoptr(GError) error = NULL;
        const char *target = options->outputs.items[i], *path;
        if (cp_cli_is_export(target))
            continue;
        guint most = cp_output_find(target, &path, NULL)->is_picture ? CP_OUTPUT_MAX_PICTURED
                                                                     : CP_OUTPUT_MAX_CHARTS;
        if (!cp_output_write(document, &output, target, &error))
            status = cp_cli_fail(CP_EXIT_FAILURE, "%s", error->message);
        else if (charts->len > most)
            cp_cli_say("%s has room for %u of the %u charts; choose among them with --chart", path,
                       most, charts->len);
        if (!error && strcmp(cp_output_find(target, &path, NULL)->name, "html") == 0 &&
            strcmp(path, "-") != 0)
            page = path;
    }
    if (options->view.with_gui && !cp_cli_show_page(document, &output, page))
        status = CP_EXIT_FAILURE;
    if (document->severity == CP_SEVERITY_FAILURE)
        status = cp_cli_fail(CP_EXIT_FAILURE, "%s", document->verdict);
    return status;
}

/* Returns whether any output is left to draw. */
static gboolean export_timelines(const GPtrArray *recordings, const Options *options, int *status)
{
    gboolean draws = options->csv || options->view.with_gui;
    for (int i = 0; i < options->outputs.count; i++) {
        const char *target = options->outputs.items[i];
        gboolean is_export = cp_cli_is_export(target);
        int exported = is_export ? cp_cli_export_recording(recordings, target) : CP_EXIT_OK;
        *status = MAX(*status, exported);
        draws |= !is_export;
    }
    return draws;
}

int cp_cli_report(int argc, char **argv)
{
    g_auto(Options) options = {0};
    g_autoptr(CpInputs) inputs = cp_inputs_new();
    int status;
    char **operands = parse(&options, inputs, argc, argv, &status);
    if (!operands)
        return status;
    if (check_options(&options) != CP_EXIT_OK)
        return CP_EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    g_autoptr(CpPlotConfig) config = load_config(&options, &error);
    g_autoptr(CpHardware) hardware =
        config && options.system ? cp_hardware_load(options.systems, options.system, &error) : NULL;
    if (!config || (options.system && !hardware))
        return cp_cli_fail(CP_EXIT_USAGE, "%s", error->message);

    g_autoptr(CpResults) results = cp_results_new();
    g_auto(CpScratch) scratch = NULL;
    g_autoptr(GPtrArray) recordings = cp_cli_recordings_new();
    status = options.recording
                 ? cp_cli_take_run_recording(operands, options.recording, recordings, &scratch)
                 : cp_cli_take_recordings(operands, recordings);
    if (options.recording && status != CP_EXIT_OK)
        return status;
    if (recordings->len && options.csv)
        return cp_cli_fail(CP_EXIT_USAGE, "--csv is for benchmarks; 'commsperf convert' writes a "
                                          "trace's records, and -o FILE.csv a profile's");
    if (operands[0] || cp_inputs_have_typed(inputs) || (!recordings->len && status == CP_EXIT_OK)) {
        int read = cp_cli_read_results(inputs, operands, results);
        status = MAX(status, read);
    }
    if (status != CP_EXIT_OK &&
        (results->runs->len + recordings->len == 0 || cp_inputs_stopped(inputs)))
        return status;

    const char *title = options.title ? options.title : config->title;
    g_autoptr(CpDocument) document = cp_document_new(title ? title : "Performance report");
    if (status != CP_EXIT_OK)
        cp_document_add_verdict(document, CP_SEVERITY_FAILURE,
                                "Some of the input was unreadable, and is missing here.");
    if (!export_timelines(recordings, &options, &status))
        return status;
    int drawn = cp_cli_draw_recordings(document, recordings, results, &options.view);
    status = MAX(status, drawn);
    if (results->runs->len || !recordings->len)
        cp_report_add_results(document,
                              &(CpReportRequest){results, .hardware = hardware, .config = config});
    cp_cli_list_run_recordings(document, results);
    if (options.csv && !write_csv(results, options.csv, &error))
        status = cp_cli_fail(MAX(status, CP_EXIT_FAILURE), "%s", error->message);
    if (choose_charts(document, options.chart) != CP_EXIT_OK)
        return CP_EXIT_USAGE;
    int written = write_outputs(document, &options);
    return MAX(status, written);
}
