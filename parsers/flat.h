/* What the readers of our own records, one a line, share. Faults are named at `line`. */
#pragma once
#include "parsers/reading.h"

/* `status_name` is NULL in a file without statuses. That was made by other means, from results that
 * someone accepted, and counts as ok. */
void cp_flat_add_record(CpRun *run, CpMeasurement *row, const char *status_name, CpReading *reading,
                        guint64 line);

void cp_flat_set_run_cell(CpRun *run, const char *name, const char *text, CpReading *reading,
                          guint64 line);
