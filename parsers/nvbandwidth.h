/* What the readers of nvbandwidth's text and JSON share. An invocation is a run, and each cell of
 * a matrix a row. */
#pragma once
#include "results/run.h"

/* Whether the description of a matrix ends in a unit that we know. */
gboolean cp_nvbandwidth_has_unit(const char *description);

/* Passes over "N/A". FALSE if `value` is no number either. */
gboolean cp_nvbandwidth_add_cell(CpRun *run, const char *test, const char *description, gint64 row,
                                 gint64 column, const char *value);

/* `test` may be NULL. */
void cp_nvbandwidth_add_waived(CpRun *run, const char *test);

/* From CUDA's number for its version: 12040 is 12.4. */
void cp_nvbandwidth_set_cuda_version(CpRun *run, gint64 code);
