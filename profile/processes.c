#include "config.h"
#include "profile/processes.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profile/pace.h"
#include "profile/procfs.h"

/* The command's totals, in the order of their metrics. The kernel adds a process's share to its
 * parent's when that reaps it, so the sum over the living covers the dead too. */
enum { USER_NS, SYSTEM_NS, READ, WRITTEN, STORAGE_READ, STORAGE_WRITTEN, TOTALS };

typedef struct {
    int64_t of[TOTALS];
    int64_t resident_bytes;
} Totals;

typedef struct {
    long id;
    int64_t queued_ns;
} Thread;

typedef struct {
    pid_t pid;
    int64_t start_ticks; /* tells a reused pid; 0 before the first reading */
    char name[16];
    Thread *threads; /* other than the first, as last read, by id */
    size_t thread_count;
    int64_t threads_queued_ns; /* of those, and of the ones that have ended */
} Process;

struct CpProcesses {
    pid_t command;
    CpLog *log;
    CpCounters *counters;
    CpProcText text;
    CpPace pace;
    Process *living; /* parents before their children */
    size_t count, capacity;
    int64_t newest_pid, peak_resident_bytes;
    long inherited_kib; /* what the command held while it was still a copy of the recorder */
};

/* Fields of /proc/PID/stat, counted from the one after the state. */
enum {
    PARENT,
    UTIME = 10,
    STIME,
    CUTIME,
    CSTIME,
    THREADS = 16,
    STARTED = 18,
    RSS = 20,
    STAT_FIELDS
};

static void follow(CpProcesses *processes, pid_t pid)
{
    for (size_t i = 0; i < processes->count; i++)
        if (processes->living[i].pid == pid)
            return;
    if (processes->count == processes->capacity) {
        size_t capacity = 2 * processes->capacity + 16;
        Process *living = reallocarray(processes->living, capacity, sizeof *living);
        if (!living)
            return;
        processes->living = living;
        processes->capacity = capacity;
    }
    processes->living[processes->count++] = (Process){.pid = pid};
}

CpProcesses *cp_processes_new(pid_t command, CpLog *log, CpCounters *counters)
{
    CpProcesses *processes = calloc(1, sizeof *processes);
    if (!processes)
        return NULL;
    *processes = (CpProcesses){.command = command, .log = log, .counters = counters};
    processes->pace.read_ns = cp_clock_now_ns();
    struct rusage own = {0};
    getrusage(RUSAGE_SELF, &own);
    processes->inherited_kib = own.ru_maxrss;
    follow(processes, command);
    if (access("/proc/thread-self/children", R_OK) != 0)
        cp_log_note(log, "processes",
                    "/proc does not list children, so only samples show the command's; use a "
                    "kernel with CONFIG_PROC_CHILDREN");
    if (access("/proc/self/io", R_OK) != 0)
        cp_log_note(log, "command I/O",
                    "there is no /proc/PID/io; use a kernel with CONFIG_TASK_IO_ACCOUNTING");
    return processes;
}

void cp_processes_free(CpProcesses *processes)
{
    if (!processes)
        return;
    for (size_t i = 0; i < processes->count; i++)
        free(processes->living[i].threads);
    free(processes->text.bytes);
    free(processes->living);
    free(processes);
}

static void follow_children(CpProcesses *processes, pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", (int)pid);
    DIR *threads = opendir(path);
    if (!threads)
        return;
    for (const struct dirent *thread; (thread = readdir(threads));) {
        char *rest = thread->d_name[0] == '.'
                         ? NULL
                         : cp_procfs_read(&processes->text, "%s/%s/children", path, thread->d_name);
        for (long child; rest && (child = strtol(rest, &rest, 10)) > 0;)
            follow(processes, (pid_t)child);
    }
    closedir(threads);
}

/* Walking every thread is dear, and needless while the machine has started nothing new. */
static void find_descendants(CpProcesses *processes)
{
    const char *load = cp_procfs_read(&processes->text, "/proc/loadavg");
    const char *last_word = load ? strrchr(load, ' ') : NULL;
    int64_t newest_pid = last_word ? strtoll(last_word, NULL, 10) : 0;
    if (newest_pid > 0 && newest_pid == processes->newest_pid)
        return;
    processes->newest_pid = newest_pid;
    for (size_t i = 0; i < processes->count; i++)
        follow_children(processes, processes->living[i].pid);
}

static void add_io(Totals *totals, const char *text, int sign)
{
    if (!text)
        return;
    totals->of[READ] += sign * cp_procfs_field(text, "rchar:");
    totals->of[WRITTEN] += sign * cp_procfs_field(text, "wchar:");
    totals->of[STORAGE_READ] += sign * cp_procfs_field(text, "read_bytes:");
    totals->of[STORAGE_WRITTEN] += sign * cp_procfs_field(text, "write_bytes:");
}

static void name_process(CpProcesses *processes, Process *process, const char *name, pid_t parent)
{
    if (strcmp(process->name, name) == 0)
        return;
    snprintf(process->name, sizeof process->name, "%s", name);
    const CpRecordTask task = {process->pid, process->pid, parent, CP_TASK_NAMED};
    cp_log_write_text(processes->log, CP_RECORD_TASK, processes->pace.read_ns, &task, sizeof task,
                      name);
}

static int compare_threads(const void *left, const void *right)
{
    long a = ((const Thread *)left)->id, b = ((const Thread *)right)->id;
    return (a > b) - (a < b);
}

/* /proc/PID/schedstat speaks of the first thread only. */
static void read_other_threads(CpProcesses *processes, Process *process, size_t most)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", (int)process->pid);
    Thread *threads = calloc(most, sizeof *threads);
    DIR *entries = threads ? opendir(path) : NULL;
    if (!entries) {
        free(threads);
        return;
    }
    size_t count = 0;
    for (const struct dirent *entry; count < most && (entry = readdir(entries));) {
        Thread thread = {.id = strtol(entry->d_name, NULL, 10)};
        const char *text =
            thread.id > 0 && thread.id != process->pid
                ? cp_procfs_read(&processes->text, "%s/%ld/schedstat", path, thread.id)
                : NULL;
        if (!text)
            continue;
        int64_t ran_and_queued_ns[2];
        cp_procfs_numbers(text, ran_and_queued_ns, 2);
        thread.queued_ns = ran_and_queued_ns[1];
        const Thread *known = process->threads
                                  ? bsearch(&thread, process->threads, process->thread_count,
                                            sizeof thread, compare_threads)
                                  : NULL;
        process->threads_queued_ns += thread.queued_ns - (known ? known->queued_ns : 0);
        threads[count++] = thread;
    }
    closedir(entries);
    qsort(threads, count, sizeof *threads, compare_threads);
    free(process->threads);
    process->threads = threads;
    process->thread_count = count;
}

/* False if the process is gone. */
static bool read_process(CpProcesses *processes, Process *process, const char *subject,
                         int64_t elapsed_ns, Totals *totals)
{
    char *stat = cp_procfs_read(&processes->text, "/proc/%s/stat", subject);
    char *name = stat ? strchr(stat, '(') : NULL, *name_end = stat ? strrchr(stat, ')') : NULL;
    if (!name || !name_end || strlen(name_end) < 4)
        return false;
    int64_t field[STAT_FIELDS], tick_ns = cp_procfs_tick_ns();
    char state = name_end[2];
    cp_procfs_numbers(name_end + 3, field, STAT_FIELDS);
    if (process->start_ticks && process->start_ticks != field[STARTED])
        return false;
    process->start_ticks = field[STARTED];
    *name_end = '\0';
    name_process(processes, process, name + 1, (pid_t)field[PARENT]);

    CpCounters *counters = processes->counters;
    int64_t resident_bytes = field[RSS] * getpagesize();
    cp_counters_reach(counters, CP_METRIC_PROCESS_USER_NS, subject, field[UTIME] * tick_ns);
    cp_counters_reach(counters, CP_METRIC_PROCESS_SYSTEM_NS, subject, field[STIME] * tick_ns);
    cp_counters_read(counters, CP_METRIC_PROCESS_RESIDENT_BYTES, subject, resident_bytes);
    if (state == 'D')
        cp_counters_add(counters, CP_METRIC_PROCESS_BLOCKED_NS, subject, elapsed_ns);
    totals->of[USER_NS] += (field[UTIME] + field[CUTIME]) * tick_ns;
    totals->of[SYSTEM_NS] += (field[STIME] + field[CSTIME]) * tick_ns;
    totals->resident_bytes += resident_bytes;

    const char *scheduling = cp_procfs_read(&processes->text, "/proc/%s/schedstat", subject);
    int64_t ran_and_queued_ns[2];
    cp_procfs_numbers(scheduling ? scheduling : "", ran_and_queued_ns, 2);
    /* Walking the threads is dear, and needless where the first does nearly all the work. */
    if (field[THREADS] > 1 &&
        ran_and_queued_ns[0] < (field[UTIME] + field[STIME]) * tick_ns / 10 * 9)
        read_other_threads(processes, process, (size_t)field[THREADS]);
    cp_counters_reach(counters, CP_METRIC_PROCESS_QUEUED_NS, subject,
                      ran_and_queued_ns[1] + process->threads_queued_ns);
    add_io(totals, cp_procfs_read(&processes->text, "/proc/%s/io", subject), 1);
    return true;
}

static void forget_process(CpCounters *counters, const char *subject)
{
    cp_counters_read(counters, CP_METRIC_PROCESS_RESIDENT_BYTES, subject, 0);
    cp_counters_forget(counters, CP_METRIC_PROCESS_RESIDENT_BYTES, subject);
    for (CpHostMetric metric = CP_METRIC_PROCESS_USER_NS; metric <= CP_METRIC_PROCESS_BLOCKED_NS;
         metric++)
        cp_counters_forget(counters, metric, subject);
}

static void read_living(CpProcesses *processes, int64_t elapsed_ns, Totals *totals)
{
    size_t kept = 0;
    for (size_t i = 0; i < processes->count; i++) {
        char subject[16];
        snprintf(subject, sizeof subject, "%d", (int)processes->living[i].pid);
        if (read_process(processes, &processes->living[i], subject, elapsed_ns, totals)) {
            processes->living[kept++] = processes->living[i];
        } else {
            forget_process(processes->counters, subject);
            free(processes->living[i].threads);
        }
    }
    processes->count = kept;
}

static void write_totals(CpProcesses *processes, const Totals *totals)
{
    char subject[16];
    snprintf(subject, sizeof subject, "%d", (int)processes->command);
    for (int i = 0; i < TOTALS; i++)
        cp_counters_reach(processes->counters, CP_METRIC_COMMAND_USER_NS + i, subject,
                          totals->of[i]);
    cp_counters_read(processes->counters, CP_METRIC_COMMAND_RESIDENT_BYTES, subject,
                     totals->resident_bytes);
    if (totals->resident_bytes > processes->peak_resident_bytes)
        processes->peak_resident_bytes = totals->resident_bytes;
}

/* Returns the time since the previous reading. */
static int64_t begin_reading(CpProcesses *processes)
{
    int64_t previous_ns = processes->pace.read_ns;
    cp_pace_begin(&processes->pace, processes->counters);
    return processes->pace.read_ns - previous_ns;
}

void cp_processes_read(CpProcesses *processes, int64_t interval_ns)
{
    if (processes->pace.due_ns > cp_clock_now_ns())
        return;
    Totals totals = {0};
    int64_t elapsed_ns = begin_reading(processes);
    find_descendants(processes);
    read_living(processes, elapsed_ns, &totals);
    write_totals(processes, &totals);
    cp_pace_end(&processes->pace, processes->counters, interval_ns);
}

static int64_t to_ns(struct timeval time)
{
    return time.tv_sec * 1000000000LL + time.tv_usec * 1000LL;
}

int cp_processes_reap(CpProcesses *processes)
{
    read_living(processes, begin_reading(processes), &(Totals){0});

    /* Only root may read a dead process's I/O, but reaping it adds that to ours. */
    Totals totals = {0};
    struct rusage usage = {0};
    int status = 0;
    const char *before = cp_procfs_read(&processes->text, "/proc/self/io");
    add_io(&totals, before, -1);
    totals.of[READ] -= before ? (int64_t)processes->text.length : 0;
    wait4(processes->command, &status, 0, &usage);
    add_io(&totals, cp_procfs_read(&processes->text, "/proc/self/io"), 1);

    totals.of[USER_NS] = to_ns(usage.ru_utime);
    totals.of[SYSTEM_NS] = to_ns(usage.ru_stime);
    read_living(processes, 0, &totals);
    /* A peak that fell between two readings is shown at the end, rather than never. */
    if (usage.ru_maxrss * 1024 > processes->peak_resident_bytes &&
        (usage.ru_maxrss > processes->inherited_kib || processes->peak_resident_bytes == 0))
        totals.resident_bytes = usage.ru_maxrss * 1024;
    write_totals(processes, &totals);
    cp_counters_end(processes->counters);
    return status;
}
