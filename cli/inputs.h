/* The INPUT operands of every command that reads results: files, folders, stdin, databases. */
#pragma once
#include "core/flags.h"
#include "results/set.h"

typedef struct CpInputs CpInputs;

CpInputs *cp_inputs_new(void);
void cp_inputs_free(CpInputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpInputs, cp_inputs_free)

/* -i TYPE:PATH and the other flags of reading, as a table for the command's CpUsage. */
const CpFlag *cp_inputs_flags(CpInputs *inputs);

/* Feeds `operands` (ends with NULL) and the -i inputs to `sink`; a run given twice arrives once.
 * Prints every problem itself, and returns the exit status so far: CP_EXIT_USAGE if there was no
 * input or one was unreadable (the rest are still read), CP_EXIT_FAILURE if the sink refused. */
int cp_inputs_read(CpInputs *inputs, char *const *operands, const CpSink *sink);

/* Whether -i named any input. */
gboolean cp_inputs_have_typed(const CpInputs *inputs);

/* Whether --stop-on-error ended the last read early, so that nothing should be written. */
gboolean cp_inputs_stopped(const CpInputs *inputs);

/* For a command that takes its inputs one at a time. */
typedef struct CpInput CpInput;
struct CpInput {
    const char *name; /* fit to be shown: without a password */
    const char *path; /* NULL unless it is a regular file */
    gboolean whole;   /* FALSE if some of it was unreadable, which has been said */
};

typedef gboolean CpInputVisitor(CpInput *input, gpointer data, GError **error);

/* As cp_inputs_read. The visitor calls cp_input_feed, once, for an input that it wants. */
int cp_inputs_visit(CpInputs *inputs, char *const *operands, CpInputVisitor *visit, gpointer data);
gboolean cp_input_feed(CpInput *input, const CpSink *sink, GError **error);

/* All of its runs, also those that an earlier input had. May be called beside cp_input_feed. */
gboolean cp_input_feed_alone(CpInput *input, const CpSink *sink, GError **error);
