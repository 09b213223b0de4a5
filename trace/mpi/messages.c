/* Sends and receives. */
#include "config.h"
#include "trace/mpi/events.h"

/* A posted one is only queued: a program may leave a receive waiting for as long as it likes. */
static inline CpTracedEvent *enter(CpMpiHandle handle, const char *name, int count,
                                   CpMpiHandle type, int peer, CpEventState state)
{
    const CpMpiComm *comm = cp_mpi_comm_find(handle);
    if (!comm || peer == cp_mpi.proc_null)
        return NULL;
    CpTracedEvent *event =
        cp_mpi_event_take(comm, CP_EVENT_P2P, name, cp_mpi_data(count, type), peer);
    if (event)
        cp_mpi_event_start(event, state);
    return event;
}

#define MESSAGE void *buffer, int count, CpMpiHandle type, int peer, int tag
#define MESSAGE_OF buffer, count, type, peer, tag

#define WRAP_SEND(blocking, immediate)                                                             \
    CP_MPI_WRAP(blocking, (MESSAGE, CpMpiHandle comm), (MESSAGE_OF, comm))                         \
    {                                                                                              \
        CpTracedEvent *event = enter(comm, "send", count, type, peer, CP_EVENT_RUNNING);           \
        return cp_mpi_event_finish(event, next(MESSAGE_OF, comm));                                 \
    }                                                                                              \
    CP_MPI_WRAP(immediate, (MESSAGE, CpMpiHandle comm, void *request),                             \
                (MESSAGE_OF, comm, request))                                                       \
    {                                                                                              \
        CpTracedEvent *event = enter(comm, "send", count, type, peer, CP_EVENT_QUEUED);            \
        return cp_mpi_event_post(event, next(MESSAGE_OF, comm, request), request);                 \
    }

WRAP_SEND(Send, Isend)
WRAP_SEND(Ssend, Issend)
WRAP_SEND(Bsend, Ibsend)
WRAP_SEND(Rsend, Irsend)

CP_MPI_WRAP(Recv, (MESSAGE, CpMpiHandle comm, void *status), (MESSAGE_OF, comm, status))
{
    CpTracedEvent *event = enter(comm, "recv", count, type, peer, CP_EVENT_RUNNING);
    int64_t own_status[CP_MPI_MAX_STATUS_BYTES / sizeof(int64_t)];
    if (event && status == cp_mpi.status_ignore)
        status = own_status;
    int result = next(MESSAGE_OF, comm, status);
    if (event && result == CP_MPI_SUCCESS)
        cp_mpi_event_read_status(event, status);
    return cp_mpi_event_finish(event, result);
}

CP_MPI_WRAP(Irecv, (MESSAGE, CpMpiHandle comm, void *request), (MESSAGE_OF, comm, request))
{
    CpTracedEvent *event = enter(comm, "recv", count, type, peer, CP_EVENT_QUEUED);
    if (event)
        cp_mpi_event_read_status(event, NULL);
    return cp_mpi_event_post(event, next(MESSAGE_OF, comm, request), request);
}

/* These two are recorded with the size and the peer of their send. */
CP_MPI_WRAP(Sendrecv,
            (MESSAGE, void *into, int room, CpMpiHandle into_type, int source, int source_tag,
             CpMpiHandle comm, void *status),
            (MESSAGE_OF, into, room, into_type, source, source_tag, comm, status))
{
    CpTracedEvent *event = enter(comm, "sendrecv", count, type, peer, CP_EVENT_RUNNING);
    return cp_mpi_event_finish(
        event, next(MESSAGE_OF, into, room, into_type, source, source_tag, comm, status));
}

CP_MPI_WRAP(Sendrecv_replace, (MESSAGE, int source, int source_tag, CpMpiHandle comm, void *status),
            (MESSAGE_OF, source, source_tag, comm, status))
{
    CpTracedEvent *event = enter(comm, "sendrecv", count, type, peer, CP_EVENT_RUNNING);
    return cp_mpi_event_finish(event, next(MESSAGE_OF, source, source_tag, comm, status));
}
