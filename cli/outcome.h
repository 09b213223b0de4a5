/* Where and in what form a command shows a CpOutcome. */
#pragma once
#include "analysis/outcome.h"
#include "core/flags.h"
#include "report/results/report.h"

typedef struct {
    int format;
    bool json;
    CpWords files;
    CpFlag flags[4];
} CpOutcomeOutput;

/* --format, --json and -o, as a table for the command's CpUsage. Start from a zeroed `output`.
 * A command with another use for -o passes FALSE, and keeps the long form --report. */
const CpFlag *cp_outcome_output_flags(CpOutcomeOutput *output, gboolean takes_letter_o);
void cp_outcome_output_clear(CpOutcomeOutput *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CpOutcomeOutput, cp_outcome_output_clear)

/* As cp_cli_parse, but a file whose name gives no format is bad usage too. */
char **cp_outcome_output_parse(const CpOutcomeOutput *output, const CpUsage *usage, int argc,
                               char **argv, int *status);

gboolean cp_outcome_output_has_json(const CpOutcomeOutput *output);

/* Adds a command's charts to its report. */
typedef void (*CpOutcomeCharts)(CpDocument *document, gconstpointer data);

/* One of those, for benchmark results. The data is a CpReportRequest. */
void cp_outcome_chart_results(CpDocument *document, gconstpointer request);

/* Prints the outcome, writes the files and returns the exit status. `add_charts` may be NULL. */
int cp_outcome_output_show(const CpOutcomeOutput *output, const CpOutcome *outcome,
                           CpOutcomeCharts add_charts, gconstpointer data);
