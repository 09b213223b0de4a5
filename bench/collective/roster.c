#include "config.h"
#include "bench/collective/roster.h"

#include <stdlib.h>
#include <string.h>

CpRoster cp_roster_gather(const CpBench *bench)
{
    const CpSession *session = &bench->launch->session;
    const CpProcess *self = &session->all[session->process];
    CpRosterEntry *own = cp_session_allocate((size_t)bench->local_ranks, sizeof *own);
    for (int i = 0; i < bench->local_ranks; i++) {
        const CpDevice *device = &bench->launch->backend->devices[i];
        own[i] = (CpRosterEntry){bench->groups->own_colour, self->pid, device->gpu, .bus = "host",
                                 .name = "host memory"};
        memcpy(own[i].host, self->host, sizeof own[i].host);
        if (device->gpu < 0)
            continue;
        snprintf(own[i].bus, sizeof own[i].bus, "%.10s", device->bus_id);
        snprintf(own[i].name, sizeof own[i].name, "%.63s", device->name);
    }
    CpRoster roster = {.count =
                           session->process == 0 ? session->processes * bench->local_ranks : 0};
    roster.entries = cp_session_allocate((size_t)roster.count, sizeof *own);
    int bytes = bench->local_ranks * (int)sizeof *own;
    PMPI_Gather(own, bytes, MPI_BYTE, roster.entries, bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    free(own);
    return roster;
}
