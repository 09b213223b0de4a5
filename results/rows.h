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

gsize cp_rows_count(const CpRows *rows);

/* The next call on these rows overwrites the result. Fastest in order. */
const CpMeasurement *cp_rows_at(CpRows *rows, gsize index);

/* Appends some rows to `out` as bytes that only this process can read, and moves *next past them.
 * Start with *next at 0, and go on until it reaches the count. */
void cp_rows_pack(CpRows *rows, gsize *next, GString *out);

/* Adds the rows of one call of cp_rows_pack. */
void cp_rows_unpack(CpRows *rows, const char *packed);
