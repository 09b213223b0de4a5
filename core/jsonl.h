/* Writes flat JSON Lines into the caller's buffer: no allocation, lock or I/O, and no dependence
 * on the locale, since it also runs inside users' programs. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/measurement.h"

typedef struct {
    char *buffer;
    size_t capacity;
    size_t length; /* start at 0; set it back to 0 after writing the buffer out */
    size_t line_start;
    bool overflowed;
} CpJsonl;

void cp_jsonl_begin(CpJsonl *writer);

/* Each leaves its key out if the value is empty: NULL, CP_NO_INTEGER or not finite.
 * Bytes that are not UTF-8 become U+FFFD. */
void cp_jsonl_text(CpJsonl *writer, const char *key, const char *value);
void cp_jsonl_integer(CpJsonl *writer, const char *key, int64_t value);
void cp_jsonl_real(CpJsonl *writer, const char *key, double value); /* to 9 digits */
void cp_jsonl_bool(CpJsonl *writer, const char *key, bool value);
void cp_jsonl_columns(CpJsonl *writer, const CpColumn *columns, const void *record);

/* Ends the line. If it did not fit, takes it back whole and returns false. */
bool cp_jsonl_end(CpJsonl *writer);

/* For callers that assemble lines themselves: writes `value` at `at`, and returns its end. */
enum { CP_JSONL_INTEGER_BYTES = 20 };
char *cp_jsonl_put_integer(char *at, int64_t value);
