/* When to read a source next. One that is dear, as on a machine with hundreds of cores, is read
 * less often, so that none takes more than a small share of a core. */
#pragma once
#include "core/clock.h"
#include "profile/counters.h"

enum { CP_PACE_SHARE_DIVISOR = 1000, CP_PACE_LONGEST_INTERVALS = 20 };

typedef struct {
    int64_t read_ns, due_ns, cpu_before_ns;
} CpPace;

static inline void cp_pace_begin(CpPace *pace, CpCounters *counters)
{
    int64_t now_ns = cp_clock_now_ns();
    cp_counters_begin(counters, pace->read_ns ? pace->read_ns : now_ns, now_ns);
    pace->read_ns = now_ns;
    pace->cpu_before_ns = cp_clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* The share is for the default interval of 100 ms; who asks for a shorter one pays more. */
static inline void cp_pace_end(CpPace *pace, CpCounters *counters, int64_t interval_ns)
{
    cp_counters_end(counters);
    int64_t cost_ns = cp_clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - pace->cpu_before_ns;
    int64_t intervals = cost_ns * CP_PACE_SHARE_DIVISOR / 100000000;
    if (intervals > CP_PACE_LONGEST_INTERVALS)
        intervals = CP_PACE_LONGEST_INTERVALS;
    pace->due_ns = pace->read_ns + intervals * interval_ns;
}
