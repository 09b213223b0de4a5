/* One test of a testset, with `common` merged in: a program and the lists that it sweeps. */
#pragma once
#include "config/yaml.h"

typedef enum {
    CP_AXIS_SETTING, /* benchmark, nodes or ranks_per_node */
    CP_AXIS_VARIABLE,
    CP_AXIS_ARGUMENT,
} CpAxisKind;

typedef struct {
    CpAxisKind kind;
    const char *name;
    CpYaml *values; /* a list of texts */
    double stride;  /* combinations from one value to the next */
} CpAxis;

typedef struct {
    guint number;                       /* from 1 */
    const CpYaml *own, *common, *top;   /* its levels; `common` may be NULL */
    char *program;                      /* NULL for a built-in benchmark */
    GArray *axes;                       /* of CpAxis, outermost first */
    double combinations;                /* of the axes' values */
    CpYaml *arguments, *exceptions;     /* lists */
    CpYaml *pre_command, *post_command; /* lists */
    CpYaml *labels;                     /* a map, or NULL */
} CpTest;

/* The testset is checked, and outlives the test. On failure: NULL, with `error` set. */
CpTest *cp_test_new(const CpYaml *testset, const CpYaml *own, guint number, GError **error);
void cp_test_free(CpTest *test);

/* The innermost level's value, or NULL. */
const CpYaml *cp_test_get(const CpTest *test, const char *key);

static inline const CpAxis *cp_test_axis(const CpTest *test, guint index)
{
    return &g_array_index(test->axes, CpAxis, index);
}

/* NULL if the test has no such axis. */
const CpAxis *cp_test_find_axis(const CpTest *test, CpAxisKind kind, const char *name);

/* A value as the axis holds it: "all_reduce" is "allreduce". NULL for an unknown benchmark. */
const char *cp_axis_spelling(const CpAxis *axis, const CpYaml *value);

const char *cp_axis_value(const CpAxis *axis, guint combination);
const char *cp_test_value(const CpTest *test, CpAxisKind kind, const char *name, guint combination);

/* A built-in benchmark's name, or the collective that another program's name shows, or NULL. */
const char *cp_test_benchmark(const CpTest *test, guint combination);
const char *cp_test_name(const CpTest *test, guint combination);

/* In lower case, and with their defaults. */
const char *cp_test_library(const CpTest *test);
const char *cp_test_scope(const CpTest *test);
guint cp_test_timeout_s(const CpTest *test);

/* Whether it is a benchmark of copies, which needs no MPI. */
gboolean cp_test_copies(const CpTest *test);
