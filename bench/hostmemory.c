#include "config.h"
#include "bench/hostmemory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14; older ones refuse it, to no harm */
#endif

enum { MARGIN_PERCENT = 10, MARGIN_BYTES = 32 << 20, NOT_KNOWN = -1 };
enum { STEP_BYTES = 1 << 20 }; /* stays in the cache, and never locks out other threads for long */

typedef struct {
    const char *mount, *limit, *usage, *reclaimable;
} CgroupFiles;

static const CgroupFiles cgroup_v1 = {"/sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                      "memory.usage_in_bytes", "total_inactive_file "};
static const CgroupFiles cgroup_v2 = {"/sys/fs/cgroup", "memory.max", "memory.current",
                                      "inactive_file "};

static FILE *open_in(const char *folder, const char *name)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

/* The number after `label` on the first line that starts with it, or NOT_KNOWN. */
static int64_t read_number(const char *folder, const char *name, const char *label)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return NOT_KNOWN;
    int64_t number = NOT_KNOWN;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, label, strlen(label)) == 0) {
            char *digits = line + strlen(label), *end;
            int64_t value = strtoll(digits, &end, 10);
            number = end == digits ? NOT_KNOWN : value;
            break;
        }
    }
    fclose(file);
    return number;
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* The least room in a cgroup and its ancestors. In a container only the top ones exist. */
static int64_t cgroup_room(const char *root, const CgroupFiles *files, char *cgroup)
{
    int64_t room = INT64_MAX;
    for (;;) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s%s%s", root, files->mount, cgroup);
        int64_t limit = read_number(folder, files->limit, "");
        if (limit != NOT_KNOWN) {
            int64_t held = read_number(folder, files->usage, "") -
                           read_number(folder, "memory.stat", files->reclaimable);
            room = least(room, limit - (held > 0 ? held : 0));
        }
        char *slash = strrchr(cgroup, '/');
        if (!slash)
            return room;
        *slash = '\0';
    }
}

static int64_t machine_room(const char *root)
{
    int64_t available_kib = read_number(root, "proc/meminfo", "MemAvailable:");
    int64_t room = available_kib == NOT_KNOWN ? sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE)
                                              : available_kib * 1024;
    FILE *cgroups = open_in(root, "proc/self/cgroup");
    for (char line[PATH_MAX / 2]; cgroups && fgets(line, sizeof line, cgroups);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *cgroup = strsep(&rest, "\n");
        if (cgroup && (!*controllers || strstr(controllers, "memory")))
            room = least(room, cgroup_room(root, *controllers ? &cgroup_v1 : &cgroup_v2, cgroup));
    }
    if (cgroups)
        fclose(cgroups);
    return room;
}

static int64_t address_space_room(const char *root)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur >= INT64_MAX)
        return INT64_MAX;
    return (int64_t)limit.rlim_cur - read_number(root, "proc/self/status", "VmSize:") * 1024;
}

int64_t cp_host_memory_share_under(const char *root, int processes)
{
    int64_t room = least(machine_room(root) / processes, address_space_room(root));
    room -= room / 100 * MARGIN_PERCENT + MARGIN_BYTES;
    return room > 0 ? room : 0;
}

int64_t cp_host_memory_share(int processes)
{
    return cp_host_memory_share_under("", processes);
}

/* Not through libc, whose madvise MPI rewrites as it starts and ends, even under another thread. */
static void advise(char *start, int64_t bytes, int advice)
{
    syscall(SYS_madvise, start, (size_t)bytes, advice);
}

/* Linux moves a page to its active list the second time that it looks it up, as it does to copy
 * between processes. That would make the second operation, our first sample, half as long again. */
void cp_host_memory_fill(char *start, int byte, int64_t bytes)
{
    for (int64_t done = 0; done < bytes; done += STEP_BYTES) {
        int64_t part = least(bytes - done, STEP_BYTES);
        advise(start + done, part, MADV_POPULATE_WRITE);
        memset(start + done, byte, (size_t)part);
        advise(start + done, part, MADV_POPULATE_WRITE);
    }
}

void cp_host_memory_drop(char *start, int64_t bytes)
{
    /* Whole steps only: the kernel would round a last part up, into the allocator's memory. */
    for (int64_t done = 0; done + STEP_BYTES <= bytes; done += STEP_BYTES)
        advise(start + done, STEP_BYTES, MADV_DONTNEED);
}
