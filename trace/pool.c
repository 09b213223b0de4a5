#include "config.h"
#include "trace/pool.h"

#include <sys/mman.h>

CpPool cp_pool;

static _Alignas(128) uint64_t returned; /* the writer's own count, ahead of cp_pool.given */
static CpTracedComm comms[CP_POOL_COMMS];
static _Atomic int comms_used;

bool cp_pool_create(int64_t capacity)
{
    uint32_t count = 1;
    while (count < capacity)
        count *= 2;
    /* Populated now, so that the hot path never meets a page fault. */
    size_t bytes = count * (sizeof *cp_pool.events + sizeof *cp_pool.ring);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    cp_pool.events = memory;
    cp_pool.ring = (_Atomic uint32_t *)(cp_pool.events + count);
    cp_pool.capacity = count;
    for (uint32_t i = 0; i < count; i++)
        CP_POKE(cp_pool.ring[i], i);
    returned = count;
    cp_pool_release();
    return true;
}

void cp_pool_give(CpTracedEvent *event)
{
    CP_POKE(event->generation, CP_PEEK(event->generation) + 1);
    CP_POKE(event->state, CP_EVENT_CLAIMED);
    CP_POKE(cp_pool.ring[returned++ & (cp_pool.capacity - 1)], (uint32_t)(event - cp_pool.events));
}

void cp_pool_release(void)
{
    CP_PUBLISH(cp_pool.given, returned);
}

CpTracedComm *cp_pool_take_comm(void)
{
    for (int i = 0; i < CP_POOL_COMMS; i++) {
        CpTracedComm *comm = &comms[i];
        CpCommState state = CP_PEEK(comm->state);
        if (state != CP_COMM_FREE ||
            !atomic_compare_exchange_strong(&comm->state, &state, CP_COMM_CLAIMED))
            continue;
        for (int used = comms_used; used <= i;)
            if (atomic_compare_exchange_weak(&comms_used, &used, i + 1))
                break;
        CP_POKE(comm->entered, 0);
        CP_POKE(comm->messages, 0);
        comm->rank = comm->ranks = comm->nodes = 0;
        comm->name[0] = '\0';
        return comm;
    }
    return NULL;
}

CpTracedComm *cp_pool_comms(int *count)
{
    *count = comms_used;
    return comms;
}
