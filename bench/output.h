/* What every benchmark prints and records: see docs/benchmark-output.md. Each call flushes. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "core/error.h"
#include "core/flags.h"
#include "core/measurement.h"
#include "core/status.h"

typedef struct {
    const char *record_path, *log_path, *name;
} CpOutputOptions;

/* Rows for a table of CpFlag. */
// clang-format off
#define CP_OUTPUT_FLAGS(options)                                                                   \
    {"record", 0, "FILE", "also write the results to FILE, as JSON Lines",                         \
     .text = &(options)->record_path},                                                             \
    {"log", 0, "FILE", "print to FILE instead of stdout", .text = &(options)->log_path},           \
    {"name", 0, "TEXT", "what to call this run in the results", .text = &(options)->name}
// clang-format on

typedef struct {
    const char *benchmark, *backend;
    const char *hosts; /* a host list; NULL is this host */
    int nodes, ranks;  /* 0 is 1 */
} CpRunStart;

typedef struct CpOutput CpOutput;

/* One output serves one run. Only the `leader` among a run's processes opens files and writes: for
 * the others every call but cp_output_break_off does nothing. A file is emptied the first time that
 * this process opens it. `options` must outlive the output. On failure: NULL. */
CpOutput *cp_output_open(const CpOutputOptions *options, bool leader, CpError *error);
void cp_output_free(CpOutput *output); /* Accepts NULL. */

void cp_output_begin(CpOutput *output, const CpRunStart *start);

/* `key` starts with "info.", "param." or "env.". */
void cp_output_fact(CpOutput *output, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The facts info.command and, for each flag in argv, param.NAME. */
void cp_output_command(CpOutput *output, const CpUsage *usage, int argc, char **argv);

/* A reason to distrust the figures. It also goes to stderr. */
void cp_output_warn(CpOutput *output, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Stands until the next cp_output_rows. */
void cp_output_provisional(CpOutput *output, const CpMeasurement *row);

/* Rows that are given together line up under one heading. */
void cp_output_rows(CpOutput *output, const CpMeasurement *rows, size_t count);

/* Text for people, such as the table. It is not recorded. */
void cp_output_print(CpOutput *output, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Ends the run, and returns its exit status. A failure's `detail` also goes to stderr, and so does
 * any error in writing, which fails the run. */
int cp_output_end(CpOutput *output, CpStatus status, const char *detail);

/* Lets a process other than the leader write, for its last words. */
void cp_output_take_over(CpOutput *output);

/* Ends the run from any process and thread, when the leader may be unable to. */
void cp_output_break_off(CpOutput *output, CpStatus status, const char *detail);

/* The same for all runs of this process. */
const char *cp_output_launch_id(void);
