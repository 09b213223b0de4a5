/* Results held together, for work that needs to see them all. */
#pragma once
#include "results/sink.h"

typedef struct {
    GPtrArray *runs;  /* of CpRun, in input order */
    GPtrArray *nodes; /* of CpNode */
} CpResults;

CpResults *cp_results_new(void);
void cp_results_free(CpResults *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpResults, cp_results_free)

/* A sink that adds to `results`. */
CpSink cp_results_sink(CpResults *results);
