/* TCP bytes between hosts, from the counts at both ends. */
#pragma once
#include "recording/profile/profile.h"

#define CP_TRAFFIC_SCOPE                                                                           \
    "All TCP on these hosts, not only the command's. It leaves out RDMA (InfiniBand, RoCE), "      \
    "NVLink and shared memory."

typedef struct {
    const char *from, *to; /* a host's name, or the address of one that was not recorded */
    double bytes, resent_bytes;
} CpTraffic;

/* Of CpTraffic, the greatest first. The profile owns the texts; the caller unrefs the array. */
GPtrArray *cp_traffic_find(const CpProfile *profile);
