/* Fills runs and rows from named texts, which is how files and databases hold them. */
#pragma once
#include "results/run.h"

/* NULL if a row, or a run, has no such column. */
const CpColumn *cp_cells_row_column(const char *name);
const CpColumn *cp_cells_run_column(const char *name);

/* "env.NAME", "param.NAME" or "info.NAME". */
gboolean cp_cells_is_field(const char *name);

/* A text cell borrows `text`. NULL empties the cell. FALSE if it is not the column's type. */
gboolean cp_cells_set(const CpColumn *column, void *record, const char *text);

/* The same for a run's column or field, with a copy. Other names are passed over.
 * `started` takes any ISO 8601 time; one without a zone counts as UTC. */
gboolean cp_cells_set_run(CpRun *run, const char *name, const char *text);

/* What the named column would have taken, such as "a whole number". */
const char *cp_cells_expected(const char *name);
