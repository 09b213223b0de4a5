/* Command-line flags for every program. One table gives parsing and --help; the man pages and the
 * shell completion are made from --help. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "core/error.h"

/* Words borrowed from argv. The caller frees `items` with free(). */
typedef struct {
    const char **items; /* ends with NULL; is NULL while count is 0 */
    int count;
} CpWords;

typedef struct CpFlag CpFlag;
struct CpFlag {
    const char *name;       /* without dashes; NULL ends a table */
    char letter;            /* the short form, or 0 */
    const char *value_name; /* "FILE" in the help; NULL for a flag without a value */
    const char *help;       /* NULL hides the flag: for another spelling of a listed one */

    /* Exactly one of these says where the value goes. */
    bool *set;   /* becomes true */
    bool *clear; /* becomes false */
    const char **text;
    CpWords *list;    /* repeatable */
    int64_t *integer; /* from min to max */
    double *real;     /* from min to max */
    int64_t *bytes;   /* see core/bytes.h */
    double *seconds;  /* see core/seconds.h */
    int *choice;      /* an index into `choices`; any letter case */

    double min, max; /* a max of 0 is no limit */
    const char *const *choices;
    bool *given; /* optional: becomes true when the flag is present */
};

enum { CP_FLAG_TABLES = 6 };

typedef struct {
    const char *program;  /* "commsperf convert" */
    const char *operands; /* "INPUT..."; NULL makes any operand an error */
    const char *summary;  /* one sentence */
    const char *details;  /* optional; follows the flags: examples, exit status */
    const CpFlag *tables[CP_FLAG_TABLES];
    bool runs_command; /* flags end at the first operand, since the rest are another program's */
} CpUsage;

typedef enum { CP_FLAGS_PARSED, CP_FLAGS_HELP, CP_FLAGS_VERSION, CP_FLAGS_INVALID } CpFlagsResult;

/* Prints nothing. Moves the operands to the end of argv; *first_operand is where they start.
 * -h, --help and --version are always known. Not thread-safe. */
CpFlagsResult cp_flags_parse(const CpUsage *usage, int argc, char **argv, int *first_operand,
                             CpError *error);

/* Prints the help, version or error that a result other than CP_FLAGS_PARSED asks for, and
 * returns the exit status. */
int cp_flags_answer(const CpUsage *usage, CpFlagsResult result, const CpError *error);
