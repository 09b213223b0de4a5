/* Stands in for libnvidia-ml.so.1, with two GPUs of which the second is busy. It aborts on a call
 * out of order. CP_STANDIN_NVML is "no-driver" or "mig" for those faults. */
#include "config.h"

#include <assert.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/nvml.h"

enum { GPUS = 2, NOT_SUPPORTED = 3, DRIVER_NOT_LOADED = 9 };

struct CpNvmlDeviceHandle {
    unsigned index;
    unsigned long long readings;
};

static struct CpNvmlDeviceHandle devices[GPUS] = {{0, 0}, {1, 0}};
static bool is_running;

static bool has_fault(const char *name)
{
    const char *fault = getenv("CP_STANDIN_NVML");
    return fault && strcmp(fault, name) == 0;
}

static unsigned index_of(CpNvmlDevice device)
{
    assert(is_running && (device == &devices[0] || device == &devices[1]));
    return device->index;
}

int nvmlInit_v2(void)
{
    is_running = !has_fault("no-driver");
    return is_running ? CP_NVML_SUCCESS : DRIVER_NOT_LOADED;
}

int nvmlShutdown(void)
{
    assert(is_running);
    is_running = false;
    return CP_NVML_SUCCESS;
}

const char *nvmlErrorString(int result)
{
    return result == DRIVER_NOT_LOADED ? "Driver Not Loaded" : "Not Supported";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    assert(is_running);
    *count = GPUS;
    return CP_NVML_SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, CpNvmlDevice *device)
{
    assert(is_running && index < GPUS);
    *device = &devices[index];
    return CP_NVML_SUCCESS;
}

int nvmlDeviceGetUUID(CpNvmlDevice device, char *uuid, unsigned length)
{
    snprintf(uuid, length, "GPU-f0010203-0405-0607-0809-0a0b0c0d0e%02x", index_of(device));
    return CP_NVML_SUCCESS;
}

int nvmlDeviceGetName(CpNvmlDevice device, char *name, unsigned length)
{
    snprintf(name, length, "Stand-in %u", index_of(device));
    return CP_NVML_SUCCESS;
}

int nvmlDeviceGetUtilizationRates(CpNvmlDevice device, CpNvmlUtilization *use)
{
    *use = (CpNvmlUtilization){.gpu = 80 * index_of(device), .memory = 5};
    return has_fault("mig") ? NOT_SUPPORTED : CP_NVML_SUCCESS;
}

int nvmlDeviceGetMemoryInfo(CpNvmlDevice device, CpNvmlMemory *memory)
{
    unsigned long long used = (1ULL + 5ULL * index_of(device)) << 30;
    *memory = (CpNvmlMemory){.total = 80ULL << 30, .free = (80ULL << 30) - used, .used = used};
    return CP_NVML_SUCCESS;
}

int nvmlDeviceGetPowerUsage(CpNvmlDevice device, unsigned *milliwatts)
{
    *milliwatts = 70000 + 330000 * index_of(device);
    return CP_NVML_SUCCESS;
}

int nvmlDeviceGetClockInfo(CpNvmlDevice device, int clock, unsigned *megahertz)
{
    assert(clock == 1);
    *megahertz = 345 + 1600 * index_of(device);
    return CP_NVML_SUCCESS;
}

/* After its first reading, the second GPU has sent 3 KiB more and received 4. */
int nvmlDeviceGetFieldValues(CpNvmlDevice device, int count, CpNvmlField *fields)
{
    for (CpNvmlField *field = fields; field < fields + count; field++) {
        assert((field->id == 138 || field->id == 139) && field->scope == UINT_MAX);
        field->result = index_of(device) == 1 ? CP_NVML_SUCCESS : NOT_SUPPORTED;
        field->value = 1000 + (device->readings ? field->id - 135 : 0);
    }
    device->readings++;
    return CP_NVML_SUCCESS;
}
