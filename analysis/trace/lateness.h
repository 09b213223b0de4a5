/* Which ranks the others wait for. In a collective that synchronises, the rank that arrives last
 * spends the least time, so durations tell it, and no two clocks are ever compared. */
#pragma once
#include "analysis/finding.h"
#include "recording/recording.h"

typedef struct {
    gint64 rank;
    const char *host;   /* NULL if the files do not say */
    gint64 calls;       /* the collectives in which it could be compared with others */
    gint64 last_calls;  /* those in which it arrived last, or with the last */
    double late_s;      /* how long the other ranks waited for it, on average over them */
    double waited_s;    /* how long it waited for others */
    double elsewhere_s; /* in operations whose durations do not tell who was late */
    double span_s;      /* from its first operation to its last */
    gboolean suspect;
} CpLateness;

/* Of CpLateness, the most costly first. Empty if no collective could be compared. */
GArray *cp_lateness_measure(CpRecording *recording);

/* A rank that waited for another may pass that delay on; this is the part that is its own. */
static inline double cp_lateness_cost_s(const CpLateness *lateness)
{
    return MAX(lateness->late_s - lateness->waited_s, 0);
}

void cp_lateness_add_findings(const GArray *latenesses, CpFindings *findings);
