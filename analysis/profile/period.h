/* Finds a loop in stack samples: the same functions run again after the same time. */
#pragma once
#include <glib.h>

enum { CP_PERIOD_CHANNELS = 8 };

typedef struct {
    gint64 time_ns;
    guint8 channel; /* equal for samples of the same function */
    guint8 timer;   /* 0 or 1 */
    guint8 label;   /* the caller's */
} CpTick;

typedef struct {
    double period_ns;
    gint64 start_ns, end_ns; /* where it was seen */
} CpPeriod;

/* `ticks` are in order of time. False if no period stands out from chance. */
gboolean cp_period_find(const CpTick *ticks, gsize count, CpPeriod *found);
