#include "config.h"
#include "cli/outcome.h"

#include "cli/command.h"
#include "report/outcome.h"
#include "report/output.h"
#include "results/outfile.h"

typedef void (*Printer)(const CpOutcome *outcome, FILE *out);

static const char *const format_names[] = {"text", "markdown", "junit", "json", NULL};
static const struct {
    const char *ending;
    Printer print;
} formats[] = {
    {".txt", cp_outcome_print},
    {".md", cp_outcome_print_markdown},
    {".xml", cp_outcome_print_junit},
    {".json", cp_outcome_print_json},
};

const CpFlag *cp_outcome_output_flags(CpOutcomeOutput *output, gboolean takes_letter_o)
{
    output->flags[0] = (CpFlag){"format",
                                0,
                                "FORMAT",
                                "what to print (default: text)",
                                .choice = &output->format,
                                .choices = format_names};
    output->flags[1] = (CpFlag){"json", .help = "the same as --format json", .set = &output->json};
    output->flags[2] =
        (CpFlag){takes_letter_o ? "output" : "report", takes_letter_o ? 'o' : 0, "FILE",
                 "also write a .txt, .md, .xml (JUnit), .json, .html, .pdf, .png or "
                 ".svg file; repeatable",
                 .list = &output->files};
    return output->flags;
}

void cp_outcome_output_clear(CpOutcomeOutput *output)
{
    free(output->files.items);
}

/* NULL unless the name is that of a text format. */
static Printer printer_for(const char *path)
{
    const char *ending = strrchr(path, '.');
    for (gsize i = 0; ending && i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strcasecmp(ending, formats[i].ending) == 0)
            return formats[i].print;
    return NULL;
}

char **cp_outcome_output_parse(const CpOutcomeOutput *output, const CpUsage *usage, int argc,
                               char **argv, int *status)
{
    char **operands = cp_cli_parse(usage, argc, argv, status);
    for (int i = 0; operands && i < output->files.count; i++) {
        g_autoptr(GError) error = NULL;
        const char *target = output->files.items[i], *path;
        if (!printer_for(target) && !cp_output_find(target, &path, &error)) {
            *status = cp_cli_fail(CP_EXIT_USAGE,
                                  "%s; for text, end the name with .txt, .md, .xml or .json",
                                  error->message);
            return NULL;
        }
    }
    return operands;
}

static Printer printer_for_stdout(const CpOutcomeOutput *output)
{
    return output->json ? cp_outcome_print_json : formats[output->format].print;
}

gboolean cp_outcome_output_has_json(const CpOutcomeOutput *output)
{
    gboolean found = printer_for_stdout(output) == cp_outcome_print_json;
    for (int i = 0; i < output->files.count; i++)
        found |= printer_for(output->files.items[i]) == cp_outcome_print_json;
    return found;
}

static gboolean write_text(const CpOutcome *outcome, const char *path, GError **error)
{
    g_autoptr(CpOutfile) file = cp_outfile_open(path, error);
    if (!file)
        return FALSE;
    printer_for(path)(outcome, cp_outfile_stream(file));
    return cp_outfile_commit(file, error);
}

void cp_outcome_chart_results(CpDocument *document, gconstpointer request)
{
    cp_report_add_charts(document, request);
}

int cp_outcome_output_show(const CpOutcomeOutput *output, const CpOutcome *outcome,
                           CpOutcomeCharts add_charts, gconstpointer data)
{
    printer_for_stdout(output)(outcome, stdout);
    fflush(stdout);

    int status = cp_outcome_passed(outcome) ? CP_EXIT_OK : CP_EXIT_FAILURE;
    g_autoptr(CpDocument) document = NULL;
    for (int i = 0; i < output->files.count; i++) {
        g_autoptr(GError) error = NULL;
        const char *target = output->files.items[i];
        if (!printer_for(target) && !document) {
            document = cp_document_of_outcome(outcome);
            if (add_charts)
                add_charts(document, data);
            cp_document_limit_charts(document, CP_OUTPUT_MAX_CHARTS);
        }
        if (printer_for(target) ? !write_text(outcome, target, &error)
                                : !cp_output_write(document, &CP_OUTPUT_DEFAULTS, target, &error))
            status = cp_cli_fail(CP_EXIT_FAILURE, "%s", error->message);
    }
    return status;
}
