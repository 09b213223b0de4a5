/* The shortest names that tell the curves of a chart apart, without hiding what the user varied. */
#pragma once
#include "analysis/series.h"

typedef struct {
    GHashTable *shown;  /* for each series, the CpLabels of its name */
    GPtrArray *unshown; /* the names of labels that vary too, and are in no name */
    gboolean sweeps_variables;
} CpNaming;

/* `wanted` (ends with NULL; may be NULL) are labels to show whenever they vary. */
CpNaming *cp_naming_new(const GPtrArray *series, const char *const *wanted);
void cp_naming_free(CpNaming *naming);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpNaming, cp_naming_free)

/* May be empty. The caller frees the result. */
char *cp_naming_describe(const CpNaming *naming, const CpSeries *series);

/* Sorts by labels: those of `first` (ends with NULL; may be NULL), then the most telling. */
void cp_naming_sort(GPtrArray *series, const char *const *first);

/* Orders the values of a label, with numbers by size and NULL first. */
int cp_naming_compare_values(const char *a, const char *b);
