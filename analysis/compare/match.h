/* Finds each series' partner on the other side of a comparison. */
#pragma once
#include "analysis/series.h"

typedef struct {
    CpSeries *base, *new; /* one of them is NULL where there is no partner */
    char *title;          /* tells this pair from the others */
} CpPair;

/* Partners measure the same operation. A setting must agree only where a side has several values
 * of it, and a place only where a test ran in several at once; anything else may differ.
 * The runs must outlive the result, which owns its CpPairs. */
GPtrArray *cp_match(const GPtrArray *base_runs, const GPtrArray *new_runs);
