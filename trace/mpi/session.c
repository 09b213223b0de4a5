/* Starts and ends the trace with MPI, and tells the writer what has become of each event. */
#include "config.h"
#include "trace/mpi/events.h"

#include <string.h>

#include "trace/tracer.h"

_Thread_local bool cp_mpi_inside;

static CpVerdict judge(CpWatch *watch, const CpPass *pass, CpOutcome *outcome)
{
    const CpTracedEvent *event = watch->event;
    (void)pass;
    switch (CP_ACQUIRE(event->state)) {
    case CP_EVENT_QUEUED:
        return CP_VERDICT_QUEUED;
    case CP_EVENT_RUNNING:
        return CP_VERDICT_RUNNING;
    case CP_EVENT_DISCARDED:
        return CP_VERDICT_DISCARDED;
    case CP_EVENT_DONE:
        break;
    default:
        return CP_VERDICT_PENDING;
    }
    *outcome =
        (CpOutcome){event->shape, "enqueue", event->entered_ns, CP_NO_INTEGER, CP_NO_INTEGER};
    if (event->mpi.ended_ns != CP_NO_INTEGER) {
        outcome->timing = event->mpi.requested ? "request" : "call";
        outcome->duration_ns = event->mpi.ended_ns - event->entered_ns;
        outcome->blocked_ns = event->mpi.blocked_ns;
    }
    if (event->mpi.receives) {
        outcome->shape.count =
            event->mpi.received_bytes >= 0 ? event->mpi.received_bytes : CP_NO_INTEGER;
        outcome->shape.peer = event->mpi.source;
    }
    return CP_VERDICT_FINISHED;
}

static int start(int result)
{
    static char version[CP_MPI_MAX_VERSION_BYTES];
    int length, rank;
    if (result != CP_MPI_SUCCESS || *version)
        return result;
    if (!cp_mpi_identify()) {
        cp_trace_warn("cannot trace this MPI: it is of neither Open MPI's family nor MPICH's");
        return result;
    }
    cp_mpi.get_library_version(version, &length);
    version[strcspn(version, ",\n")] = version[80] = '\0';
    cp_mpi.comm_rank(cp_mpi.world, &rank);
    if (cp_tracer_start(&(CpTracer){"mpi", version, rank, judge}))
        cp_mpi_comms_start();
    return result;
}

CP_MPI_WRAP(Init, (int *argc, char ***argv), (argc, argv))
{
    return start(next(argc, argv));
}

CP_MPI_WRAP(Init_thread, (int *argc, char ***argv, int wanted, int *given),
            (argc, argv, wanted, given))
{
    return start(next(argc, argv, wanted, given));
}

/* The heartbeats go on while MPI waits here for the other ranks. The macro needs a parameter, and
 * a spare register does no harm. */
CP_MPI_WRAP(Finalize, (uintptr_t spare), (spare))
{
    int result = next(spare);
    cp_tracer_stop();
    return result;
}

CP_MPI_WRAP(Abort, (CpMpiHandle comm, int status), (comm, status))
{
    cp_tracer_flush();
    return next(comm, status);
}
