/* Cores, memory, disks and network interfaces, from /proc. */
#include "config.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "profile/source.h"

enum { SECTOR_BYTES = 512, NS_PER_MS = 1000000 };

static bool can_read(CpSourceContext *context, const char *source, const char *path)
{
    if (cp_procfs_read(&context->text, "%s%s", context->root, path))
        return true;
    cp_log_note(context->log, source, "cannot read %s: %s; mount /proc in the container", path,
                strerror(errno));
    return false;
}

static bool open_cores(CpSourceContext *context, void **state)
{
    (void)state;
    return can_read(context, "cores", "/proc/stat");
}

static void read_cores(CpSourceContext *context, void *state)
{
    (void)state;
    enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, FIELDS };
    CpCounters *counters = context->counters;
    int64_t tick_ns = cp_procfs_tick_ns();
    char *rest = cp_procfs_read(&context->text, "%s/proc/stat", context->root);
    if (rest)
        cp_counters_read(counters, CP_METRIC_CONTEXT_SWITCHES, "", cp_procfs_field(rest, "ctxt "));
    for (char *line; (line = strsep(&rest, "\n")) && strncmp(line, "cpu", 3) == 0;) {
        const char *core = strsep(&line, " ") + 3;
        if (!*core || !line)
            continue;
        int64_t ticks[FIELDS];
        cp_procfs_numbers(line, ticks, FIELDS);
        cp_counters_read(counters, CP_METRIC_CORE_USER_NS, core,
                         (ticks[USER] + ticks[NICE]) * tick_ns);
        cp_counters_read(counters, CP_METRIC_CORE_SYSTEM_NS, core,
                         (ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ]) * tick_ns);
        cp_counters_read(counters, CP_METRIC_CORE_IOWAIT_NS, core, ticks[IOWAIT] * tick_ns);
        cp_counters_read(counters, CP_METRIC_CORE_STOLEN_NS, core, ticks[STEAL] * tick_ns);
    }
}

const CpSource cp_source_cores = {.open = open_cores, .read = read_cores};

static bool open_memory(CpSourceContext *context, void **state)
{
    (void)state;
    return can_read(context, "memory", "/proc/meminfo");
}

static void read_memory(CpSourceContext *context, void *state)
{
    (void)state;
    CpCounters *counters = context->counters;
    const char *text = cp_procfs_read(&context->text, "%s/proc/meminfo", context->root);
    if (text) {
        int64_t total_kib = cp_procfs_field(text, "MemTotal:");
        cp_counters_read(counters, CP_METRIC_MEMORY_TOTAL_BYTES, "", total_kib * 1024);
        cp_counters_read(counters, CP_METRIC_MEMORY_USED_BYTES, "",
                         (total_kib - cp_procfs_field(text, "MemAvailable:")) * 1024);
    }
    text = cp_procfs_read(&context->text, "%s/proc/vmstat", context->root);
    if (text) {
        int64_t pages = cp_procfs_field(text, "pswpin ") + cp_procfs_field(text, "pswpout ");
        cp_counters_read(counters, CP_METRIC_SWAPPED_BYTES, "", pages * getpagesize());
        cp_counters_read(counters, CP_METRIC_MAJOR_FAULTS, "",
                         cp_procfs_field(text, "pgmajfault "));
    }
}

const CpSource cp_source_memory = {.open = open_memory, .read = read_memory};

static bool open_disks(CpSourceContext *context, void **state)
{
    (void)state;
    return can_read(context, "disks", "/proc/diskstats");
}

static bool is_partition(const char *root, const char *device)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sys/class/block/%s/partition", root, device);
    return access(path, F_OK) == 0;
}

static void read_disks(CpSourceContext *context, void *state)
{
    (void)state;
    enum { READS, READ_SECTORS = 2, READ_MS, WRITES, WRITE_SECTORS = 6, WRITE_MS, BUSY_MS = 9 };
    CpCounters *counters = context->counters;
    char *rest = cp_procfs_read(&context->text, "%s/proc/diskstats", context->root);
    for (char *line; (line = strsep(&rest, "\n"));) {
        char disk[64];
        int used;
        int64_t field[BUSY_MS + 1];
        if (sscanf(line, "%*d %*d %63s%n", disk, &used) != 1)
            continue;
        cp_procfs_numbers(line + used, field, BUSY_MS + 1);
        if (field[READS] + field[WRITES] == 0 || is_partition(context->root, disk))
            continue;
        cp_counters_read(counters, CP_METRIC_DISK_READ_BYTES, disk,
                         field[READ_SECTORS] * SECTOR_BYTES);
        cp_counters_read(counters, CP_METRIC_DISK_WRITTEN_BYTES, disk,
                         field[WRITE_SECTORS] * SECTOR_BYTES);
        cp_counters_read(counters, CP_METRIC_DISK_BUSY_NS, disk, field[BUSY_MS] * NS_PER_MS);
        cp_counters_read(counters, CP_METRIC_DISK_REQUESTS, disk, field[READS] + field[WRITES]);
        cp_counters_read(counters, CP_METRIC_DISK_REQUEST_NS, disk,
                         (field[READ_MS] + field[WRITE_MS]) * NS_PER_MS);
    }
}

const CpSource cp_source_disks = {.open = open_disks, .read = read_disks};

/* Calls `visit` with each interface's name and the rest of its line. */
static void each_interface(CpSourceContext *context,
                           void (*visit)(CpSourceContext *, const char *name, const char *line))
{
    char *rest = cp_procfs_read(&context->text, "%s/proc/net/dev", context->root);
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, ":");
        if (line)
            visit(context, name + strspn(name, " "), line);
    }
}

static void describe_interface(CpSourceContext *context, const char *name, const char *line)
{
    (void)line;
    CpProcText text = {0};
    int64_t megabits = 0;
    if (cp_procfs_read(&text, "%s/sys/class/net/%s/speed", context->root, name))
        cp_procfs_numbers(text.bytes, &megabits, 1);
    if (megabits > 0)
        cp_log_fact(context->log, "link", "%s %lld", name, (long long)megabits);
    free(text.bytes);
}

static bool open_interfaces(CpSourceContext *context, void **state)
{
    (void)state;
    each_interface(context, describe_interface);
    return can_read(context, "network", "/proc/net/dev");
}

static void read_interface(CpSourceContext *context, const char *name, const char *line)
{
    enum { RECEIVED, IN_ERRORS = 2, IN_DROPS, SENT = 8, OUT_ERRORS = 10, OUT_DROPS, FIELDS };
    int64_t field[FIELDS];
    cp_procfs_numbers(line, field, FIELDS);
    cp_counters_read(context->counters, CP_METRIC_NET_RECEIVED_BYTES, name, field[RECEIVED]);
    cp_counters_read(context->counters, CP_METRIC_NET_SENT_BYTES, name, field[SENT]);
    cp_counters_read(context->counters, CP_METRIC_NET_DROPS, name,
                     field[IN_ERRORS] + field[IN_DROPS] + field[OUT_ERRORS] + field[OUT_DROPS]);
}

static void read_interfaces(CpSourceContext *context, void *state)
{
    (void)state;
    each_interface(context, read_interface);
}

const CpSource cp_source_interfaces = {.open = open_interfaces, .read = read_interfaces};
