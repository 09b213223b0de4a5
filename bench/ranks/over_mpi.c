#include "config.h"
#include "bench/ranks/over_mpi.h"

#include <stdlib.h>
#include <string.h>

#include "bench/cuda/presence.h"
#include "bench/ranks/session.h"

enum { TAG = 1 };

bool cp_mpi_failed(int code, const char *function, CpError *error)
{
    char cause[MPI_MAX_ERROR_STRING] = "";
    PMPI_Error_string(code, cause, &(int){0});
    return cp_error_set(error, "%s: %s failed: %s", cp_this_host(), function, cause);
}

MPI_Request *cp_mpi_request(CpComm *comm)
{
    if (comm->request_count == comm->request_capacity) {
        comm->request_capacity = 2 * comm->request_capacity + 128;
        MPI_Request *more = cp_session_allocate((size_t)comm->request_capacity, sizeof *more);
        if (comm->requests)
            memcpy(more, comm->requests, (size_t)comm->request_count * sizeof *more);
        free(comm->requests);
        comm->requests = more;
    }
    return &comm->requests[comm->request_count++];
}

MPI_Datatype cp_mpi_block_type(const CpComm *comm, int64_t count, MPI_Datatype element)
{
    int64_t slice = comm->largest_count, slices = count / slice;
    int element_bytes;
    PMPI_Type_size(element, &element_bytes);
    MPI_Datatype parts[] = {MPI_DATATYPE_NULL, element}, block;
    PMPI_Type_contiguous((int)slice, element, &parts[0]);
    PMPI_Type_create_struct(2, (int[]){(int)slices, (int)(count % slice)},
                            (MPI_Aint[]){0, slices * slice * element_bytes}, parts, &block);
    PMPI_Type_commit(&block);
    PMPI_Type_free(&parts[0]);
    return block;
}

static bool open_ranks(CpComm *comms, int count, const CpCommOptions *options, CpError *error)
{
    (void)options;
    PMPI_Comm_dup(comms->mpi, &comms->mpi);
    PMPI_Comm_set_errhandler(comms->mpi, MPI_ERRORS_RETURN);
    return count == 1 || cp_error_set(error, "MPI has one rank a process");
}

static void close_ranks(CpComm *comms, int count)
{
    (void)count;
    PMPI_Comm_free(&comms->mpi);
    free(comms->requests);
}

static bool allocate(CpComm *comm, int64_t bytes, char **buffer, CpError *error)
{
    return comm->device->ops->allocate(comm->device, bytes, buffer, error);
}

static void release(CpComm *comm, char *buffer)
{
    comm->device->ops->release(comm->device, buffer);
}

static inline bool transfer(CpComm *comm, bool sending, char *buffer, int64_t bytes, int peer,
                            CpError *error)
{
    bool large = bytes > comm->largest_count;
    MPI_Datatype type = large ? cp_mpi_block_type(comm, bytes, MPI_BYTE) : MPI_BYTE;
    int count = large ? 1 : (int)bytes, code;
    if (comm->nonblocking || comm->group_depth > 0)
        code = sending ? MPI_Isend(buffer, count, type, peer, TAG, comm->mpi, cp_mpi_request(comm))
                       : MPI_Irecv(buffer, count, type, peer, TAG, comm->mpi, cp_mpi_request(comm));
    else
        code = sending ? MPI_Send(buffer, count, type, peer, TAG, comm->mpi)
                       : MPI_Recv(buffer, count, type, peer, TAG, comm->mpi, MPI_STATUS_IGNORE);
    if (large)
        PMPI_Type_free(&type);
    return cp_mpi_succeeded(code, sending ? "MPI_Send" : "MPI_Recv", error);
}

static bool send_bytes(CpComm *comm, const char *buffer, int64_t bytes, int peer, CpError *error)
{
    return transfer(comm, true, (char *)buffer, bytes, peer, error);
}

static bool receive_bytes(CpComm *comm, char *buffer, int64_t bytes, int peer, CpError *error)
{
    return transfer(comm, false, buffer, bytes, peer, error);
}

static bool wait_for_requests(CpComm *comm, CpError *error)
{
    /* Through a variable, since GCC takes MPICH's constant for an array that is too small. */
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE;
    int count = comm->request_count;
    comm->request_count = 0;
    return count == 0 ||
           cp_mpi_succeeded(MPI_Waitall(count, comm->requests, ignored), "MPI_Waitall", error);
}

static bool group_start(CpComm *comm, CpError *error)
{
    (void)error;
    comm->group_depth++;
    return true;
}

static bool group_end(CpComm *comm, CpError *error)
{
    return --comm->group_depth > 0 || comm->nonblocking || wait_for_requests(comm, error);
}

const CpTransport cp_transport_mpi = {open_ranks,  close_ranks, allocate,
                                      release,     send_bytes,  receive_bytes,
                                      group_start, group_end,   wait_for_requests};
