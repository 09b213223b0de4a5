/* Finds a loop in stack samples: the same functions run again after the same time. */
#pragma once
#include <glib.h>

enum { CP_PERIOD_CHANNELS = 8 };

/* From this much queueing, the scheduler shapes a program's timing. */
#define CP_PERIOD_CONTENDED 0.1

typedef struct {
    gint64 time_ns;
    guint8 channel; /* equal for samples of the same function */
    guint8 timer;   /* 0 or 1 */
    guint8 label;   /* the caller's */
} CpTick;

/* The times (gint64) at which the iterations start, and that of the last one's end; NULL if no
 * period stands out from chance. `ticks` are in order of time, and each stands for `tick_ns` of
 * CPU time. `queueing` is the time that the program waited for a core, over the time that it ran.
 * The caller unrefs the array. */
GArray *cp_period_find(const CpTick *ticks, gsize count, double tick_ns, double queueing);
