#include "config.h"
#include "bench/copy/numa.h"

#include <limits.h>
#include <linux/mempolicy.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench/cuda/presence.h"
#include "core/bytes.h"

enum { LIST_CAPACITY = 8192, PAGES_SAMPLED = 64, WORD_BITS = sizeof(long) * CHAR_BIT };

/* "0-3,8" */
static cpu_set_t parse_list(const char *list)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    for (char *end;; list = end + 1) {
        long first = strtol(list, &end, 10), last = first;
        if (end == list)
            return set;
        if (*end == '-')
            last = strtol(end + 1, &end, 10);
        for (long i = first; i >= 0 && i <= last && i < CPU_SETSIZE; i++)
            CPU_SET(i, &set);
        if (*end != ',')
            return set;
    }
}

cpu_set_t cp_numa_cpus(int node)
{
    static cpu_set_t started_with;
    if (CPU_COUNT(&started_with) == 0 &&
        sched_getaffinity(0, sizeof started_with, &started_with) != 0)
        CPU_SET(0, &started_with);
    if (node == CP_NUMA_ANY)
        return started_with;
    char list[LIST_CAPACITY] = "";
    cp_sysfs_read(list, sizeof list, "devices/system/node/node%d/cpulist", node);
    cpu_set_t cpus = parse_list(list);
    CPU_AND(&cpus, &cpus, &started_with);
    return cpus;
}

int cp_numa_nodes(int nodes[static CP_NUMA_NODES])
{
    char list[LIST_CAPACITY] = "";
    cp_sysfs_read(list, sizeof list, "devices/system/node/online");
    cpu_set_t online = parse_list(list);
    int count = 0;
    for (int node = 0; node < CP_NUMA_NODES; node++) {
        if (!CPU_ISSET(node, &online))
            continue;
        cpu_set_t cpus = cp_numa_cpus(node);
        if (CPU_COUNT(&cpus) > 0)
            nodes[count++] = node;
    }
    if (count == 0)
        nodes[count++] = CP_NUMA_ANY;
    return count;
}

int cp_numa_current_node(void)
{
    int nodes[CP_NUMA_NODES], cpu = sched_getcpu();
    for (int i = cp_numa_nodes(nodes); cpu >= 0 && i-- > 0;) {
        cpu_set_t cpus = cp_numa_cpus(nodes[i]);
        if (CPU_ISSET(cpu, &cpus))
            return nodes[i];
    }
    return CP_NUMA_ANY;
}

/* As under numactl --membind. Asked once, before cp_numa_bind sets a policy of its own. */
static bool started_with_policy(void)
{
    static int mode = -1;
    if (mode < 0 && syscall(SYS_get_mempolicy, &mode, NULL, 0UL, NULL, 0UL) != 0)
        mode = MPOL_DEFAULT;
    return mode != MPOL_DEFAULT;
}

/* Preferred and not bound, because a full node would otherwise get the process killed. */
void cp_numa_bind(int node)
{
    cpu_set_t cpus = cp_numa_cpus(node);
    if (CPU_COUNT(&cpus) == 0)
        cpus = cp_numa_cpus(CP_NUMA_ANY);
    sched_setaffinity(0, sizeof cpus, &cpus);
    if (node < 0 || node >= CP_NUMA_NODES || started_with_policy())
        return;
    unsigned long mask[CP_NUMA_NODES / WORD_BITS] = {0};
    mask[node / WORD_BITS] = 1UL << node % WORD_BITS;
    syscall(SYS_set_mempolicy, MPOL_PREFERRED, mask, CP_NUMA_NODES + 1UL);
}

int cp_numa_stray_node(const unsigned char *start, int64_t bytes, int node)
{
    for (int i = 0; node != CP_NUMA_ANY && i < PAGES_SAMPLED; i++) {
        int found = node;
        syscall(SYS_get_mempolicy, &found, NULL, 0UL, start + bytes / PAGES_SAMPLED * i,
                (unsigned long)(MPOL_F_NODE | MPOL_F_ADDR));
        if (found != node)
            return found;
    }
    return CP_NUMA_ANY;
}

static bool read_cache(char line[static LIST_CAPACITY], int cpu, int index, const char *name)
{
    return cp_sysfs_read(line, LIST_CAPACITY, "devices/system/cpu/cpu%d/cache/index%d/%s", cpu,
                         index, name);
}

static void add_caches_of(int cpu, const cpu_set_t *counted, CpCaches *caches)
{
    char line[LIST_CAPACITY];
    for (int index = 0; read_cache(line, cpu, index, "level"); index++) {
        long level = strtol(line, NULL, 10);
        int64_t bytes;
        if (level < 1 || level > CP_CACHE_LEVELS || !read_cache(line, cpu, index, "type") ||
            strcmp(line, "Instruction") == 0 || !read_cache(line, cpu, index, "size") ||
            !cp_bytes_parse(line, &bytes) || !read_cache(line, cpu, index, "shared_cpu_list"))
            continue;
        cpu_set_t sharers = parse_list(line);
        CPU_AND(&sharers, &sharers, counted);
        if (CPU_COUNT(&sharers) == 0)
            caches->level_bytes[level - 1] += bytes;
    }
}

CpCaches cp_numa_caches(const cpu_set_t *cpus, int count)
{
    static const int sysconf_names[CP_CACHE_LEVELS] = {_SC_LEVEL1_DCACHE_SIZE,
                                                       _SC_LEVEL2_CACHE_SIZE, _SC_LEVEL3_CACHE_SIZE,
                                                       _SC_LEVEL4_CACHE_SIZE};
    CpCaches caches = {0};
    cpu_set_t counted;
    CPU_ZERO(&counted);
    for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&counted) < count; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        add_caches_of(cpu, &counted, &caches);
        CPU_SET(cpu, &counted);
    }
    bool hidden = caches.level_bytes[0] == 0; /* as in some sandboxes */
    for (int level = 0; level < CP_CACHE_LEVELS; level++) {
        int64_t *bytes = &caches.level_bytes[level];
        if (hidden && sysconf(sysconf_names[level]) > 0)
            *bytes = sysconf(sysconf_names[level]);
        caches.total_bytes += *bytes;
        if (*bytes > caches.largest_bytes)
            caches.largest_bytes = *bytes;
    }
    return caches;
}
