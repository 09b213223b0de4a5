#pragma once
#include "bench/ranks/pattern.h"

typedef struct {
    void *elements;
    unsigned long long *wrong; /* NULL writes the pattern; otherwise this counts what differs */
    int64_t count;
    CpPattern pattern;
} CpPatternWork;

typedef struct {
    float *sink;
    int64_t units;
} CpBusyWork;

CP_DECLARE_KERNEL(cp_ranks_pattern_kernel);
CP_DECLARE_KERNEL(cp_ranks_busy_kernel);
