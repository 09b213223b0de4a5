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
