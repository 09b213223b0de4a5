/* Puts the hosts of a recording on one clock, and says how well (docs/recording.md). */
#pragma once
#include "recording/recording.h"

typedef struct CpClocks CpClocks;

CpClocks *cp_clocks_join(CpRecording *recording);
void cp_clocks_free(CpClocks *clocks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpClocks, cp_clocks_free)

/* Add this to a time of `host` to get the time since the recording began. 0 for an unknown host. */
gint64 cp_clocks_offset_ns(const CpClocks *clocks, const char *host);
gint64 cp_clocks_since_start_ns(const CpClocks *clocks, const char *host, gint64 time_ns);

/* The most by which any host may be off from the first: 0 for a single host, and CP_NO_INTEGER
 * if one rests on a wall clock that was not synchronised. */
gint64 cp_clocks_error_ns(const CpClocks *clocks);

/* A sentence that gives the method and the error. `clocks` owns it. */
const char *cp_clocks_describe(const CpClocks *clocks);
