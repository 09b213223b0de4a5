/* Did it get slower? See docs/compare.md. */
#pragma once
#include "analysis/change.h"
#include "analysis/outcome.h"
#include "results/set.h"

typedef struct {
    double tolerance_percent;
    gboolean strict;        /* too little data is a failure */
    gboolean allow_missing; /* what only BASE has is no failure */
    gboolean lists_sizes;   /* the details hold every size of every test */
} CpCompareOptions;

#define CP_COMPARE_DEFAULTS ((CpCompareOptions){.tolerance_percent = CP_TOLERANCE_PERCENT})

/* `options` may be NULL. The caller frees the result, whose details have the member "verdict". */
CpOutcome *cp_compare(const CpResults *base, const CpResults *new, const CpCompareOptions *options);

/* Deals out results that hold both sides: a run is NEW if its column or field `name` is `value`. */
void cp_compare_split(const CpResults *both, const char *name, const char *value, CpResults *base,
                      CpResults *new);
