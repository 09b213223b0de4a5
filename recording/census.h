/* What a recording's traces hold, and what they lack. */
#pragma once
#include "recording/recording.h"

typedef struct {
    gint64 events, unfinished, stuck; /* operations */
    gint64 dropped, skipped;          /* records */
    gint64 cut_short, rotated;        /* traces */
    gint64 untraced_ranks, widest;    /* the most in one communicator */
    gboolean counted;                 /* some number of ranks is only the number of traces */
} CpTraceCensus;

CpTraceCensus cp_census_take(const CpRecording *recording);

/* Whether an unfinished operation has run for far longer than its communicator's usual ones. */
gboolean cp_census_is_stuck(const CpTraceEvent *open);

/* "gpu[01-04]", or NULL if the traces name no host. The caller frees it. */
char *cp_census_list_hosts(const CpRecording *recording);
