#include "config.h"

#include "cli/command.h"
#include "cli/inputs.h"
#include "results/outfile.h"
#include "results/writer.h"

static const char details[] =
    "An INPUT is a file, a folder, an archive, - for stdin, or a database URL. Its content says\n"
    "what it is: our tarballs, result folders, benchmark output, CSV, JSON Lines and recordings;\n"
    "logs and JSON of nccl-tests, rccl-tests, OSU, IMB, nvbandwidth and bandwidthTest; tarballs\n"
    "and CSV of nvcomms-perf.\n\n"
    "Examples:\n"
    "  commsperf convert results.tar.gz -o results.csv\n"
    "  commsperf convert old-logs/ 'sqlite:///history.db?since=2026-01-01' -o all.jsonl\n\n"
    "Exit status: 0 if all was converted, whatever the runs' own status; 1 if the output cannot "
    "be\n"
    "written; 2 for bad usage, or if an input was unreadable (the others are still converted).";

static const struct {
    const char *name;
    CpWriteFormat format;
} formats[] = {
    {"csv", CP_WRITE_CSV}, {"jsonl", CP_WRITE_JSON_LINES}, {"ndjson", CP_WRITE_JSON_LINES}};

/* The path in [FORMAT:]PATH, or NULL if nothing says what format it is to have. */
static const char *parse_output(const char *output, CpWriteFormat *format)
{
    const char *dot = strrchr(output, '.');
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        gsize length = strlen(formats[i].name);
        *format = formats[i].format;
        if (g_ascii_strncasecmp(output, formats[i].name, length) == 0 && output[length] == ':')
            return output + length + 1;
    }
    for (gsize i = 0; dot && i < G_N_ELEMENTS(formats); i++) {
        *format = formats[i].format;
        if (g_ascii_strcasecmp(dot + 1, formats[i].name) == 0)
            return output;
    }
    *format = CP_WRITE_CSV;
    return strcmp(output, "-") == 0 || g_str_has_prefix(output, "/dev/") ? output : NULL;
}

typedef struct {
    CpSink writer;
    guint64 runs, failures;
    const char *output;
    gboolean would_lose_input;
} Tally;

static gboolean count_run(gpointer self, CpRun *run, GError **error)
{
    Tally *tally = self;
    tally->runs++;
    tally->failures += cp_status_is_failure(run->status);
    return tally->writer.run(tally->writer.self, run, error);
}

static gboolean take_input(CpInput *input, gpointer data, GError **error)
{
    Tally *tally = data;
    if (!input->whole && input->path) {
        g_autofree char *in = cp_file_identity(input->path), *out = cp_file_identity(tally->output);
        tally->would_lose_input |= in && g_strcmp0(in, out) == 0;
    }
    return cp_input_feed(input, &(CpSink){.run = count_run, .self = tally}, error);
}

static gboolean write_file(CpWriter *writer, const char *path, GError **error)
{
    g_autoptr(CpOutfile) file = cp_outfile_open(path, error);
    if (!file)
        return FALSE;
    cp_writer_write(writer, cp_outfile_stream(file));
    return cp_outfile_commit(file, error);
}

int cp_cli_convert(int argc, char **argv)
{
    const char *output = "-";
    g_autoptr(CpInputs) inputs = cp_inputs_new();
    const CpFlag flags[] = {
        {"output", 'o', "[csv:|jsonl:]FILE",
         "where to write, as the name's ending says (default: -, CSV on stdout)", .text = &output},
        {0},
    };
    const CpUsage usage = {
        .program = "commsperf convert",
        .operands = "INPUT...",
        .summary = "Turn results of any kind into one table, as CSV or JSON Lines.",
        .details = details,
        .tables = {flags, cp_inputs_flags(inputs)},
    };
    int status;
    char **operands = cp_cli_parse(&usage, argc, argv, &status);
    if (!operands)
        return status;
    if (strstr(output, "://"))
        return cp_cli_fail(CP_EXIT_USAGE, "--output takes a file; for a URL, use commsperf upload");
    CpWriteFormat format;
    const char *path = parse_output(output, &format);
    if (!path || !*path)
        return cp_cli_fail(CP_EXIT_USAGE,
                           "cannot tell the format of '%s'; end its name in .csv or .jsonl, or "
                           "write csv:FILE or jsonl:FILE",
                           output);

    g_autoptr(CpWriter) writer = cp_writer_new(format);
    Tally tally = {.writer = cp_writer_sink(writer), .output = path};
    status = cp_inputs_visit(inputs, operands, take_input, &tally);
    if (tally.would_lose_input)
        return cp_cli_fail(status, "%s is kept as it was, since not all of it could be read", path);
    if (status != CP_EXIT_OK && (tally.runs == 0 || cp_inputs_stopped(inputs)))
        return status;
    /* A table may be added to, but csv:FILE may name a log. */
    if (path == output)
        cp_outfile_guard(path, FALSE);
    g_autoptr(GError) error = NULL;
    if (!write_file(writer, path, &error))
        return cp_cli_fail(CP_EXIT_FAILURE, "%s", error->message);
    if (tally.failures)
        cp_cli_say("runs that did not end well: %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT
                   "; see the columns status and detail",
                   tally.failures, tally.runs);
    return status;
}
