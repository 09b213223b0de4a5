/* An operation's stop only means that it was enqueued. Its true times come from its children, on
 * the communicator's proxy thread: kernel channels from version 3, proxy operations before that.
 * The callbacks only note what they see; trace/nccl/judge.c decides when an operation is over.
 *
 * An event's `extra` holds: for an operation, the host's clock less the GPU's; for a proxy
 * operation, its parent's handle; for a step, the bytes transferred. */
#include "config.h"
#include "trace/nccl/events.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/dtype.h"
#include "core/random.h"
#include "core/launch/place.h"

/* Under PXN a proxy is given another process's handles, and any handle may outlive its event. So
 * a handle is: role (2 bits), index (22), generation (20), and a tag for this process (20). */
typedef enum { ROLE_OPERATION, ROLE_CHANNEL, ROLE_TRANSFER, ROLE_DETAIL } Role;
enum { ROLE_MASK = 3, INDEX_SHIFT = 2, GENERATION_SHIFT = 24, TAG_SHIFT = 44 };
enum { INDEX_MASK = (1 << 22) - 1, GENERATION_MASK = (1 << 20) - 1 };

/* Not NULL, since NCCL withholds a NULL group's operations; but it names no event. */
#define UNFOLLOWED ((void *)(ROLE_MASK + 1))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum { UNTRIED, TRACING, DISABLED } status;
static int open_comms, version;
static uint64_t tag;
static pid_t pid;
static bool follows_steps, records_proxies;
static CpTracedComm *foreign_comm;

static void *encode(const CpTracedEvent *event, Role role)
{
    return (void *)(tag << TAG_SHIFT |
                    (uint64_t)(CP_PEEK(event->generation) & GENERATION_MASK) << GENERATION_SHIFT |
                    (uint64_t)(event - cp_pool.events) << INDEX_SHIFT | role);
}

static Role role_of(void *handle)
{
    return (Role)((uintptr_t)handle & ROLE_MASK);
}

static void *in_role(void *handle, Role role)
{
    return (void *)(((uintptr_t)handle & ~(uintptr_t)ROLE_MASK) | role);
}

static inline CpTracedEvent *decode(void *handle)
{
    uint64_t bits = (uintptr_t)handle, index = bits >> INDEX_SHIFT & INDEX_MASK;
    if (bits >> TAG_SHIFT != tag || index >= cp_pool.capacity)
        return NULL;
    CpTracedEvent *event = &cp_pool.events[index];
    return ((CP_PEEK(event->generation) ^ bits >> GENERATION_SHIFT) & GENERATION_MASK) ? NULL
                                                                                       : event;
}

static bool start_tracing(int interface)
{
    static char library[32];
    const char *mode = getenv("NCCL_TELEMETRY_MODE");
    snprintf(library, sizeof library, "profiler interface v%d", interface);
    if ((mode && strcmp(mode, "0") == 0) ||
        !cp_tracer_start(&(CpTracer){"nccl", library, cp_place_rank(), cp_nccl_judge}))
        return false;

    const CpTraceSettings *settings = &cp_trace_settings;
    version = interface;
    pid = getpid();
    tag = cp_random_mix((uint64_t)cp_clock_now_ns() ^ (uint64_t)pid << 40) >> TAG_SHIFT | 1;
    follows_steps = settings->track_steps || settings->aggregate_steps;
    records_proxies = follows_steps || settings->track_proxies;
    if (records_proxies && settings->track_foreign_proxies && (foreign_comm = cp_pool_take_comm()))
        cp_nccl_identify(foreign_comm, 0, "traffic relayed for other processes", 0, 0, 0);
    return true;
}

static int event_mask(void)
{
    return CP_NCCL_GROUP | CP_NCCL_COLL | CP_NCCL_P2P | (version >= 3 ? CP_NCCL_KERNEL_CH : 0) |
           (version < 3 || records_proxies ? CP_NCCL_PROXY_OP : 0) |
           (follows_steps ? CP_NCCL_PROXY_STEP : 0) | (version >= 6 ? CP_NCCL_CE_COLL : 0);
}

CpTracedComm *cp_nccl_open(int interface, int *mask)
{
    CpTracedComm *comm = NULL;
    pthread_mutex_lock(&lock);
    if (status == UNTRIED)
        status = start_tracing(interface) ? TRACING : DISABLED;
    if (status == TRACING && (comm = cp_pool_take_comm())) {
        comm->interface = version;
        open_comms++;
    }
    __atomic_store_n(mask, status == TRACING ? event_mask() : 0, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lock);
    return comm;
}

void cp_nccl_identify(CpTracedComm *comm, uint64_t id, const char *name, int rank, int ranks,
                      int nodes)
{
    comm->id = id;
    comm->rank = rank;
    comm->ranks = ranks;
    comm->nodes = nodes;
    size_t length = name ? strnlen(name, sizeof comm->name - 1) : 0;
    memcpy(comm->name, name ? name : "", length);
    comm->name[length] = '\0';
    CP_PUBLISH(comm->state, CP_COMM_LIVE);
}

int cp_nccl_close(void *context)
{
    CpTracedComm *comm = context;
    if (!comm)
        return 0;
    CP_PUBLISH(comm->state, CP_PEEK(comm->state) == CP_COMM_LIVE ? CP_COMM_CLOSED : CP_COMM_FREE);
    pthread_mutex_lock(&lock);
    bool last = --open_comms == 0;
    pthread_mutex_unlock(&lock);
    /* What follows may be _exit, or the unloading of NCCL with the texts that events point to. */
    if (last)
        cp_tracer_flush();
    return 0;
}

static inline void fill(CpTracedEvent *event, const CpShape *shape, int64_t seq, int64_t position)
{
    event->shape = *shape;
    event->seq = seq;
    event->position = position;
    CP_POKE(event->nccl.first_ns, CP_NO_INTEGER);
    CP_POKE(event->nccl.last_ns, CP_NO_INTEGER);
    CP_POKE(event->nccl.extra, CP_NO_INTEGER);
    CP_POKE(event->nccl.started, 0);
    CP_POKE(event->nccl.stopped, 0);
    CP_POKE(event->nccl.transferring, false);
}

static inline CpTracedEvent *take(void)
{
    CpTracedEvent *event = cp_pool_take();
    if (event)
        event->entered_ns = cp_clock_now_ns();
    return event;
}

static inline void *publish(CpTracedEvent *event, CpEventState state, Role role)
{
    void *handle = encode(event, role);
    CP_PUBLISH(event->state, state);
    return handle;
}

static void *start_detail(const CpShape *shape, int64_t seq, int64_t position, int64_t extra)
{
    CpTracedEvent *event = take();
    if (!event)
        return NULL;
    fill(event, shape, seq, position);
    CP_POKE(event->nccl.extra, extra);
    return publish(event, CP_EVENT_RUNNING, ROLE_DETAIL);
}

void *cp_nccl_start_group(CpTracedComm *comm)
{
    if (!cp_trace_settings.track_groups || !comm)
        return UNFOLLOWED;
    const CpShape shape = {.comm = comm,
                           .name = "group",
                           .count = CP_NO_INTEGER,
                           .kind = CP_EVENT_GROUP,
                           .peer = CP_NO_PEER};
    void *handle = start_detail(&shape, CP_NO_INTEGER, 0, CP_NO_INTEGER);
    return handle ? handle : UNFOLLOWED;
}

void *cp_nccl_announce(const CpShape *shape)
{
    CpTracedEvent *event = shape->comm ? take() : NULL;
    if (!event)
        return UNFOLLOWED;
    event->shape = *shape;
    event->seq = CP_NO_INTEGER;
    CP_POKE(event->nccl.announcer, shape->comm);
    return publish(event, CP_EVENT_ANNOUNCED, ROLE_OPERATION);
}

/* The event of the call, unless the writer has given up waiting for the launch. */
static inline CpTracedEvent *take_over(void *announced)
{
    CpTracedEvent *event = decode(announced);
    CpEventState expected = CP_EVENT_ANNOUNCED;
    if (event && atomic_compare_exchange_strong(&event->state, &expected, CP_EVENT_CLAIMED))
        return event;
    return announced == UNFOLLOWED ? NULL : take();
}

void *cp_nccl_start_operation(const CpShape *shape, int64_t seq, void *announced, bool reported)
{
    CpTracedComm *comm = shape->comm;
    if (!comm) {
        cp_pool_count_dropped(1);
        return NULL;
    }
    bool collective = shape->kind == CP_EVENT_COLLECTIVE;
    _Atomic int64_t *counter = collective ? &comm->entered : &comm->messages;
    int64_t position = CP_PEEK(*counter);
    CpTracedEvent *event = take_over(announced);
    void *handle = NULL;
    if (event) {
        fill(event, shape, collective ? seq : position, position);
        handle = publish(event, reported ? CP_EVENT_QUEUED : CP_EVENT_DONE, ROLE_OPERATION);
    }
    CP_PUBLISH(*counter, position + 1);
    return reported ? handle : NULL;
}

static inline void start_child(CpTracedEvent *operation, int64_t time_ns)
{
    uint32_t started = CP_PEEK(operation->nccl.started);
    if (started == 0 || time_ns < CP_PEEK(operation->nccl.first_ns))
        CP_POKE(operation->nccl.first_ns, time_ns);
    CP_PUBLISH(operation->nccl.started, started + 1);
}

static inline void stop_child(CpTracedEvent *operation)
{
    if (version < 4)
        CP_POKE(operation->nccl.last_ns, cp_clock_now_ns());
    CP_PUBLISH(operation->nccl.stopped, CP_PEEK(operation->nccl.stopped) + 1);
}

void *cp_nccl_start_channel(void *parent, int64_t gpu_ns)
{
    CpTracedEvent *operation = decode(parent);
    if (!operation)
        return NULL;
    if (gpu_ns == CP_NO_INTEGER)
        gpu_ns = CP_PEEK(operation->nccl.started) ? INT64_MAX : cp_clock_now_ns();
    start_child(operation, gpu_ns);
    return in_role(parent, ROLE_CHANNEL);
}

static bool wants_steps(const CpShape *operation)
{
    const CpTraceSettings *settings = &cp_trace_settings;
    if (operation->kind != CP_EVENT_COLLECTIVE)
        return true;
    if (settings->skip_nvls_steps && operation->method &&
        strncmp(operation->method, "NVLS", 4) == 0)
        return false;
    if (!settings->skip_small_steps || operation->count > settings->small_bytes)
        return true;
    CpDtype dtype = operation->dtype ? cp_dtype_find(operation->dtype) : CP_DTYPE_UNKNOWN;
    return dtype != CP_DTYPE_UNKNOWN &&
           operation->count * cp_dtype_bytes(dtype) > settings->small_bytes;
}

void *cp_nccl_start_proxy(void *parent, const CpNcclProxyOp *proxy)
{
    CpTracedEvent *operation = proxy->pid == pid ? decode(parent) : NULL;
    CpTracedComm *comm = operation ? operation->shape.comm : NULL;
    if (proxy->pid != pid)
        comm = foreign_comm;
    void *transfer = NULL;
    if (operation && version < 3) {
        start_child(operation, CP_PEEK(operation->nccl.started) ? INT64_MAX : cp_clock_now_ns());
        transfer = in_role(parent, ROLE_TRANSFER);
    }
    if (!records_proxies || !comm)
        return transfer;

    const CpShape shape = {
        .comm = comm,
        .name = proxy->is_send ? "send" : "recv",
        .method = operation ? operation->shape.name : NULL,
        .count = CP_NO_INTEGER,
        .peer = proxy->peer,
        .kind = CP_EVENT_PROXY,
        .channels = proxy->channel,
        .in_bytes = true,
    };
    bool steps = follows_steps && (proxy->is_send || cp_trace_settings.track_receive_steps) &&
                 (!operation || wants_steps(&operation->shape));
    void *handle =
        start_detail(&shape, operation ? operation->seq : CP_NO_INTEGER, steps, (intptr_t)transfer);
    return handle ? handle : transfer;
}

void *cp_nccl_start_step(void *parent, int step)
{
    const CpTracedEvent *proxy = role_of(parent) == ROLE_DETAIL ? decode(parent) : NULL;
    if (!proxy || !proxy->position)
        return NULL;
    CpShape shape = proxy->shape;
    shape.kind = CP_EVENT_STEP;
    return start_detail(&shape, proxy->seq, step, CP_NO_INTEGER);
}

static void stop_detail(CpTracedEvent *event)
{
    if (event->shape.kind == CP_EVENT_PROXY)
        cp_nccl_stop((void *)CP_PEEK(event->nccl.extra));
    if (CP_PEEK(event->nccl.last_ns) == CP_NO_INTEGER)
        CP_POKE(event->nccl.last_ns, cp_clock_now_ns());
    CP_PUBLISH(event->nccl.stopped, 1);
}

int cp_nccl_stop(void *handle)
{
    CpTracedEvent *event = role_of(handle) == ROLE_OPERATION ? NULL : decode(handle);
    if (event && role_of(handle) == ROLE_DETAIL)
        stop_detail(event);
    else if (event)
        stop_child(event);
    return 0;
}

/* A step runs from the start of its transfer to the end. A send first waits for the receiver, and
 * keeps the nanoseconds of that in `started`. */
static void record_step_state(CpTracedEvent *step, int state, const CpNcclState *arguments)
{
    if (state == CP_NCCL_STEP_SEND_PEER_WAIT && !CP_PEEK(step->nccl.transferring)) {
        CP_POKE(step->nccl.transferring, true);
        CP_POKE(step->nccl.first_ns, cp_clock_now_ns());
    } else if (state == CP_NCCL_STEP_SEND_WAIT || state == CP_NCCL_STEP_RECV_WAIT) {
        int64_t now_ns = cp_clock_now_ns(), waiting_ns = CP_PEEK(step->nccl.first_ns);
        if (waiting_ns != CP_NO_INTEGER)
            CP_POKE(step->nccl.started,
                    now_ns - waiting_ns < UINT32_MAX ? now_ns - waiting_ns : UINT32_MAX);
        CP_POKE(step->nccl.first_ns, now_ns);
    } else if (state == CP_NCCL_STEP_RECV_FLUSH_WAIT) {
        CP_POKE(step->nccl.last_ns, cp_clock_now_ns());
    }
    if (version >= 4 && arguments &&
        (state == CP_NCCL_STEP_SEND_WAIT || state == CP_NCCL_STEP_RECV_FLUSH_WAIT))
        CP_POKE(step->nccl.extra, (int64_t)arguments->transferred_bytes);
}

int cp_nccl_record_state(void *handle, int state, CpNcclState *arguments)
{
    CpTracedEvent *event = decode(handle);
    if (!event)
        return 0;
    if (role_of(handle) == ROLE_CHANNEL && state == CP_NCCL_KERNEL_CH_STOP && arguments) {
        int64_t gpu_ns = (int64_t)arguments->gpu_ns, last_ns = CP_PEEK(event->nccl.last_ns);
        if (last_ns == CP_NO_INTEGER)
            CP_POKE(event->nccl.extra, cp_clock_now_ns() - gpu_ns);
        if (gpu_ns > last_ns)
            CP_POKE(event->nccl.last_ns, gpu_ns);
    } else if (role_of(handle) == ROLE_TRANSFER) {
        CP_POKE(event->nccl.transferring, true);
    } else if (role_of(handle) == ROLE_DETAIL && event->shape.kind == CP_EVENT_STEP) {
        record_step_state(event, state, arguments);
    } else if (role_of(handle) == ROLE_DETAIL && event->shape.kind == CP_EVENT_PROXY) {
        CP_POKE(event->nccl.transferring, true);
        CpTracedEvent *operation = decode((void *)CP_PEEK(event->nccl.extra));
        if (operation)
            CP_POKE(operation->nccl.transferring, true);
    }
    return 0;
}
