/* The host's NUMA nodes and caches, read from sysfs so that the copy benchmarks need no library. */
#pragma once
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

enum { CP_NUMA_ANY = -1, CP_NUMA_NODES = 1024, CP_CACHE_LEVELS = 4 };

/* The CPUs that this process was started with, on `node` or on CP_NUMA_ANY. */
cpu_set_t cp_numa_cpus(int node);

/* Lists the nodes that have some of those CPUs, and counts them. A host that shows none gives
 * CP_NUMA_ANY alone. */
int cp_numa_nodes(int nodes[static CP_NUMA_NODES]);

/* The node on which this thread runs, or CP_NUMA_ANY. */
int cp_numa_current_node(void);

/* Moves this thread to `node`, if it has CPUs there, and asks for its new pages to lie there,
 * unless the user has set a memory policy. The kernel may put them elsewhere: see
 * cp_numa_stray_node. */
void cp_numa_bind(int node);

/* Another node than `node` on which a sample of these pages lies, or CP_NUMA_ANY. */
int cp_numa_stray_node(const unsigned char *start, int64_t bytes, int node);

typedef struct {
    int64_t level_bytes[CP_CACHE_LEVELS]; /* from L1; 0 where there is none */
    int64_t largest_bytes, total_bytes;
} CpCaches;

/* The data caches of the first `count` of `cpus`, with a shared one counted once. */
CpCaches cp_numa_caches(const cpu_set_t *cpus, int count);
