#include "config.h"
#include "bench/collective/paging.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/hostmemory.h"
#include "bench/launcher.h"

/* The launcher may not know of all the processes that share this machine. */
enum { BUFFERS = 2, MEMORY_DIVISOR = 16 };

static struct {
    CpBuffer buffers[BUFFERS];
    int byte;
    cpu_set_t cpus;
    pthread_t thread;
    pthread_mutex_t leave;
    bool running, outwards, filled;
} paging = {.leave = PTHREAD_MUTEX_INITIALIZER};

static void *page(void *unused)
{
    for (const CpBuffer *buffer = paging.buffers; buffer < paging.buffers + BUFFERS; buffer++) {
        if (paging.outwards)
            cp_host_memory_drop(buffer->start, buffer->bytes);
        else
            cp_host_memory_fill(buffer->start, paging.byte, buffer->bytes);
    }
    /* A thread's exit calls madvise, which MPI may be in the middle of patching. */
    pthread_mutex_lock(&paging.leave);
    pthread_mutex_unlock(&paging.leave);
    return unused;
}

static void start_thread(void)
{
    pthread_mutex_lock(&paging.leave);
    paging.running = pthread_create(&paging.thread, NULL, page, NULL) == 0;
    if (!paging.running)
        pthread_mutex_unlock(&paging.leave);
}

static void finish_thread(void)
{
    if (!paging.running)
        return;
    pthread_mutex_unlock(&paging.leave);
    pthread_join(paging.thread, NULL);
    paging.running = false;
    /* If MPI has bound the process since, the pages may lie on the wrong NUMA node. */
    cpu_set_t cpus = paging.cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    paging.filled = CPU_EQUAL(&cpus, &paging.cpus);
}

void cp_paging_begin_in(int64_t send_bytes, int64_t receive_bytes, int byte)
{
    int64_t most = cp_host_memory_share(cp_launcher_find().local_processes) / MEMORY_DIVISOR;
    if (send_bytes > most || receive_bytes > most - send_bytes)
        return;
    paging.buffers[0].bytes = send_bytes;
    paging.buffers[1].bytes = receive_bytes;
    paging.byte = byte;
    sched_getaffinity(0, sizeof paging.cpus, &paging.cpus);
    for (CpBuffer *buffer = paging.buffers; buffer < paging.buffers + BUFFERS; buffer++)
        if (posix_memalign((void **)&buffer->start, (size_t)sysconf(_SC_PAGESIZE),
                           (size_t)buffer->bytes))
            return;
    start_thread();
}

char *cp_paging_take(int64_t bytes)
{
    finish_thread();
    for (int i = 0; paging.filled && i < BUFFERS; i++) {
        char *start = paging.buffers[i].start;
        if (start && paging.buffers[i].bytes == bytes) {
            paging.buffers[i].start = NULL;
            return start;
        }
    }
    return NULL;
}

void cp_paging_begin_out(const CpBuffers *buffers)
{
    paging.buffers[0] = buffers->send;
    paging.buffers[1] = buffers->receive;
    paging.outwards = true;
    start_thread();
}

void cp_paging_end(void)
{
    finish_thread();
    for (int i = 0; i < BUFFERS; i++) {
        free(paging.buffers[i].start);
        paging.buffers[i].start = NULL;
    }
}
