/* Follows non-blocking calls to the wait or test that completes them. */
#include "config.h"
#include "trace/mpi/events.h"

#include <string.h>

enum { SLOT_BITS = 15, PROBES = 12 };

/* As many statuses as are kept on the stack, for a program that ignores them. */
enum { OWN_STATUSES = 128 };

/* In a slot that one thread is using. MPI may give the handle to another thread's new request
 * before the wait that freed it has returned to us. */
#define HELD ((CpMpiHandle)1)

typedef struct Slot Slot;
struct Slot {
    _Atomic CpMpiHandle state; /* 0, HELD, or the request */
    CpMpiHandle request;
    CpTracedEvent *event;
    Slot *next; /* this and `index` are for the thread that holds it */
    int index;
};

static Slot slots[(1 << SLOT_BITS) + PROBES];
static _Atomic bool ever_posted;

static inline Slot *hold(CpMpiHandle request, CpMpiHandle state)
{
    Slot *first = &slots[cp_mpi_hash(request, SLOT_BITS)];
    for (Slot *slot = first; slot < first + PROBES; slot++) {
        CpMpiHandle seen = state;
        if (CP_PEEK(slot->state) == state &&
            atomic_compare_exchange_strong(&slot->state, &seen, HELD))
            return slot;
    }
    return NULL;
}

void cp_mpi_event_read_status(CpTracedEvent *event, const void *status)
{
    event->mpi.receives = true;
    event->mpi.received_bytes = CP_NO_INTEGER;
    event->mpi.source = event->shape.peer;
    if (!status)
        return;
    cp_mpi.get_elements_x(status, cp_mpi.byte, &event->mpi.received_bytes);
    memcpy(&event->mpi.source, (const char *)status + cp_mpi.source_offset, sizeof(int));
}

static void lose_sight_of(CpTracedEvent *event)
{
    event->mpi.ended_ns = CP_NO_INTEGER;
    CP_PUBLISH(event->state, CP_EVENT_DONE);
}

int cp_mpi_event_post(CpTracedEvent *event, int result, const void *request)
{
    if (!event)
        return result;
    event->mpi.requested = true;
    CpMpiHandle handle = result == CP_MPI_SUCCESS ? cp_mpi_handle_at(request, 0) : 0;
    if (!handle || (handle & cp_mpi.complete_mask) == cp_mpi.complete)
        return cp_mpi_event_finish(event, result);
    Slot *slot = hold(handle, 0);
    if (!slot) {
        lose_sight_of(event);
        return result;
    }
    slot->request = handle;
    slot->event = event;
    CP_PUBLISH(slot->state, handle);
    if (!CP_PEEK(ever_posted))
        CP_POKE(ever_posted, true);
    return result;
}

/* One call of a wait or a test. */
typedef struct {
    const void *requests;
    void *statuses; /* to pass on: the program's, or `own` */
    Slot *held;
    int64_t blocked_since_ns;
    int64_t own[(size_t)OWN_STATUSES * CP_MPI_MAX_STATUS_BYTES / sizeof(int64_t)];
} Completion;

static inline void begin(Completion *call, bool blocks, int count, const void *requests,
                         void *statuses, int status_count)
{
    call->requests = requests;
    call->statuses = statuses;
    call->held = NULL;
    if (!requests || !CP_PEEK(ever_posted))
        return;
    for (int index = count - 1; index >= 0; index--) {
        CpMpiHandle request = cp_mpi_handle_at(requests, index);
        Slot *slot = request > HELD ? hold(request, request) : NULL;
        if (!slot)
            continue;
        slot->index = index;
        slot->next = call->held;
        call->held = slot;
        if (blocks)
            CP_PUBLISH(slot->event->state, CP_EVENT_RUNNING);
        if (slot->event->mpi.receives && statuses == cp_mpi.status_ignore &&
            status_count <= OWN_STATUSES)
            call->statuses = call->own;
    }
    call->blocked_since_ns = blocks && call->held ? cp_clock_now_ns() : CP_NO_INTEGER;
}

/* Which status belongs to which request. */
typedef struct {
    enum { FOR_ONE, FOR_EACH, FOR_LISTED } kind;
    const int *count, *indices;
} Statuses;

static const void *find_status(const Completion *call, Statuses statuses, int index)
{
    if (call->statuses == cp_mpi.status_ignore)
        return NULL;
    int place = statuses.kind == FOR_EACH ? index : 0;
    if (statuses.kind == FOR_LISTED) {
        while (place < *statuses.count && statuses.indices[place] != index)
            place++;
        if (place >= *statuses.count)
            return NULL;
    }
    return (const char *)call->statuses + (size_t)place * cp_mpi.status_bytes;
}

/* MPI has overwritten each request that it completed. */
static inline int end(const Completion *call, int result, Statuses statuses)
{
    int64_t now_ns = CP_NO_INTEGER;
    for (Slot *slot = call->held, *next; slot; slot = next) {
        CpTracedEvent *event = slot->event;
        next = slot->next;
        if (cp_mpi_handle_at(call->requests, slot->index) == slot->request) {
            if (call->blocked_since_ns != CP_NO_INTEGER && event->shape.kind == CP_EVENT_P2P)
                CP_PUBLISH(event->state, CP_EVENT_QUEUED);
            CP_PUBLISH(slot->state, slot->request);
            continue;
        }
        if (now_ns == CP_NO_INTEGER)
            now_ns = cp_clock_now_ns();
        event->mpi.ended_ns = now_ns;
        if (call->blocked_since_ns != CP_NO_INTEGER)
            event->mpi.blocked_ns = now_ns - call->blocked_since_ns;
        if (event->mpi.receives && result == CP_MPI_SUCCESS)
            cp_mpi_event_read_status(event, find_status(call, statuses, slot->index));
        CP_PUBLISH(event->state, result == CP_MPI_SUCCESS ? CP_EVENT_DONE : CP_EVENT_DISCARDED);
        CP_PUBLISH(slot->state, 0);
    }
    return result;
}

#define WRAP_COMPLETION(name, blocks, parameters, arguments, count, ...)                           \
    CP_MPI_WRAP(name, (CP_MPI_LIST parameters, void *statuses), (CP_MPI_LIST arguments, statuses)) \
    {                                                                                              \
        const Statuses layout = {__VA_ARGS__};                                                     \
        Completion call;                                                                           \
        begin(&call, blocks, count, requests, statuses, layout.kind == FOR_ONE ? 1 : (count));     \
        return end(&call, next(CP_MPI_LIST arguments, call.statuses), layout);                     \
    }

/* clang-format off */
WRAP_COMPLETION(Wait, true, (void *requests), (requests), 1, .kind = FOR_ONE)
WRAP_COMPLETION(Test, false, (void *requests, int *done), (requests, done), 1, .kind = FOR_ONE)
WRAP_COMPLETION(Waitany, true, (int count, void *requests, int *index),
                (count, requests, index), count, .kind = FOR_ONE)
WRAP_COMPLETION(Testany, false, (int count, void *requests, int *index, int *done),
                (count, requests, index, done), count, .kind = FOR_ONE)
WRAP_COMPLETION(Waitall, true, (int count, void *requests), (count, requests), count,
                .kind = FOR_EACH)
WRAP_COMPLETION(Testall, false, (int count, void *requests, int *done), (count, requests, done),
                count, .kind = FOR_EACH)
WRAP_COMPLETION(Waitsome, true, (int count, void *requests, int *done, int *indices),
                (count, requests, done, indices), count, FOR_LISTED, done, indices)
WRAP_COMPLETION(Testsome, false, (int count, void *requests, int *done, int *indices),
                (count, requests, done, indices), count, FOR_LISTED, done, indices)
/* clang-format on */

CP_MPI_WRAP(Request_free, (void *request), (request))
{
    Completion call;
    begin(&call, false, 1, request, NULL, 1);
    if (call.held) {
        lose_sight_of(call.held->event);
        CP_PUBLISH(call.held->state, 0);
    }
    return next(request);
}
