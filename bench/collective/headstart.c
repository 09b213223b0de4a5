#include "config.h"
#include "bench/collective/headstart.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/hostmemory.h"
#include "bench/launcher.h"

/* The launcher may not know of all the processes that share this machine. */
enum { BUFFERS = 2, MEMORY_DIVISOR = 16 };

static struct {
    void *buffers[BUFFERS];
    int64_t bytes[BUFFERS];
    int byte;
    cpu_set_t cpus;
    pthread_t thread;
    bool running, filled;
} start;

static void *fill(void *unused)
{
    for (int i = 0; i < BUFFERS; i++)
        memset(start.buffers[i], start.byte, (size_t)start.bytes[i]);
    return unused;
}

void cp_headstart_begin(int64_t send_bytes, int64_t receive_bytes, int byte)
{
    int64_t most = cp_host_memory_share(cp_launcher_find().local_processes) / MEMORY_DIVISOR;
    if (send_bytes > most || receive_bytes > most - send_bytes)
        return;
    start.bytes[0] = send_bytes;
    start.bytes[1] = receive_bytes;
    start.byte = byte;
    sched_getaffinity(0, sizeof start.cpus, &start.cpus);
    for (int i = 0; i < BUFFERS; i++)
        if (posix_memalign(&start.buffers[i], (size_t)sysconf(_SC_PAGESIZE),
                           (size_t)start.bytes[i]))
            return;
    start.running = pthread_create(&start.thread, NULL, fill, NULL) == 0;
}

static void finish_filling(void)
{
    if (!start.running)
        return;
    pthread_join(start.thread, NULL);
    start.running = false;
    /* If MPI has bound the process since, the pages may lie on the wrong NUMA node. */
    cpu_set_t cpus = start.cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    start.filled = CPU_EQUAL(&cpus, &start.cpus);
}

char *cp_headstart_take(int64_t bytes)
{
    finish_filling();
    for (int i = 0; start.filled && i < BUFFERS; i++) {
        char *buffer = start.buffers[i];
        if (buffer && start.bytes[i] == bytes) {
            start.buffers[i] = NULL;
            return buffer;
        }
    }
    return NULL;
}

void cp_headstart_end(void)
{
    finish_filling();
    for (int i = 0; i < BUFFERS; i++) {
        free(start.buffers[i]);
        start.buffers[i] = NULL;
    }
}
