/* The parameters that a chart of the plot configuration names, and the labels that they mean. */
#pragma once
#include "analysis/labels.h"
#include "config/yaml.h"

typedef enum { CP_ROLE_FIXED, CP_ROLE_SPLIT, CP_ROLE_COMBINE, CP_ROLE_DEFAULT } CpRole;

typedef struct {
    CpRole role;
    const char *label;    /* interned */
    const CpYaml *values; /* a text or a list; NULL for all */
} CpChoice;

/* The interned label for one of our names or nvcomms-perf's. On failure: NULL, with `error` set. */
const char *cp_parameter_label(const CpYaml *name, GError **error);

/* Whether a label's value (NULL if it is absent) is the one that the user wrote. */
gboolean cp_parameter_matches(const char *label, const char *value, const char *written);

/* The CpChoice of a chart's four maps, which they borrow from. On failure: NULL. */
GArray *cp_choices_read(const CpYaml *chart, GError **error);

/* Adds the default values to `labels`, and says whether they are among those chosen. */
gboolean cp_choices_apply(const GArray *choices, CpLabels *labels);

/* The labels in a role, ending with NULL. The caller unrefs the array. */
GPtrArray *cp_choices_labels(const GArray *choices, CpRole role);

/* "NCCL_ALGO=default and nodes=2 or 4". The caller frees the result. */
char *cp_choices_describe(const GArray *choices);
