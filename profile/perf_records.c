#include "config.h"
#include "profile/perf_records.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/clock.h"
#include "core/random.h"
#include "profile/procfs.h"

/* HAS_BUILD_ID is PERF_RECORD_MISC_MMAP_BUILD_ID, which headers before Linux 5.12 lack. */
enum { MAX_FRAMES = 256, HAS_BUILD_ID = 1 << 14 };
enum { REGION_SHIFT = 24, USER_ADDRESS_BITS = 52 };

typedef struct {
    struct perf_event_header header;
    uint64_t ip;
    int32_t pid, tid;
    int64_t time_ns;
    uint64_t period_ns, depth, frames[];
} Sample;

typedef struct {
    struct perf_event_header header;
    int32_t pid, tid;
    uint64_t start, length, offset;
    uint8_t build_id_bytes, reserved[3], build_id[CP_BUILD_ID_BYTES];
    uint32_t protection, flags;
    char path[];
} Map;

typedef struct {
    struct perf_event_header header;
    int32_t pid, tid;
    char name[];
} Comm;

typedef struct {
    struct perf_event_header header;
    int32_t pid, parent_pid, tid, parent_tid;
} Fork;

typedef struct {
    struct perf_event_header header;
    uint64_t id;
    int64_t count;
} Lost;

int64_t cp_perf_record_time_ns(const CpPerfRecords *records, const struct perf_event_header *record)
{
    int64_t time_ns = record->type == PERF_RECORD_SAMPLE
                          ? ((const Sample *)record)->time_ns
                          : ((const int64_t *)record)[record->size / sizeof(int64_t) - 1];
    return time_ns + records->clock_offset_ns;
}

static uint64_t name_kernel_frame(CpPerfRecords *records, uint64_t address)
{
    if (!records->tried_kernel_symbols)
        records->kernel_symbols = cp_kernel_symbols_load(records->log);
    records->tried_kernel_symbols = true;
    return cp_kernel_symbols_find(records->kernel_symbols, address);
}

static void note_code(CpPerfRecords *records, uint64_t start, uint64_t length)
{
    uint64_t last = (start + length - 1) >> REGION_SHIFT;
    for (uint64_t region = start >> REGION_SHIFT; region <= last; region++) {
        uint64_t bit = cp_random_mix(region) % CP_PERF_CODE_BITS;
        records->code[bit / 8] |= 1 << bit % 8;
    }
}

/* Without frame pointers, the kernel takes words of the program's data for return addresses. They
 * may be part of a secret, so the stack ends before them. */
static bool may_be_code(const CpPerfRecords *records, uint64_t address)
{
    uint64_t bit = cp_random_mix(address >> REGION_SHIFT) % CP_PERF_CODE_BITS;
    return address >> USER_ADDRESS_BITS == 0 && records->code[bit / 8] >> bit % 8 & 1;
}

static void write_sample(CpPerfRecords *records, const Sample *sample, int cpu)
{
    CpRecordSample body = {.pid = sample->pid,
                           .tid = sample->tid,
                           .cpu = (uint16_t)cpu,
                           .timer = sample->period_ns != records->first_timer_ns};
    uint64_t frames[MAX_FRAMES], context = 0;
    for (uint64_t i = 0; i < sample->depth && body.depth < MAX_FRAMES; i++) {
        uint64_t address = sample->frames[i];
        if (address >= (uint64_t)PERF_CONTEXT_MAX) {
            context = address;
        } else if (context == (uint64_t)PERF_CONTEXT_USER) {
            if (body.depth > body.kernel_depth && !may_be_code(records, address))
                break;
            frames[body.depth++] = address;
        } else if (context == (uint64_t)PERF_CONTEXT_KERNEL) {
            /* A return address can lie just past its function. */
            frames[body.depth] = name_kernel_frame(records, address - (body.depth > 0));
            body.kernel_depth = ++body.depth;
        }
    }
    if (body.depth == 0) {
        bool in_user =
            (sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
        frames[body.depth++] = in_user ? sample->ip : name_kernel_frame(records, sample->ip);
        body.kernel_depth = !in_user;
    }
    cp_log_write(records->log, CP_RECORD_SAMPLE, cp_perf_record_time_ns(records, &sample->header),
                 &body, sizeof body, frames, body.depth * sizeof *frames);
}

static void write_map(CpPerfRecords *records, int64_t time_ns, CpRecordMap *body, const char *path)
{
    struct stat file;
    if (path[0] == '/' && stat(path, &file) == 0) {
        body->file_bytes = file.st_size;
        body->file_mtime_s = file.st_mtime;
    }
    note_code(records, body->start, body->length);
    cp_log_write_text(records->log, CP_RECORD_MAP, time_ns, body, sizeof *body, path);
}

static void convert_map(CpPerfRecords *records, int64_t time_ns, const Map *map)
{
    CpRecordMap body = {
        .start = map->start, .length = map->length, .offset = map->offset, .pid = map->pid};
    if (map->header.misc & HAS_BUILD_ID && map->build_id_bytes <= CP_BUILD_ID_BYTES) {
        body.build_id_bytes = map->build_id_bytes;
        memcpy(body.build_id, map->build_id, map->build_id_bytes);
    }
    write_map(records, time_ns, &body, map->path);
}

static void write_task(CpLog *log, int64_t time_ns, CpRecordTask task, const char *name)
{
    cp_log_write_text(log, CP_RECORD_TASK, time_ns, &task, sizeof task, name);
}

void cp_perf_record_write(CpPerfRecords *records, const struct perf_event_header *record, int cpu)
{
    CpLog *log = records->log;
    int64_t time_ns = cp_perf_record_time_ns(records, record);
    const Comm *comm = (const Comm *)record;
    const Fork *task = (const Fork *)record;
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        write_sample(records, (const Sample *)record, cpu);
        break;
    case PERF_RECORD_MMAP2:
        convert_map(records, time_ns, (const Map *)record);
        break;
    case PERF_RECORD_COMM: {
        CpTaskChange change =
            record->misc & PERF_RECORD_MISC_COMM_EXEC ? CP_TASK_EXECUTED : CP_TASK_NAMED;
        write_task(log, time_ns, (CpRecordTask){comm->pid, comm->tid, 0, change}, comm->name);
        break;
    }
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT: {
        CpTaskChange change = record->type == PERF_RECORD_FORK ? CP_TASK_FORKED : CP_TASK_EXITED;
        if (task->pid == task->tid)
            write_task(log, time_ns, (CpRecordTask){task->pid, task->tid, task->parent_pid, change},
                       "");
        break;
    }
    case PERF_RECORD_LOST: {
        const CpRecordLost lost = {.samples = ((const Lost *)record)->count};
        cp_log_write(log, CP_RECORD_LOST, time_ns, &lost, sizeof lost, NULL, 0);
        break;
    }
    default:
        break;
    }
}

static void describe_process(CpPerfRecords *records, CpProcText *text, int pid)
{
    int64_t now_ns = cp_clock_now_ns();
    char *rest = cp_procfs_read(text, "/proc/%d/comm", pid);
    if (rest)
        write_task(records->log, now_ns, (CpRecordTask){pid, pid, 0, CP_TASK_NAMED},
                   strsep(&rest, "\n"));
    rest = cp_procfs_read(text, "/proc/%d/maps", pid);
    for (const char *line; (line = strsep(&rest, "\n"));) {
        CpRecordMap body = {.pid = pid};
        uint64_t end;
        char access[5];
        int used = 0;
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &body.start, &end,
                   access, &body.offset, &used) != 4 ||
            !strchr(access, 'x'))
            continue;
        body.length = end - body.start;
        write_map(records, now_ns, &body, line[used] ? line + used : "//anon");
    }
}

void cp_perf_records_describe_running(CpPerfRecords *records)
{
    DIR *all = opendir("/proc");
    if (!all)
        return;
    CpProcText text = {0};
    for (const struct dirent *entry; (entry = readdir(all));) {
        long pid = strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            describe_process(records, &text, (int)pid);
    }
    free(text.bytes);
    closedir(all);
}
