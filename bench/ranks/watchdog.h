/* Ends a launch in which no process gets any further, and says where it stuck and who is missing.
 * There is one in a process. Only the main thread calls it; bench/ranks/launch.h sets it up. */
#pragma once
#include <stdatomic.h>

#include "bench/output.h"
#include "bench/ranks/session.h"

enum { CP_WATCHDOG_DEFAULT_S = 120 };

/* Names what comes next, as in "allreduce of 1024 bytes". All processes must announce the same
 * number of steps: one that has announced fewer than the others counts as missing. `expected_s` is
 * how long the step should take, if that is known and it does not tick, or else 0. */
void cp_watchdog_step(double expected_s, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same for starting up or shutting down, which get a longer limit. */
void cp_watchdog_slow_step(const char *activity);

extern _Atomic uint64_t cp_watchdog_position;

/* Reports progress within a step, for the cost of one store. Optional, but alike in all. */
static inline void cp_watchdog_tick(void)
{
    uint64_t position = atomic_load_explicit(&cp_watchdog_position, memory_order_relaxed);
    atomic_store_explicit(&cp_watchdog_position, position + 1, memory_order_relaxed);
}

void cp_watchdog_start(void);

/* Lets it ask the other processes, until it is given NULL. Together, except for NULL. */
void cp_watchdog_connect(const CpSession *session);

/* A limit of 0 is none. `output`, which gets the report, may be NULL. */
void cp_watchdog_guard(CpOutput *output, double limit_s, int ranks_per_process);
