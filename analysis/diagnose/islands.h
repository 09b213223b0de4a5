/* Splits a matrix's hosts into islands: sets whose links to each other are mostly fast. */
#pragma once
#include "analysis/diagnose/matrix.h"

typedef struct {
    guint count;
    guint *of_host;
    guint *members; /* host numbers, island by island */
    guint *starts;  /* count + 1 positions in `members` */
} CpIslands;

CpIslands *cp_islands_find(const CpMatrix *matrix, double slow_limit);
void cp_islands_free(CpIslands *islands);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpIslands, cp_islands_free)

static inline guint cp_islands_size(const CpIslands *islands, guint island)
{
    return islands->starts[island + 1] - islands->starts[island];
}
