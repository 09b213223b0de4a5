/* What code that calls MPI's collectives itself needs of the MPI transport. */
#pragma once
#include "bench/ranks/comm.h"

/* Always false. */
bool cp_mpi_failed(int code, const char *function, CpError *error);

static inline bool cp_mpi_succeeded(int code, const char *function, CpError *error)
{
    return code == MPI_SUCCESS || cp_mpi_failed(code, function, error);
}

/* A place for one more request, which cp_comm_wait completes. */
MPI_Request *cp_mpi_request(CpComm *comm);

/* One item of this type is `count` elements, however many that is. The caller frees it. */
MPI_Datatype cp_mpi_block_type(const CpComm *comm, int64_t count, MPI_Datatype element);
