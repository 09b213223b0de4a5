/* Which combinations of a test are left out. */
#pragma once
#include "gen/test.h"

typedef struct CpExceptions CpExceptions;

/* Adds to `unmatched`, a map, each key of an exception that the test does not have, and to
 * `matched` each one that it has. Both are keyed by file and line. */
CpExceptions *cp_exceptions_new(const CpTest *test, CpYaml *matched, CpYaml *unmatched);
void cp_exceptions_free(CpExceptions *exceptions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpExceptions, cp_exceptions_free)

/* The exception that leaves the combination out, or NULL. */
const CpYaml *cp_exceptions_match(const CpExceptions *exceptions, guint combination);

/* Why NCCL cannot run the combination's algorithm and protocol, or NULL. The caller frees it. */
char *cp_exceptions_of_nccl(const CpTest *test, guint combination);
