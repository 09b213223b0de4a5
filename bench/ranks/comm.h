/* One rank's end of a communicator, on MPI or NCCL. The calls behave as NCCL's do: the sends and
 * receives of a group go on at the same time, and only cp_comm_wait says that they are done. */
#pragma once
#include <mpi.h>

#include "bench/ranks/device.h"

typedef struct CpComm CpComm;

typedef struct {
    int threads;    /* that connect the ranks at the same time; 0 is 1 */
    int cta_policy; /* NCCL's, plus 1; 0 leaves it alone */
} CpCommOptions;

typedef struct {
    bool (*open)(CpComm *comms, int count, const CpCommOptions *options, CpError *error);
    void (*close)(CpComm *comms, int count);
    bool (*allocate)(CpComm *comm, int64_t bytes, char **buffer, CpError *error);
    void (*release)(CpComm *comm, char *buffer);
    bool (*send)(CpComm *comm, const char *buffer, int64_t bytes, int peer, CpError *error);
    bool (*receive)(CpComm *comm, char *buffer, int64_t bytes, int peer, CpError *error);
    bool (*group_start)(CpComm *comm, CpError *error);
    bool (*group_end)(CpComm *comm, CpError *error);
    bool (*wait)(CpComm *comm, CpError *error);
} CpTransport;

struct CpComm {
    const CpTransport *transport;
    CpDevice *device;
    int rank, ranks;
    MPI_Comm mpi;          /* the processes */
    struct ncclComm *nccl; /* NULL on MPI */

    /* On MPI. */
    bool nonblocking;      /* calls only start operations */
    int64_t largest_count; /* that one call may be given */
    int group_depth, request_count, request_capacity;
    MPI_Request *requests;
};

extern const CpTransport cp_transport_mpi, cp_transport_nccl;

/* Makes a rank of each of this process's `count` devices; MPI takes only one. All of `processes`
 * call it, with the same count. `processes` stays the caller's, and must outlive the ranks. */
bool cp_comms_open(CpComm *comms, const CpTransport *transport, CpDevice *devices, int count,
                   MPI_Comm processes, const CpCommOptions *options, CpError *error);
void cp_comms_close(CpComm *comms, int count);

/* Memory on the rank's device, of the kind that its library likes best. It is not yet touched. */
static inline bool cp_comm_allocate(CpComm *comm, int64_t bytes, char **buffer, CpError *error)
{
    return comm->transport->allocate(comm, bytes, buffer, error);
}

/* Accepts NULL. */
static inline void cp_comm_release(CpComm *comm, char *buffer)
{
    comm->transport->release(comm, buffer);
}

static inline bool cp_comm_send(CpComm *comm, const char *buffer, int64_t bytes, int peer,
                                CpError *error)
{
    return comm->transport->send(comm, buffer, bytes, peer, error);
}

static inline bool cp_comm_receive(CpComm *comm, char *buffer, int64_t bytes, int peer,
                                   CpError *error)
{
    return comm->transport->receive(comm, buffer, bytes, peer, error);
}

/* Groups nest. On NCCL, one group holds the calls for all the ranks of the calling thread. */
static inline bool cp_comm_group_start(CpComm *comm, CpError *error)
{
    return comm->transport->group_start(comm, error);
}

static inline bool cp_comm_group_end(CpComm *comm, CpError *error)
{
    return comm->transport->group_end(comm, error);
}

static inline bool cp_comm_wait(CpComm *comm, CpError *error)
{
    return comm->transport->wait(comm, error);
}

/* A copy within the rank's device, which later operations see. */
bool cp_comm_copy(CpComm *comm, char *to, const char *from, int64_t bytes, CpError *error);
