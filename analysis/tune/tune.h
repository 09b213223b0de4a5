/* Which settings are fastest? See docs/tune.md. */
#pragma once
#include "analysis/outcome.h"
#include "analysis/tune/library.h"
#include "results/set.h"

#define CP_TUNE_ERROR (cp_tune_error_quark())
enum { CP_TUNE_ERROR_NO_SWEEP };
GQuark cp_tune_error_quark(void);

typedef struct {
    FILE *rules;     /* what the library loads */
    FILE *variables; /* for a shell to source */
    FILE *testset;   /* default against tuned */
} CpTuneFiles;

/* The caller frees the result. NULL, with `error` set, if the results sweep no library or both. */
CpOutcome *cp_tune(const CpResults *results, const CpTuneOptions *options, const CpTuneFiles *files,
                   GError **error);
