/* The program's communicators. Each gets an id on which its ranks agree without a message, so
 * that a job in which only some ranks are traced cannot hang. */
#pragma once
#include "trace/mpi/library.h"
#include "trace/pool.h"

enum { CP_MPI_COMM_BITS = 14, CP_MPI_COMM_PROBES = 16, CP_MPI_COLLECTIVE_KINDS = 22 };

typedef struct {
    _Atomic CpMpiHandle handle; /* 0 for a free slot */
    CpTracedComm *traced;
    uint64_t children;
    int64_t next_seq[CP_MPI_COLLECTIVE_KINDS];
} CpMpiComm;

extern CpMpiComm cp_mpi_comms[] __attribute__((visibility("hidden")));

/* NULL for one that is not traced; before MPI_Init, that is every one. */
static inline CpMpiComm *cp_mpi_comm_find(CpMpiHandle argument)
{
    CpMpiHandle handle = cp_mpi_handle(argument);
    CpMpiComm *first = &cp_mpi_comms[cp_mpi_hash(handle, CP_MPI_COMM_BITS)];
    for (CpMpiComm *comm = first; handle && comm < first + CP_MPI_COMM_PROBES; comm++)
        if (CP_ACQUIRE(comm->handle) == handle)
            return comm;
    return NULL;
}

/* Starts tracing MPI_COMM_WORLD, and what will be made from it. */
void cp_mpi_comms_start(void);
