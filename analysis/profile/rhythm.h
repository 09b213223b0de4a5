/* Finds a loop in exact events, such as kernels or collectives: some event recurs evenly. */
#pragma once
#include <glib.h>

typedef struct {
    guint64 symbol; /* equal for events that do the same thing */
    gint64 time_ns;
} CpBeat;

/* The times (gint64) at which the iterations start, and that of the last one's end. NULL if
 * nothing repeats to within `tolerance`, a share of the period. Reorders `beats`. The caller unrefs
 * the array. */
GArray *cp_rhythm_find(CpBeat *beats, gsize count, double tolerance);
