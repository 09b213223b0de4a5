/* Acceptance: are the results as fast as the described hardware should be? See docs/check.md. */
#pragma once
#include "analysis/check/expectation.h"
#include "analysis/outcome.h"
#include "results/set.h"

typedef struct {
    const char *hosts;                /* a list of hosts that must pass, in the results or not */
    gboolean required[CP_PART_COUNT]; /* parts that must pass even if no run tried them */
    gboolean lists_results;           /* the details hold every result */
} CpCheckOptions;

/* `options` may be NULL. The caller frees the result. */
CpOutcome *cp_check(const CpResults *results, const CpHardware *hardware,
                    const CpCheckOptions *options);
