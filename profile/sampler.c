/* Two timers of unrelated periods share the rate. With one, a loop that is faster than the timer
 * beats against it, and shows as a slow loop that does not exist; two never agree on a beat. */
#include "config.h"
#include "profile/sampler.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/clock.h"
#include "profile/perf_records.h"
#include "profile/procfs.h"

/* Every user may lock 516 KiB for each CPU, which the ranks of a node must share. */
enum { RING_BYTES = 1 << 16, FAST_RING_BYTES = 1 << 19, SPARE_RING_BYTES = 1 << 13, FAST_HZ = 500 };

typedef struct {
    int cpu, fds[CP_SAMPLE_TIMERS];
    struct perf_event_mmap_page *page; /* the data follows it */
    uint64_t head, tail;
    int64_t next_ns; /* the time of the record at `tail` */
} Ring;

struct CpSampler {
    CpPerfRecords records;
    int epoll, ring_count;
    Ring *rings, **pending;
    uint64_t straddling[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

static struct perf_event_attr describe_event(CpSampling sampling, int rate_hz, int timer)
{
    bool follows_command = sampling != CP_SAMPLING_ALL_CPUS, tracks_code = timer == 0;
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(struct perf_event_attr),
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = (uint64_t)(1e9 / (rate_hz * cp_sample_timer_share(timer))),
        .sample_type = CP_PERF_SAMPLE_TYPE,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .exclude_hv = 1,
        .exclude_idle = 1,
        .exclude_kernel = sampling == CP_SAMPLING_USER,
        .exclude_callchain_kernel = sampling == CP_SAMPLING_USER, /* or newer kernels refuse */
        .disabled = follows_command,
        .enable_on_exec = follows_command,
        .inherit = follows_command,
        .mmap = tracks_code,
        .mmap2 = tracks_code,
        .comm = tracks_code,
        .comm_exec = tracks_code,
        .task = tracks_code,
#ifdef PERF_RECORD_MISC_MMAP_BUILD_ID
        .build_id = tracks_code,
#endif
    };
}

static int open_event(struct perf_event_attr event, pid_t pid, int cpu)
{
    int fd = (int)syscall(SYS_perf_event_open, &event, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
#ifdef PERF_RECORD_MISC_MMAP_BUILD_ID
    if (fd < 0 && errno == EINVAL && event.build_id) { /* before Linux 5.12 */
        event.build_id = 0;
        fd = (int)syscall(SYS_perf_event_open, &event, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    }
#endif
    return fd;
}

static void explain_refusal(CpSampling refused, int cause, CpError *limit)
{
    static const struct {
        const char *loss;
        int paranoid;
    } needs[] = {
        [CP_SAMPLING_USER] = {"no call stacks", 2},
        [CP_SAMPLING_KERNEL] = {"time in the kernel is counted but not sampled", 1},
        [CP_SAMPLING_ALL_CPUS] = {"only the command is sampled, not all CPUs", 0},
    };
    CpProcText text = {0};
    const char *setting = cp_procfs_read(&text, "/proc/sys/kernel/perf_event_paranoid");
    long paranoid = setting ? strtol(setting, NULL, 10) : -1;
    free(text.bytes);
    if (paranoid > needs[refused].paranoid && cause == EACCES)
        cp_error_set(limit, "%s: kernel.perf_event_paranoid is %ld; have it set to %d",
                     needs[refused].loss, paranoid, needs[refused].paranoid);
    else
        cp_error_set(limit,
                     "%s: perf_event_open: %s; in a container, allow that call (--cap-add PERFMON)",
                     needs[refused].loss, strerror(cause));
}

CpSampling cp_sampler_probe(CpSampling wanted, CpError *limit)
{
    CpSampling sampling = wanted;
    for (; sampling > CP_SAMPLING_NONE; sampling--) {
        struct perf_event_attr event = describe_event(sampling, 1, 1);
        event.disabled = 1;
        event.enable_on_exec = 0;
        int fd = open_event(event, sampling == CP_SAMPLING_ALL_CPUS ? -1 : 0, sched_getcpu());
        if (fd >= 0) {
            close(fd);
            break;
        }
        /* Of all CPUs, the remedy for what was asked covers the kernel too. */
        if (sampling == wanted || sampling == CP_SAMPLING_USER)
            explain_refusal(sampling, errno, limit);
    }
    return sampling;
}

static bool map_ring(Ring *ring, size_t bytes)
{
    size_t page_bytes = (size_t)getpagesize();
    for (bytes = bytes < page_bytes ? page_bytes : bytes; bytes >= page_bytes; bytes /= 2) {
        void *memory =
            mmap(NULL, page_bytes + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fds[0], 0);
        if (memory != MAP_FAILED) {
            ring->page = memory;
            return true;
        }
    }
    return false;
}

static bool open_ring(CpSampler *sampler, CpSampling sampling, pid_t pid, int rate_hz, int cpu,
                      size_t bytes, CpError *error)
{
    int first = open_event(describe_event(sampling, rate_hz, 0), pid, cpu);
    if (first < 0)
        return errno == ENODEV /* offline */ ||
               cp_error_set(error, "perf_event_open on CPU %d: %s; check ulimit -n", cpu,
                            strerror(errno));
    Ring *ring = &sampler->rings[sampler->ring_count++];
    *ring = (Ring){.cpu = cpu, .fds = {first, -1}};
    if (!map_ring(ring, bytes))
        return cp_error_set(error, "no locked memory is left for samples; raise ulimit -l or "
                                   "kernel.perf_event_mlock_kb");
    ring->fds[1] = open_event(describe_event(sampling, rate_hz, 1), pid, cpu);
    if (ring->fds[1] < 0 || ioctl(ring->fds[1], PERF_EVENT_IOC_SET_OUTPUT, first) != 0)
        return cp_error_set(error, "perf_event_open on CPU %d: %s; check ulimit -n", cpu,
                            strerror(errno));
    epoll_ctl(sampler->epoll, EPOLL_CTL_ADD, first,
              &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    return true;
}

/* The command may rebind itself to any CPU that the recorder may use. Those outside its present
 * binding get a small ring, since each rank of a node has one on every CPU. */
static bool open_rings(CpSampler *sampler, CpSampling sampling, pid_t command, int rate_hz,
                       int cpus, CpError *error)
{
    cpu_set_t bound, allowed;
    bool everywhere = sampling == CP_SAMPLING_ALL_CPUS || cpus > CPU_SETSIZE ||
                      sched_getaffinity(command, sizeof bound, &bound) != 0 ||
                      sched_getaffinity(0, sizeof allowed, &allowed) != 0;
    for (int cpu = 0; cpu < cpus; cpu++) {
        size_t bytes = rate_hz > FAST_HZ ? FAST_RING_BYTES : RING_BYTES;
        if (!everywhere && !CPU_ISSET(cpu, &allowed))
            continue;
        if (!everywhere && !CPU_ISSET(cpu, &bound))
            bytes = SPARE_RING_BYTES;
        if (!open_ring(sampler, sampling, sampling == CP_SAMPLING_ALL_CPUS ? -1 : command, rate_hz,
                       cpu, bytes, error))
            return false;
    }
    return true;
}

static int64_t find_clock_offset_ns(void)
{
    CpProcText text = {0};
    int64_t seconds_and_ns[2] = {0};
    const char *offsets = cp_procfs_read(&text, "/proc/self/timens_offsets");
    if (offsets) /* "monotonic SECONDS NANOSECONDS" comes first */
        cp_procfs_numbers(offsets + strcspn(offsets, " "), seconds_and_ns, 2);
    free(text.bytes);
    return seconds_and_ns[0] * 1000000000 + seconds_and_ns[1];
}

static void free_sampler(CpSampler *sampler)
{
    close(sampler->epoll);
    cp_kernel_symbols_free(sampler->records.kernel_symbols);
    free(sampler->rings);
    free(sampler->pending);
    free(sampler);
}

CpSampler *cp_sampler_open(CpSampling sampling, pid_t command, int rate_hz, CpLog *log,
                           CpError *error)
{
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
    CpSampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler) {
        cp_error_set(error, "out of memory");
        return NULL;
    }
    sampler->records.log = log;
    sampler->records.first_timer_ns = describe_event(sampling, rate_hz, 0).sample_period;
    sampler->records.clock_offset_ns = find_clock_offset_ns();
    sampler->epoll = epoll_create1(EPOLL_CLOEXEC);
    sampler->rings = calloc(cpus, sizeof(Ring));
    sampler->pending = calloc(cpus, sizeof(Ring *));
    if (!sampler->rings || !sampler->pending) {
        cp_error_set(error, "out of memory");
        free_sampler(sampler);
        return NULL;
    }
    if (!open_rings(sampler, sampling, command, rate_hz, cpus, error)) {
        cp_sampler_close(sampler);
        return NULL;
    }
    if (sampling == CP_SAMPLING_ALL_CPUS)
        cp_perf_records_describe_running(&sampler->records);
    return sampler;
}

int cp_sampler_fd(const CpSampler *sampler)
{
    return sampler->epoll;
}

static const struct perf_event_header *peek(CpSampler *sampler, const Ring *ring)
{
    const char *data = (const char *)ring->page + ring->page->data_offset;
    size_t offset = ring->tail & (ring->page->data_size - 1);
    size_t before_end = ring->page->data_size - offset;
    const struct perf_event_header *record = (const void *)(data + offset);
    if (record->size <= before_end)
        return record;
    memcpy(sampler->straddling, record, before_end);
    memcpy((char *)sampler->straddling + before_end, data, record->size - before_end);
    return (const void *)sampler->straddling;
}

static bool has_record_by(CpSampler *sampler, Ring *ring, int64_t cutoff_ns)
{
    if (ring->tail == ring->head)
        return false;
    ring->next_ns = cp_perf_record_time_ns(&sampler->records, peek(sampler, ring));
    return ring->next_ns <= cutoff_ns;
}

/* A sample needs the mapping before it, which may be in another CPU's ring. Whatever a record
 * from before the cutoff depends on was complete by then, so later records wait their turn. */
static void drain_until(CpSampler *sampler, int64_t cutoff_ns)
{
    int pending = 0;
    for (int i = 0; i < sampler->ring_count; i++) {
        Ring *ring = &sampler->rings[i];
        if (!ring->page) /* it could not be mapped */
            continue;
        ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
        if (has_record_by(sampler, ring, cutoff_ns))
            sampler->pending[pending++] = ring;
    }
    while (pending > 0) {
        int earliest = 0;
        for (int i = 1; i < pending; i++)
            if (sampler->pending[i]->next_ns < sampler->pending[earliest]->next_ns)
                earliest = i;
        Ring *ring = sampler->pending[earliest];
        const struct perf_event_header *record = peek(sampler, ring);
        cp_perf_record_write(&sampler->records, record, ring->cpu);
        ring->tail += record->size;
        __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
        if (!has_record_by(sampler, ring, cutoff_ns))
            sampler->pending[earliest] = sampler->pending[--pending];
    }
}

void cp_sampler_drain(CpSampler *sampler)
{
    enum { AT_ONCE = 64 };
    struct epoll_event woken[AT_ONCE];
    while (epoll_wait(sampler->epoll, woken, AT_ONCE, 0) == AT_ONCE)
        continue;
    drain_until(sampler, cp_clock_now_ns());
}

void cp_sampler_close(CpSampler *sampler)
{
    if (!sampler)
        return;
    drain_until(sampler, INT64_MAX);
    for (int i = 0; i < sampler->ring_count; i++) {
        Ring *ring = &sampler->rings[i];
        if (ring->page)
            munmap(ring->page, ring->page->data_offset + ring->page->data_size);
        for (int timer = 0; timer < CP_SAMPLE_TIMERS; timer++)
            if (ring->fds[timer] >= 0)
                close(ring->fds[timer]);
    }
    free_sampler(sampler);
}
