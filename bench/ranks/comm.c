#include "config.h"
#include "bench/ranks/comm.h"

#include <limits.h>

bool cp_comms_open(CpComm *comms, const CpTransport *transport, CpDevice *devices, int count,
                   MPI_Comm processes, const CpCommOptions *options, CpError *error)
{
    int process, process_count;
    PMPI_Comm_rank(processes, &process);
    PMPI_Comm_size(processes, &process_count);
    for (int i = 0; i < count; i++)
        comms[i] = (CpComm){.transport = transport,
                            .device = &devices[i],
                            .rank = process * count + i,
                            .ranks = process_count * count,
                            .mpi = processes,
                            .largest_count = INT_MAX};
    return transport->open(comms, count, options ? options : &(CpCommOptions){0}, error);
}

void cp_comms_close(CpComm *comms, int count)
{
    comms->transport->close(comms, count);
}

bool cp_comm_copy(CpComm *comm, char *to, const char *from, int64_t bytes, CpError *error)
{
    /* MPI knows nothing of the GPU's stream. */
    return comm->device->ops->copy(comm->device, to, from, bytes, error) &&
           (comm->nccl || comm->device->ops->wait(comm->device, error));
}
