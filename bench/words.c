#include "config.h"
#include "bench/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/jsonl.h"

enum { MOST_COLUMNS = 128, WIDEST_PADDING = 24 };

typedef struct {
    char text[32];
} Digits;

static bool is_plain(const char *value)
{
    for (const char *c = value; *c; c++)
        if (*c <= ' ' || *c > '~' || strchr("=\"\\", *c))
            return false;
    return *value && strcmp(value, "-") != 0;
}

void cp_words_put_json(FILE *out, const char *value, int width)
{
    /* The string is cut out of a JSON line that has nothing else in it. */
    static const char before[] = "{\"\":";
    size_t capacity = sizeof before + 6 * strlen(value) + 3;
    CpJsonl json = {.buffer = calloc(capacity, 1), .capacity = capacity};
    if (json.buffer) {
        cp_jsonl_begin(&json);
        cp_jsonl_text(&json, "", value);
    }
    fprintf(out, "%*s", width, json.buffer ? json.buffer + strlen(before) : "-");
    free(json.buffer);
}

static void put_value(FILE *out, const char *value, int width)
{
    if (is_plain(value))
        fprintf(out, "%*s", width, value);
    else
        cp_words_put_json(out, value, width);
}

void cp_words_put(FILE *out, const char *key, const char *value)
{
    if (!value)
        return;
    fprintf(out, " %s=", key);
    put_value(out, value, 0);
}

/* NULL for an empty cell. */
static const char *cell_text(const CpColumn *column, const void *record, Digits *digits)
{
    if (cp_column_is_empty(column, record))
        return NULL;
    if (column->type == CP_COLUMN_TEXT)
        return CP_CELL_TEXT(record, column);
    if (column->type == CP_COLUMN_INTEGER) {
        snprintf(digits->text, sizeof digits->text, "%" PRId64, CP_CELL_INTEGER(record, column));
        return digits->text;
    }
    double value = CP_CELL_REAL(record, column);
    snprintf(digits->text, sizeof digits->text, fabs(value) < 1e6 ? "%.6g" : "%.9g", value);
    return isfinite(value) ? digits->text : NULL;
}

void cp_words_put_cells(FILE *out, const CpColumn *columns, const void *record)
{
    Digits digits;
    for (const CpColumn *column = columns; column->name; column++)
        cp_words_put(out, column->name, cell_text(column, record, &digits));
}

enum { UNUSED = 0, SHARED = -1 };

/* UNUSED if no row has the cell, and SHARED for a text that they all have in common. */
static int column_width(const CpColumn *column, const CpMeasurement *rows, size_t count)
{
    size_t width = 0;
    bool shared = column->type == CP_COLUMN_TEXT;
    for (size_t i = 0; i < count; i++) {
        Digits digits;
        const char *text = cell_text(column, &rows[i], &digits);
        shared = shared && text && strcmp(text, CP_CELL_TEXT(&rows[0], column)) == 0;
        if (text && strlen(text) >= width)
            width = strlen(text) + 1;
    }
    if (width == 0 || shared)
        return shared ? SHARED : UNUSED;
    return (int)fmax((double)strlen(column->name), width > WIDEST_PADDING ? 0 : (double)width - 1);
}

static void put_row(FILE *out, const CpMeasurement *row, const int *widths)
{
    fputs("#@ row    ", out);
    for (int i = 0; cp_measurement_columns[i].name; i++) {
        if (widths[i] <= 0)
            continue;
        Digits digits;
        const char *text = cell_text(&cp_measurement_columns[i], row, &digits);
        fputc(' ', out);
        if (text)
            put_value(out, text, widths[i]);
        else
            fprintf(out, "%*s", widths[i], "-");
    }
    cp_words_put(out, "status", row->skipped ? "skipped" : NULL);
    fputc('\n', out);
}

void cp_words_put_rows(FILE *out, const CpMeasurement *rows, size_t count)
{
    const CpColumn *columns = cp_measurement_columns;
    int widths[MOST_COLUMNS] = {0};
    fputs("#@ columns", out);
    for (int i = 0; columns[i].name; i++) {
        widths[i] = column_width(&columns[i], rows, count);
        if (widths[i] > 0)
            fprintf(out, " %*s", widths[i], columns[i].name);
    }
    for (int i = 0; columns[i].name; i++)
        if (widths[i] == SHARED)
            cp_words_put(out, columns[i].name, CP_CELL_TEXT(&rows[0], &columns[i]));
    fputc('\n', out);
    for (size_t i = 0; i < count; i++)
        put_row(out, &rows[i], widths);
}
