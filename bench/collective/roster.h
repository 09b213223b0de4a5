/* Every rank's device, for the header of the table and of the JSON file. */
#pragma once
#include "bench/collective/bench.h"

typedef struct {
    int group, pid, gpu;
    char host[HOST_NAME_MAX + 1];
    char bus[12]; /* "0000:1b:00", or "host" */
    char name[64];
} CpRosterEntry;

typedef struct {
    CpRosterEntry *entries; /* by rank; the caller frees it */
    int count;              /* 0 in all but process 0 */
} CpRoster;

/* Together. */
CpRoster cp_roster_gather(const CpBench *bench);
