/* The life of one MPI call's event. All of this is on the hot path, and accepts a NULL event. */
#pragma once
#include "core/clock.h"
#include "trace/mpi/comms.h"
#include "trace/mpi/wrap.h"

/* An amount of data. */
typedef struct {
    int64_t bytes;
    const char *dtype;
} CpMpiData;

#define CP_MPI_NO_DATA ((CpMpiData){CP_NO_INTEGER, NULL})

/* Only for arguments that count on this rank: MPI ends the program if asked about a bad type. */
static inline CpMpiData cp_mpi_data(int64_t count, CpMpiHandle argument)
{
    CpMpiHandle type = cp_mpi_handle(argument);
    const CpMpiConstant *constant = cp_mpi_constant(type);
    int64_t bytes = constant->bytes;
    if (!constant->name && count > 0 && type && type != cp_mpi.type_null)
        cp_mpi.type_size_x(type, &bytes);
    if (count < 0 || __builtin_mul_overflow(bytes, count, &bytes))
        return CP_MPI_NO_DATA;
    return (CpMpiData){bytes, constant->name};
}

/* The caller fills in the numbers, and then calls cp_mpi_event_start. */
static inline CpTracedEvent *cp_mpi_event_take(const CpMpiComm *comm, CpEventKind kind,
                                               const char *name, CpMpiData data, int peer)
{
    CpTracedEvent *event = cp_pool_take();
    if (!event)
        return NULL;
    event->shape = (CpShape){.comm = comm->traced,
                             .name = name,
                             .dtype = data.dtype,
                             .count = data.bytes,
                             .peer = peer < 0 ? CP_NO_PEER : peer,
                             .kind = kind,
                             .in_bytes = true,
                             .whole = true};
    event->seq = CP_NO_INTEGER;
    event->mpi.blocked_ns = CP_NO_INTEGER;
    event->mpi.receives = event->mpi.requested = false;
    return event;
}

static inline void cp_mpi_event_start(CpTracedEvent *event, CpEventState state)
{
    event->entered_ns = cp_clock_now_ns();
    CP_PUBLISH(event->state, state);
}

/* Making a communicator is a collective of its parent, in which a job can hang like in any other.
 */
CpTracedEvent *cp_mpi_event_enter_creation(CpMpiComm *parent);

/* Notes what a receive got, which may be less than it had room for. `status` may be NULL. */
void cp_mpi_event_read_status(CpTracedEvent *event, const void *status);

/* These return `result`, which is that of the real function. A call that failed is not recorded. */
static inline int cp_mpi_event_finish(CpTracedEvent *event, int result)
{
    if (event) {
        event->mpi.ended_ns = cp_clock_now_ns();
        CP_PUBLISH(event->state, result == CP_MPI_SUCCESS ? CP_EVENT_DONE : CP_EVENT_DISCARDED);
    }
    return result;
}

/* Leaves the event open until a wait or a test completes `request`. */
int cp_mpi_event_post(CpTracedEvent *event, int result, const void *request);
