#include "config.h"
#include "bench/ranks/device.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/cuda/presence.h"
#include "bench/hostmemory.h"
#include "core/bytes.h"

/* Ordinary pages from the ordinary allocator, as an application's are. */
static bool allocate(CpDevice *device, int64_t bytes, char **buffer, CpError *error)
{
    (void)device;
    return posix_memalign((void **)buffer, (size_t)sysconf(_SC_PAGESIZE), (size_t)bytes) == 0 ||
           cp_error_set(error, "%s: cannot allocate %s; lower the largest size", cp_this_host(),
                        cp_bytes_format(bytes).text);
}

static void release(CpDevice *device, char *buffer)
{
    (void)device;
    free(buffer);
}

static bool set(CpDevice *device, char *buffer, int byte, int64_t bytes, CpError *error)
{
    (void)device, (void)error;
    cp_host_memory_fill(buffer, byte, bytes);
    return true;
}

static bool copy(CpDevice *device, char *to, const char *from, int64_t bytes, CpError *error)
{
    (void)device, (void)error;
    memcpy(to, from, (size_t)bytes);
    return true;
}

static int64_t within_period(int64_t count)
{
    return count < CP_PATTERN_PERIOD ? count : CP_PATTERN_PERIOD;
}

static bool fill(CpDevice *device, char *elements, int64_t count, const CpPattern *pattern,
                 CpError *error)
{
    int bytes = pattern->element_bytes;
    for (int64_t i = 0; i < within_period(count); i++)
        cp_element_store(elements, bytes, i, cp_pattern_bits(pattern, i));
    for (int64_t at = CP_PATTERN_PERIOD; at < count; at += CP_PATTERN_PERIOD)
        copy(device, elements + at * bytes, elements, within_period(count - at) * bytes, error);
    return true;
}

static bool compare(CpDevice *device, const char *elements, int64_t count, const CpPattern *pattern,
                    int64_t *wrong, CpError *error)
{
    static uint64_t period[CP_PATTERN_PERIOD];
    int bytes = pattern->element_bytes;
    fill(device, (char *)period, within_period(count), pattern, error);
    for (int64_t at = 0; at < count; at += CP_PATTERN_PERIOD) {
        int64_t length = within_period(count - at);
        if (memcmp(elements + at * bytes, period, (size_t)(length * bytes)) == 0)
            continue;
        for (int64_t i = 0; i < length; i++)
            *wrong += cp_element_load(elements, bytes, at + i) != cp_element_load(period, bytes, i);
    }
    return true;
}

static bool compute(CpDevice *device, int64_t units, CpError *error)
{
    (void)error;
    *(volatile float *)device->scratch = cp_busy_work(units);
    return true;
}

static bool wait_for_nothing(CpDevice *device, CpError *error)
{
    (void)device, (void)error;
    return true;
}

bool cp_device_open_host(CpDevice *device, CpError *error)
{
    static const CpDeviceOps ops = {allocate, release, set,     copy,
                                    fill,     compare, compute, wait_for_nothing};
    *device = (CpDevice){.ops = &ops, .gpu = -1};
    return allocate(device, CP_DEVICE_SCRATCH_BYTES, &device->scratch, error) &&
           set(device, device->scratch, 0, CP_DEVICE_SCRATCH_BYTES, error);
}
