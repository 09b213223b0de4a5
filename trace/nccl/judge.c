/* Decides when one of NCCL's operations is over. NCCL does not always say how many children an
 * operation will have, or send as many as it said; yet one that hangs must stay open for ever. */
#include "config.h"
#include "trace/nccl/events.h"

/* What a delay shrinks to when the alternative is dropping new events. */
#define CROWDED_DELAY_NS INT64_C(20000000)

/* How fast the GPU's clock may fall behind the host's: one part in this many. */
enum { DRIFT_DIVISOR = 10000 };

static bool has_waited(const CpWatch *watch, const CpPass *pass, int64_t delay_ns)
{
    if (pass->crowded && delay_ns > CROWDED_DELAY_NS)
        delay_ns = CROWDED_DELAY_NS;
    return pass->now_ns - watch->since_ns >= delay_ns;
}

static CpVerdict finish(const CpTracedEvent *event, const char *timing, int64_t start_ns,
                        int64_t duration_ns, CpOutcome *outcome)
{
    *outcome = (CpOutcome){event->shape, timing, start_ns, duration_ns, CP_NO_INTEGER};
    return CP_VERDICT_FINISHED;
}

static CpVerdict finish_untimed(const CpTracedEvent *event, CpOutcome *outcome)
{
    return finish(event, "enqueue", event->entered_ns, CP_NO_INTEGER, outcome);
}

/* The proxy sees each of the GPU's times a little late, so the least difference is the best. */
static int64_t gpu_offset_ns(CpTracedComm *comm, int64_t sample_ns, int64_t gpu_ns)
{
    int64_t seen_ns = gpu_ns + sample_ns, elapsed_ns = seen_ns - comm->writer.gpu_offset_seen_ns;
    int64_t offset_ns =
        comm->writer.gpu_offset_ns + (elapsed_ns > 0 ? elapsed_ns : 0) / DRIFT_DIVISOR;
    if (comm->writer.gpu_offset_seen_ns == 0 || sample_ns < offset_ns)
        offset_ns = sample_ns;
    comm->writer.gpu_offset_seen_ns = seen_ns;
    comm->writer.gpu_offset_ns = offset_ns;
    return offset_ns;
}

static CpVerdict finish_operation(const CpTracedEvent *event, CpOutcome *outcome)
{
    CpTracedComm *comm = event->shape.comm;
    int64_t first_ns = CP_PEEK(event->nccl.first_ns), last_ns = CP_PEEK(event->nccl.last_ns);
    /* A proxy that lags far behind the GPU reports a later operation's start. */
    if (first_ns == CP_NO_INTEGER || last_ns < first_ns)
        return finish_untimed(event, outcome);
    if (comm->interface < 4)
        return finish(event, comm->interface == 3 ? "kernel" : "proxy", first_ns,
                      last_ns - first_ns, outcome);
    int64_t offset_ns = gpu_offset_ns(comm, CP_PEEK(event->nccl.extra), last_ns);
    return finish(event, "gpu", first_ns + offset_ns, last_ns - first_ns, outcome);
}

static CpVerdict judge_operation(CpWatch *watch, const CpPass *pass, CpOutcome *outcome)
{
    const CpTracedEvent *event = watch->event;
    CpTracedComm *comm = event->shape.comm;
    uint32_t stopped = CP_ACQUIRE(event->nccl.stopped), started = CP_ACQUIRE(event->nccl.started);
    if (started && watch->serial > comm->writer.newest_started)
        comm->writer.newest_started = watch->serial;
    if (comm->interface >= 3 && stopped && stopped == started && stopped == event->shape.channels)
        return finish_operation(event, outcome);

    if (watch->activity != started + stopped)
        watch->since_ns = pass->now_ns;
    watch->activity = started + stopped;
    /* Other transports than the network start proxy operations that they never stop. */
    bool transfers = comm->interface >= 3 || CP_PEEK(event->nccl.transferring);
    if (started > stopped && transfers) {
        comm->writer.running_seen_ns = pass->now_ns;
        watch->running |= comm->writer.closing;
        return comm->writer.closing ? CP_VERDICT_ABANDONED : CP_VERDICT_RUNNING;
    }

    /* It has no child running. More may come while an earlier operation holds up a channel. */
    bool ending = comm->writer.closing || pass->last;
    bool held_up = comm->writer.running_seen_ns == pass->now_ns;
    bool awaited = comm->interface >= 3 && !started;
    if (held_up || (awaited && comm->writer.newest_started < watch->serial))
        return comm->writer.closing ? CP_VERDICT_ABANDONED : CP_VERDICT_QUEUED;
    const CpTraceSettings *settings = &cp_trace_settings;
    if (!ending &&
        !has_waited(watch, pass, awaited ? settings->timeout_ns : settings->completion_delay_ns))
        return CP_VERDICT_PENDING;
    return stopped ? finish_operation(event, outcome) : finish_untimed(event, outcome);
}

/* NCCL reports no launch for symmetric-memory kernels. */
static CpVerdict judge_announced(CpWatch *watch, const CpPass *pass, CpOutcome *outcome)
{
    CpTracedEvent *event = watch->event;
    /* The launch may be rewriting the shape at this moment. */
    CpTracedComm *comm = CP_PEEK(event->nccl.announcer);
    CpEventState expected = CP_EVENT_ANNOUNCED;
    if ((pass->last || comm->writer.closing ||
         has_waited(watch, pass, cp_trace_settings.timeout_ns)) &&
        atomic_compare_exchange_strong(&event->state, &expected, CP_EVENT_DONE))
        return finish_untimed(event, outcome);
    return CP_VERDICT_PENDING;
}

static CpVerdict judge_detail(CpWatch *watch, const CpPass *pass, CpOutcome *outcome)
{
    const CpTracedEvent *event = watch->event;
    CpTracedComm *comm = event->shape.comm;
    if (!CP_ACQUIRE(event->nccl.stopped)) {
        bool transfers = CP_PEEK(event->nccl.transferring);
        if (comm->writer.closing ||
            (!transfers && pass->now_ns - watch->since_ns >= cp_trace_settings.timeout_ns))
            return transfers ? CP_VERDICT_LOST : CP_VERDICT_DISCARDED;
        return CP_VERDICT_PENDING;
    }
    /* Before version 4, a group starts before its communicator has said who it is. */
    if (CP_ACQUIRE(comm->state) < CP_COMM_LIVE)
        return CP_VERDICT_DISCARDED;

    int64_t start_ns = CP_PEEK(event->nccl.first_ns), blocked_ns = CP_NO_INTEGER;
    if (start_ns == CP_NO_INTEGER)
        start_ns = event->entered_ns;
    if (event->shape.kind == CP_EVENT_STEP && CP_PEEK(event->nccl.transferring)) {
        if (cp_trace_settings.track_fifo_wait)
            blocked_ns = CP_PEEK(event->nccl.started);
        else
            start_ns -= CP_PEEK(event->nccl.started);
    }
    finish(event, NULL, start_ns, CP_PEEK(event->nccl.last_ns) - start_ns, outcome);
    outcome->blocked_ns = blocked_ns;
    if (event->shape.kind == CP_EVENT_STEP)
        outcome->shape.count = CP_PEEK(event->nccl.extra);
    return CP_VERDICT_FINISHED;
}

CpVerdict cp_nccl_judge(CpWatch *watch, const CpPass *pass, CpOutcome *outcome)
{
    switch (CP_ACQUIRE(watch->event->state)) {
    case CP_EVENT_QUEUED:
        return judge_operation(watch, pass, outcome);
    case CP_EVENT_RUNNING:
        return judge_detail(watch, pass, outcome);
    case CP_EVENT_ANNOUNCED:
        return judge_announced(watch, pass, outcome);
    case CP_EVENT_DONE:
        return finish_untimed(watch->event, outcome);
    default:
        return CP_VERDICT_PENDING;
    }
}
