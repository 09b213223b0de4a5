/* Two series side by side, as one value for each launch and size. Rows of one launch share their
 * processes, their cores and their moment, so only launches count as repetitions. */
#pragma once
#include "analysis/series.h"
#include "analysis/shift.h"

typedef enum { CP_BASE, CP_NEW, CP_SIDES } CpSide;

typedef enum {
    CP_ASPECT_TIME,   /* or, where a tool gives none, the inverse of the bandwidth */
    CP_ASPECT_STALLS, /* the mean time over the median */
} CpAspect;

/* Values are natural logarithms, so that a shift is a ratio; more is worse. */
typedef struct {
    gint64 size_bytes;
    gboolean is_rate; /* the values come from bandwidths */
    guint launches[CP_SIDES];
    double typical[CP_SIDES], lowest[CP_SIDES], highest[CP_SIDES];
    double base_upper_quartile;
    double noise; /* within a launch, as a standard deviation */
} CpSharedSize;

typedef struct CpLaunches CpLaunches;

CpLaunches *cp_launches_new(const CpSeries *base, const CpSeries *new, CpAspect aspect);
void cp_launches_free(CpLaunches *launches);

/* Whether the sides took turns, so that the machine's drift fell on both alike. */
gboolean cp_launches_alternated(const CpLaunches *launches);

/* The sizes at which both sides have the figure, rising. */
guint cp_launches_sizes(const CpLaunches *launches);
const CpSharedSize *cp_launches_size(const CpLaunches *launches, guint index);

/* From BASE to NEW, on average over `count` sizes from `first`. */
CpShift cp_launches_shift(CpLaunches *launches, guint first, guint count);

/* At one size, with the disturbed launches too. */
CpShift cp_launches_shift_of_all(CpLaunches *launches, guint index);
