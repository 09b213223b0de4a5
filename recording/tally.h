/* A trace's figures by operation and size. A collective counts once, with the mean of its ranks'
 * times; communicators of one size are pooled. */
#pragma once
#include "recording/recording.h"

typedef struct {
    /* What the calls have in common. */
    const char *tool, *backend, *name, *dtype, *op, *algorithm, *protocol, *timing;
    gint64 ranks, nodes;
    gint64 size_bytes; /* where ranks differ, the largest */
    CpTraceKind kind;
    gboolean counted; /* `ranks` is only the number of traces */

    gint64 calls;
    /* NAN where the completions were not reported. */
    double total_us, median_us, mean_us, p99_us;
    double max_us;        /* on any rank */
    double unhindered_us; /* the median on the rank that entered last; NAN if that has no meaning */
} CpTally;

#define CP_TALLY_COUNTED_NOTE                                                                      \
    "the trace does not give the number of ranks, so it was taken from the number of traces"

/* Of CpTally, by back end, name, ranks and size. */
GArray *cp_tallies_collect(CpRecording *recording);

/* The borrowed tallies, the one that took the most time first. The caller unrefs the array. */
GPtrArray *cp_tallies_by_time(const GArray *tallies);

/* For a call that takes `time_us`. NAN if the size or the number of ranks is unknown. */
double cp_tally_algbw_gb_s(const CpTally *tally, double time_us);
double cp_tally_busbw_gb_s(const CpTally *tally, double time_us);

/* "RING/LL" or "non-blocking", interned; or NULL. */
const char *cp_tally_method(const CpTally *tally);

/* Whether they are of one operation at one scale. Such tallies follow each other in the list. */
gboolean cp_tallies_share_sweep(const CpTally *a, const CpTally *b);
