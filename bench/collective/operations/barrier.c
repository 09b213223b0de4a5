#include "config.h"
#include "bench/collective/operation.h"

/* NCCL has no barrier; applications reduce one element instead. */
static bool run(const CpCall *c)
{
    CpComm *comm = c->comm;
    if (comm->nccl)
        return CP_ON_NCCL(c, ncclAllReduce, comm->device->scratch, comm->device->scratch, 1,
                          ncclInt32, ncclSum);
    return cp_mpi_succeeded(comm->nonblocking ? MPI_Ibarrier(comm->mpi, cp_mpi_request(comm))
                                              : MPI_Barrier(comm->mpi),
                            "MPI_Barrier", c->error);
}

const CpOperation cp_barrier = {
    .kind = CP_BARRIER,
    .summary = "Time a barrier.",
    .without_data = true,
    .placement = CP_PLACEMENT_NONE,
    .run = run,
};
