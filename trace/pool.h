/* A fixed stock of events. Any thread takes one without waiting; only the writer gives them back.
 * The free ones queue in a ring, so the writer learns what was taken from the ring's head alone,
 * and an event that stays open for hours holds up no other. */
#pragma once
#include "trace/event.h"

typedef struct {
    _Alignas(128) _Atomic uint64_t taken;
    _Alignas(128) _Atomic uint64_t given;
    _Atomic int64_t dropped;
    _Alignas(128) CpTracedEvent *events;
    _Atomic uint32_t *ring;
    uint32_t capacity; /* a power of two */
} CpPool;

extern CpPool cp_pool __attribute__((visibility("hidden")));

bool cp_pool_create(int64_t capacity);

static inline void cp_pool_count_dropped(int64_t count)
{
    atomic_fetch_add_explicit(&cp_pool.dropped, count, memory_order_relaxed);
}

/* The event that was, or will be, the `turn`th to be taken. */
static inline CpTracedEvent *cp_pool_at_turn(uint64_t turn)
{
    return cp_pool.events + CP_PEEK(cp_pool.ring[turn & (cp_pool.capacity - 1)]);
}

/* NULL, and counted as dropped, if there is none. */
static inline CpTracedEvent *cp_pool_take(void)
{
    uint64_t turn = CP_ACQUIRE(cp_pool.taken);
    CpTracedEvent *event;
    do {
        if (turn == CP_ACQUIRE(cp_pool.given)) {
            cp_pool_count_dropped(1);
            return NULL;
        }
        event = cp_pool_at_turn(turn);
    } while (!atomic_compare_exchange_weak(&cp_pool.taken, &turn, turn + 1));

    /* The writer's core had the coming events last. */
    const char *coming = (const char *)cp_pool_at_turn(turn + 4);
    __builtin_prefetch(coming, 1);
    __builtin_prefetch(coming + 64, 1);
    return event;
}

/* For the writer. What it gives can be taken only after cp_pool_release. */
void cp_pool_give(CpTracedEvent *event);
void cp_pool_release(void);

enum { CP_POOL_COMMS = 1 << 14 };

/* In the state CP_COMM_CLAIMED. NULL if all are in use. */
CpTracedComm *cp_pool_take_comm(void);

/* Every communicator that has ever been taken. */
CpTracedComm *cp_pool_comms(int *count);
