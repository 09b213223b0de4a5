#pragma once
#include <stdint.h>
#include <time.h>

static inline int64_t cp_clock_read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The clock of every duration and of every recording. */
static inline int64_t cp_clock_now_ns(void)
{
    return cp_clock_read_ns(CLOCK_MONOTONIC);
}
