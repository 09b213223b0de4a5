/* Runs inside the recorded program, and writes its kernels and copies to a file of their own. */
#include "config.h"
#include "profile/cupti.h"

#include <cupti_activity.h>
#include <dlfcn.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/launch/background.h"
#include "profile/log.h"

enum { BUFFER_BYTES = 1 << 21, FLUSH_PERIOD_US = 500000, MAX_NAMES = 1 << 16 };

// clang-format off
#define CUPTI_FUNCTIONS(X) \
    X(cuptiGetResultString) \
    X(cuptiActivityRegisterTimestampCallback) \
    X(cuptiActivityRegisterCallbacks) \
    X(cuptiActivityEnable) \
    X(cuptiActivityGetNextRecord) \
    X(cuptiActivityGetNumDroppedRecords) \
    X(cuptiActivityFlushAll)
// clang-format on

static struct {
#define MEMBER(name) __typeof__(name) *(name);
    CUPTI_FUNCTIONS(MEMBER)
#undef MEMBER
} cupti;

typedef struct {
    const char *text;
    uint32_t id;
} Name;

static struct {
    pthread_mutex_t writing, flushing;
    pid_t pid; /* a forked child has none of our threads, and must keep out */
    CpLog *log;
    void *names; /* a tsearch tree of Name */
    uint32_t name_count;
    bool finished;
} tracer = {.writing = PTHREAD_MUTEX_INITIALIZER, .flushing = PTHREAD_MUTEX_INITIALIZER};

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const Name *)left)->text, ((const Name *)right)->text);
}

/* 0 stands for a name that there was no room for. */
static uint32_t identify_name(const char *text)
{
    Name **found = tfind(&(Name){.text = text}, &tracer.names, compare_names);
    if (found)
        return (*found)->id;
    size_t bytes = strlen(text) + 1;
    Name *name = tracer.name_count < MAX_NAMES ? malloc(sizeof *name + bytes) : NULL;
    if (!name)
        return 0;
    *name = (Name){.text = memcpy(name + 1, text, bytes), .id = ++tracer.name_count};
    tsearch(name, &tracer.names, compare_names);
    const CpRecordName body = {.id = name->id};
    cp_log_write_text(tracer.log, CP_RECORD_GPU_NAME, 0, &body, sizeof body, text);
    return body.id;
}

static void write_work(const char *name, uint64_t start_ns, uint64_t end_ns, int64_t bytes,
                       uint32_t device, uint32_t stream)
{
    if (start_ns == 0 || end_ns < start_ns) { /* flushed before it had finished */
        const CpRecordLost lost = {.gpu_work = 1};
        cp_log_write(tracer.log, CP_RECORD_LOST, 0, &lost, sizeof lost, NULL, 0);
        return;
    }
    const CpRecordGpuWork work = {.end_ns = (int64_t)end_ns,
                                  .bytes = bytes,
                                  .name = name ? identify_name(name) : 0,
                                  .device = device,
                                  .stream = stream};
    cp_log_write(tracer.log, CP_RECORD_GPU_WORK, (int64_t)start_ns, &work, sizeof work, NULL, 0);
}

static const char *name_copy(uint8_t kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return "copy host to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return "copy device to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return "copy host to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return "copy peer to peer";
    default:
        return "copy within device";
    }
}

static void write_device(const CUpti_ActivityDevice2 *device)
{
    char uuid[48] = "GPU", *end = uuid + strlen(uuid);
    for (int i = 0; i < 16; i++)
        end += sprintf(end, "%s%02x", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
                       (unsigned char)device->uuid.bytes[i]);
    const CpRecordName body = {.id = device->id};
    cp_log_write_text(tracer.log, CP_RECORD_GPU_DEVICE, 0, &body, sizeof body, uuid);
}

/* Each release of CUPTI adds to the end of these records, so the old types read all of them. */
static void write_activity(const CUpti_Activity *activity)
{
    const CUpti_ActivityKernel4 *kernel = (const void *)activity;
    const CUpti_ActivityMemcpy3 *copy = (const void *)activity;
    const CUpti_ActivityMemcpyPtoP2 *peer = (const void *)activity;
    const CUpti_ActivityMemset2 *fill = (const void *)activity;
    if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        write_work(kernel->name, kernel->start, kernel->end, -1, kernel->deviceId,
                   kernel->streamId);
    else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        write_work(name_copy(copy->copyKind), copy->start, copy->end, (int64_t)copy->bytes,
                   copy->deviceId, copy->streamId);
    else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        write_work(name_copy(peer->copyKind), peer->start, peer->end, (int64_t)peer->bytes,
                   peer->deviceId, peer->streamId);
    else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET)
        write_work("memset", fill->start, fill->end, (int64_t)fill->bytes, fill->deviceId,
                   fill->streamId);
    else if (activity->kind == CUPTI_ACTIVITY_KIND_DEVICE)
        write_device((const void *)activity);
}

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *bytes, size_t *max_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *max_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                                 size_t used_bytes)
{
    (void)bytes;
    if (getpid() == tracer.pid) {
        size_t dropped = 0;
        cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
        const CpRecordLost lost = {.gpu_work = (int64_t)dropped};
        pthread_mutex_lock(&tracer.writing);
        for (CUpti_Activity *activity = NULL;
             cupti.cuptiActivityGetNextRecord(buffer, used_bytes, &activity) == CUPTI_SUCCESS;)
            write_activity(activity);
        if (dropped)
            cp_log_write(tracer.log, CP_RECORD_LOST, 0, &lost, sizeof lost, NULL, 0);
        cp_log_flush(tracer.log);
        pthread_mutex_unlock(&tracer.writing);
    }
    free(buffer);
}

static uint64_t CUPTIAPI read_clock(void)
{
    return (uint64_t)cp_clock_now_ns();
}

/* CUPTI by itself hands over only full buffers, which a kill would lose. */
static void *flush_periodically(void *unused)
{
    for (bool finished = false; !finished;) {
        usleep(FLUSH_PERIOD_US);
        pthread_mutex_lock(&tracer.flushing);
        finished = tracer.finished;
        if (!finished)
            cupti.cuptiActivityFlushAll(0);
        pthread_mutex_unlock(&tracer.flushing);
    }
    return unused;
}

static void flush_at_exit(void)
{
    if (getpid() != tracer.pid)
        return;
    pthread_mutex_lock(&tracer.flushing);
    tracer.finished = true;
    cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    pthread_mutex_unlock(&tracer.flushing);
}

/* The program's own copy if it has one, as PyTorch does, since a process can use only one. These
 * are the releases whose records have been compared with the types above. */
static bool load_cupti(void)
{
    static const char *const names[] = {"libcupti.so.13", "libcupti.so.12"};
    const int count = sizeof names / sizeof *names;
    void *library = NULL;
    for (int i = 0; i < 2 * count && !library; i++)
        library = dlopen(names[i % count], RTLD_NOW | RTLD_LOCAL | (i < count ? RTLD_NOLOAD : 0));
#define LOAD(name) &&(cupti.name = dlsym(library, #name))
    return library CUPTI_FUNCTIONS(LOAD);
#undef LOAD
}

static CUptiResult enable_activities(void)
{
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
    CUptiResult result = cupti.cuptiActivityRegisterTimestampCallback(read_clock);
    if (result == CUPTI_SUCCESS)
        result = cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && result == CUPTI_SUCCESS; i++)
        result = cupti.cuptiActivityEnable(kinds[i]);
    return result;
}

int InitializeInjection(void)
{
    const char *folder = getenv(CP_CUPTI_FOLDER_VARIABLE);
    if (!folder || tracer.log || !(tracer.log = cp_log_open(folder, "gpu", false, NULL)))
        return 1;
    tracer.pid = getpid();
    bool loaded = load_cupti();
    CUptiResult result = loaded ? enable_activities() : CUPTI_SUCCESS;
    const char *cause = "an unknown error";
    if (result != CUPTI_SUCCESS)
        cupti.cuptiGetResultString(result, &cause);

    pthread_mutex_lock(&tracer.writing);
    if (!loaded)
        cp_log_note(tracer.log, CP_PROFILE_GPU_WORK_SOURCE,
                    "no libcupti.so.12 or .13; add CUDA's extras/CUPTI/lib64 to LD_LIBRARY_PATH");
    else if (result != CUPTI_SUCCESS)
        cp_log_note(tracer.log, CP_PROFILE_GPU_WORK_SOURCE,
                    "CUPTI refuses: %s; run without another profiler, and with a CUPTI no newer "
                    "than the driver",
                    cause);
    cp_log_flush(tracer.log);
    pthread_mutex_unlock(&tracer.writing);
    if (loaded && result == CUPTI_SUCCESS) {
        cp_background_start(flush_periodically);
        atexit(flush_at_exit);
    }
    return 1;
}
