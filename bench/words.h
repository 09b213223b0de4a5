/* The `#@` lines of docs/benchmark-output.md, as text. */
#pragma once
#include <stdio.h>

#include "core/measurement.h"

/* As a JSON string, padded on the left to `width`. */
void cp_words_put_json(FILE *out, const char *value, int width);

/* " key=value"; nothing if `value` is NULL. */
void cp_words_put(FILE *out, const char *key, const char *value);

/* Each cell that is not empty, as cp_words_put does. */
void cp_words_put_cells(FILE *out, const CpColumn *columns, const void *record);

/* A `columns` line and a `row` line for each row. */
void cp_words_put_rows(FILE *out, const CpMeasurement *rows, size_t count);
