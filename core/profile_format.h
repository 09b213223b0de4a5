/* The bytes of a recording's .profile files, on which the recorder, the CUPTI library and the
 * readers agree: CP_PROFILE_MAGIC, then records. A record is a head, the body that its type names
 * and a tail, padded with zeros to a multiple of 8 bytes. Numbers are little-endian, and times are
 * those of cp_clock_now_ns() on the writing host. A reader skips types that it does not know. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define CP_PROFILE_MAGIC "cpprof1\n"
#define CP_PROFILE_SUFFIX ".profile"
#define CP_PROFILE_GPU_WORK_SOURCE "GPU kernels" /* a note of this source: they were not traced */

enum { CP_PROFILE_MAGIC_BYTES = 8, CP_PROFILE_MAX_RECORD_BYTES = 1 << 16 };

typedef enum {
    CP_RECORD_FACT = 1,      /* tail: "key=value"; the file's first record is its "host" */
    CP_RECORD_NOTE,          /* tail: "source=what is missing, and the remedy" */
    CP_RECORD_START,         /* CpRecordStart; tail: the command */
    CP_RECORD_END,           /* CpRecordEnd */
    CP_RECORD_SERIES,        /* CpRecordSeries; tail: the core, device, peer or process */
    CP_RECORD_VALUES,        /* CpRecordValues; tail: CpRecordChange[] */
    CP_RECORD_SAMPLE,        /* CpRecordSample; tail: uint64_t[] */
    CP_RECORD_MAP,           /* CpRecordMap; tail: the path */
    CP_RECORD_TASK,          /* CpRecordTask; tail: the name, or "" for the parent's */
    CP_RECORD_KERNEL_SYMBOL, /* CpRecordName; tail: the name */
    CP_RECORD_LOST,          /* CpRecordLost */
    CP_RECORD_GPU_NAME,      /* CpRecordName; tail: a kernel's mangled name, or a copy's kind */
    CP_RECORD_GPU_DEVICE,    /* CpRecordName, with CUDA's ordinal; tail: the UUID */
    CP_RECORD_GPU_WORK,      /* CpRecordGpuWork; the head's time is its start */
    CP_RECORD_TYPES,
} CpRecordType;

typedef struct {
    uint32_t type;
    uint32_t bytes; /* of the whole record */
    int64_t time_ns;
} CpRecordHead;

typedef struct {
    int32_t pid;
    int32_t rank;    /* -1 outside a launcher */
    int32_t rate_hz; /* 0 without samples */
    uint8_t all_cpus, kernel_sampled, padding[2];
} CpRecordStart;

typedef struct {
    int32_t status; /* as a shell gives it */
    int32_t padding;
} CpRecordEnd;

/* A total counts from the start of the recording; a level is a reading of the moment. */
typedef enum {
    CP_METRIC_CORE_USER_NS,
    CP_METRIC_CORE_SYSTEM_NS,
    CP_METRIC_CORE_IOWAIT_NS,
    CP_METRIC_CORE_STOLEN_NS,
    CP_METRIC_CONTEXT_SWITCHES,
    CP_METRIC_SWAPPED_BYTES,
    CP_METRIC_MAJOR_FAULTS,
    CP_METRIC_DISK_READ_BYTES,
    CP_METRIC_DISK_WRITTEN_BYTES,
    CP_METRIC_DISK_BUSY_NS,
    CP_METRIC_DISK_REQUESTS,
    CP_METRIC_DISK_REQUEST_NS,
    CP_METRIC_NET_RECEIVED_BYTES,
    CP_METRIC_NET_SENT_BYTES,
    CP_METRIC_NET_DROPS,
    CP_METRIC_IB_RECEIVED_BYTES,
    CP_METRIC_IB_SENT_BYTES,
    CP_METRIC_IB_ERRORS,
    CP_METRIC_TCP_RECEIVED_BYTES,
    CP_METRIC_TCP_SENT_BYTES,
    CP_METRIC_TCP_RESENT_BYTES,
    CP_METRIC_NVLINK_RECEIVED_BYTES,
    CP_METRIC_NVLINK_SENT_BYTES,
    CP_METRIC_PROCESS_USER_NS,
    CP_METRIC_PROCESS_SYSTEM_NS,
    CP_METRIC_PROCESS_QUEUED_NS,  /* its main thread was ready, but had no core */
    CP_METRIC_PROCESS_BLOCKED_NS, /* its main thread slept uninterruptibly: for storage, mostly */
    CP_METRIC_COMMAND_USER_NS,
    CP_METRIC_COMMAND_SYSTEM_NS,
    CP_METRIC_COMMAND_READ_BYTES, /* through read() and its kin, from anywhere */
    CP_METRIC_COMMAND_WRITTEN_BYTES,
    CP_METRIC_COMMAND_STORAGE_READ_BYTES,
    CP_METRIC_COMMAND_STORAGE_WRITTEN_BYTES,

    CP_METRIC_FIRST_LEVEL = 64,
    CP_METRIC_MEMORY_USED_BYTES = CP_METRIC_FIRST_LEVEL,
    CP_METRIC_MEMORY_TOTAL_BYTES,
    CP_METRIC_PROCESS_RESIDENT_BYTES,
    CP_METRIC_COMMAND_RESIDENT_BYTES,
    CP_METRIC_GPU_USE_PERCENT,
    CP_METRIC_GPU_MEMORY_BYTES,
    CP_METRIC_GPU_POWER_MW,
    CP_METRIC_GPU_CLOCK_MHZ,
    CP_METRIC_LIMIT,
} CpHostMetric;

static inline bool cp_host_metric_is_level(CpHostMetric metric)
{
    return metric >= CP_METRIC_FIRST_LEVEL;
}

typedef struct {
    uint32_t id, metric;
} CpRecordSeries;

/* One reading of a source. A series that it does not list is unchanged since `since_ns`. */
typedef struct {
    int64_t since_ns;
    uint32_t count, padding;
} CpRecordValues;

typedef struct __attribute__((packed)) {
    uint32_t id;
    int64_t value; /* a level, or how much a total has grown */
} CpRecordChange;

/* Frames run from the innermost outwards: `kernel_depth` ids of kernel symbols (0 is unknown),
 * then addresses. Two timers of unrelated periods share the rate; see profile/sampler.c. */
typedef struct {
    int32_t pid, tid;
    uint16_t cpu, timer, kernel_depth, depth;
} CpRecordSample;

enum { CP_SAMPLE_TIMERS = 2, CP_BUILD_ID_BYTES = 20 };

/* The share of the sampling rate that a timer has. */
static inline double cp_sample_timer_share(int timer)
{
    return timer == 0 ? 0.4472135955 : 1 - 0.4472135955;
}

/* Executable memory. The build id, or failing that size and age, says which file it was. */
typedef struct {
    uint64_t start, length, offset;
    int64_t file_bytes, file_mtime_s;
    int32_t pid;
    uint32_t build_id_bytes;
    uint8_t build_id[CP_BUILD_ID_BYTES], padding[4];
} CpRecordMap;

typedef enum { CP_TASK_NAMED, CP_TASK_FORKED, CP_TASK_EXECUTED, CP_TASK_EXITED } CpTaskChange;

typedef struct {
    int32_t pid, tid, parent_pid;
    uint32_t change;
} CpRecordTask;

typedef struct {
    uint32_t id, padding;
} CpRecordName;

typedef struct {
    int64_t samples, gpu_work;
} CpRecordLost;

typedef struct {
    int64_t end_ns;
    int64_t bytes; /* -1 for a kernel */
    uint32_t name, device, stream, padding;
} CpRecordGpuWork;
