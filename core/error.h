/* Errors for code that cannot link GLib: a message that the caller prints once. */
#pragma once
#include <stdbool.h>

enum { CP_EXIT_OK = 0, CP_EXIT_FAILURE = 1, CP_EXIT_USAGE = 2 };

typedef struct {
    char text[1024];
} CpError;

/* Always returns false, so that `return cp_error_set(...)` fails in one line. Accepts NULL. */
bool cp_error_set(CpError *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
