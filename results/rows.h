/* A run's measurements, in order. A long run spills to a temporary file, so memory stays flat. */
#pragma once
#include <glib.h>

#include "core/measurement.h"

typedef struct CpRows CpRows;

CpRows *cp_rows_new(void);
void cp_rows_free(CpRows *rows);

/* Copies the row. Its texts become interned strings (g_intern_string): they last as long as the
 * program, and equal texts are equal pointers. */
void cp_rows_add(CpRows *rows, const CpMeasurement *row);

/* The same, and quicker, for a row whose texts came from rows. */
void cp_rows_add_interned(CpRows *rows, const CpMeasurement *row);

gsize cp_rows_count(const CpRows *rows);

/* Valid until the next call on these rows. Fastest in order. */
const CpMeasurement *cp_rows_at(CpRows *rows, gsize index);
