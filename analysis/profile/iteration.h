/* The program's repeating iteration, and where the time of one goes. */
#pragma once
#include "recording/profile/profile.h"

typedef enum {
    CP_PART_COMPUTING,
    CP_PART_COPYING,
    CP_PART_COMMUNICATION,
    CP_PART_OTHER,
    CP_PARTS,
} CpIterationPart;

typedef struct {
    const char *evidence; /* "GPU work", "collectives" or "stack samples" */
    char *place;          /* "GPU 0 on gpu01": whose time is split */
    GArray *marks;        /* of gint64: each iteration's start, then the last one's end */
    gboolean is_exact;    /* if not, the marks are estimates and there are no extremes */
    double period_ns, fastest_ns, slowest_ns;
    double part_ns[CP_PARTS]; /* they add up to the mean iteration */
} CpIteration;

/* NULL if nothing repeats. */
CpIteration *cp_iteration_find(CpProfile *profile);
void cp_iteration_free(CpIteration *iteration); /* Accepts NULL. */

const char *cp_iteration_part_name(CpIterationPart part);

static inline gint64 cp_iteration_mark_ns(const CpIteration *iteration, guint index)
{
    return g_array_index(iteration->marks, gint64, index);
}
