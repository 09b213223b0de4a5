/* One benchmark while it runs. Functions that take it and give no error end the launch on one. */
#pragma once
#include "bench/collective/crew.h"
#include "bench/collective/groups.h"
#include "bench/collective/options.h"

typedef struct {
    char *start;
    int64_t bytes;
    void *registration;
} CpBuffer;

typedef struct {
    CpBuffer send, receive;
} CpBuffers;

typedef struct {
    const CpOptions *options;
    const CpOperation *operation;
    CpLaunch *launch;
    const CpGroups *groups;
    bool on_nccl;
    bool last;          /* of the launch */
    int gpu_generation; /* the oldest of any rank */
    CpTraffic traffic;

    int ranks;       /* of this process's group */
    int local_ranks; /* of this process; the next two have an entry for each */
    CpComm *comms;
    CpBuffers *buffers;
    CpCrew *crew;

    int64_t largest_bytes; /* of the sizes that fit in memory, or -1 */
    CpSampling sampling;
    double elapsed_s; /* when this cycle began, or NAN if there is only one */
} CpBench;

static inline void cp_bench_require(const CpBench *bench, bool ok, const CpError *error)
{
    if (!ok)
        cp_launch_abort(bench->launch, error);
}
