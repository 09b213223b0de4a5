/* Stands in for libcupti. It writes the toolkit's newest record types, hands them over only on a
 * flush, and aborts on a call out of order. CUDA's GPU 0 is the NVML stand-in's GPU 1.
 * CP_STANDIN_CUPTI is "taken" or "drops" for those faults. */
#include "config.h"
#include "tests/profile/standin_cupti.h"

#include <assert.h>
#include <cupti_activity.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"

typedef union {
    CUpti_Activity head;
#if CUPTI_API_VERSION >= 130000
    CUpti_ActivityKernel10 kernel;
    CUpti_ActivityMemcpy6 copy;
#else
    CUpti_ActivityKernel9 kernel;
    CUpti_ActivityMemcpy5 copy;
#endif
    CUpti_ActivityMemcpyPtoP4 peer;
    CUpti_ActivityMemset4 fill;
    CUpti_ActivityDevice5 device;
} Record;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_TimestampCallbackFunc read_clock;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static bool enabled[CUPTI_ACTIVITY_KIND_COUNT];
static uint8_t *lent;
static size_t lent_bytes, used_bytes;

static bool has_fault(const char *name)
{
    const char *fault = getenv("CP_STANDIN_CUPTI");
    return fault && strcmp(fault, name) == 0;
}

static void add_record(const Record *record)
{
    pthread_mutex_lock(&lock);
    size_t max_records;
    if (enabled[record->head.kind] && !lent)
        request(&lent, &lent_bytes, &max_records);
    if (enabled[record->head.kind]) {
        assert(lent && (uintptr_t)lent % 8 == 0 && used_bytes + sizeof *record <= lent_bytes);
        memcpy(lent + used_bytes, record, sizeof *record);
        used_bytes += sizeof *record;
    }
    pthread_mutex_unlock(&lock);
}

#define FILL(part, activity)                                                                       \
    (record.part.kind = (activity), record.part.start = start_ns, record.part.end = end_ns,        \
     record.part.streamId = stream)

void cp_standin_cupti_add(const char *name, uint32_t stream, int64_t start_ns, int64_t end_ns,
                          uint64_t bytes)
{
    assert(!read_clock || llabs((int64_t)read_clock() - cp_clock_now_ns()) < 10000000000);
    Record record;
    memset(&record, 0, sizeof record);
    if (strcmp(name, "h2d") == 0) {
        FILL(copy, CUPTI_ACTIVITY_KIND_MEMCPY);
        record.copy.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
        record.copy.bytes = bytes;
    } else if (strcmp(name, "p2p") == 0) {
        FILL(peer, CUPTI_ACTIVITY_KIND_MEMCPY2);
        record.peer.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP;
        record.peer.bytes = bytes;
    } else if (strcmp(name, "memset") == 0) {
        FILL(fill, CUPTI_ACTIVITY_KIND_MEMSET);
        record.fill.bytes = bytes;
    } else {
        FILL(kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
        record.kernel.name = name;
    }
    add_record(&record);
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    assert(result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
    *str = "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp)
{
    read_clock = funcTimestamp;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed)
{
    request = requested;
    complete = completed;
    return has_fault("taken") ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    /* That kind would make the program's kernels run one at a time. */
    assert(read_clock && request && kind != CUPTI_ACTIVITY_KIND_KERNEL);
    enabled[kind] = true;
    if (kind == CUPTI_ACTIVITY_KIND_DEVICE) {
        Record record = {.device = {.kind = kind}};
        memcpy(record.device.uuid.bytes, "\xf0\1\2\3\4\5\6\7\10\11\12\13\14\15\16\1", 16);
        add_record(&record);
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t bytes, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(Record) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped)
{
    static bool was_asked;
    assert(!context && stream == 0);
    *dropped = has_fault("drops") && !was_asked ? 7 : 0;
    was_asked = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    assert(flags == 0 || flags == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    pthread_mutex_lock(&lock);
    if (lent)
        complete(NULL, 0, lent, lent_bytes, used_bytes);
    lent = NULL;
    used_bytes = 0;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}
