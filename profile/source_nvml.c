/* GPU load from NVML, which comes with the driver and so is loaded at run time. */
#include "config.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "profile/nvml.h"
#include "profile/source.h"

typedef struct {
    void *library;
    unsigned count;
#define MEMBER(name) __typeof__(name) *(name);
    CP_NVML_FUNCTIONS(MEMBER)
#undef MEMBER
} Nvml;

static bool load(Nvml *nvml)
{
    nvml->library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
#define LOAD(name) &&(nvml->name = dlsym(nvml->library, #name))
    return nvml->library CP_NVML_FUNCTIONS(LOAD);
#undef LOAD
}

static void describe_gpus(CpLog *log, const Nvml *nvml)
{
    for (unsigned i = 0; i < nvml->count; i++) {
        CpNvmlDevice device;
        CpNvmlUtilization use;
        char uuid[96] = "", name[96] = "";
        int result = nvml->nvmlDeviceGetHandleByIndex_v2(i, &device);
        if (result == CP_NVML_SUCCESS) {
            nvml->nvmlDeviceGetUUID(device, uuid, sizeof uuid);
            nvml->nvmlDeviceGetName(device, name, sizeof name);
            cp_log_fact(log, "gpu", "%u %s %s", i, uuid, name);
            result = nvml->nvmlDeviceGetUtilizationRates(device, &use);
        }
        if (result != CP_NVML_SUCCESS)
            cp_log_note(log, "GPU load", "GPU %u gives none: %s; see nvidia-smi (MIG hides it)", i,
                        nvml->nvmlErrorString(result));
    }
}

static bool start(CpLog *log, Nvml *nvml)
{
    if (!load(nvml)) {
        cp_log_note(log, "GPU load",
                    "no usable libnvidia-ml.so.1; if there are GPUs, install NVIDIA's driver or "
                    "pass it into the container");
        return false;
    }
    int result = nvml->nvmlInit_v2();
    if (result != CP_NVML_SUCCESS) {
        cp_log_note(log, "GPU load", "NVML does not start: %s; see what nvidia-smi says",
                    nvml->nvmlErrorString(result));
        return false;
    }
    if (nvml->nvmlDeviceGetCount_v2(&nvml->count) != CP_NVML_SUCCESS || nvml->count == 0) {
        cp_log_note(log, "GPU load", "NVML sees no GPU; ask Slurm for some with --gpus-per-node");
        nvml->nvmlShutdown();
        return false;
    }
    return true;
}

/* The library stays loaded: its threads may outlive nvmlShutdown. */
static bool open_gpus(CpSourceContext *context, void **state)
{
    Nvml *nvml = calloc(1, sizeof *nvml);
    if (!nvml || !start(context->log, nvml)) {
        free(nvml);
        return false;
    }
    describe_gpus(context->log, nvml);
    *state = nvml;
    return true;
}

static void read_nvlink(CpCounters *counters, const Nvml *nvml, CpNvmlDevice device,
                        const char *gpu)
{
    CpNvmlField fields[] = {{.id = CP_NVML_NVLINK_SENT_KIB, .scope = UINT_MAX},
                            {.id = CP_NVML_NVLINK_RECEIVED_KIB, .scope = UINT_MAX}};
    if (nvml->nvmlDeviceGetFieldValues(device, 2, fields) != CP_NVML_SUCCESS)
        return;
    for (int i = 0; i < 2; i++)
        if (fields[i].result == CP_NVML_SUCCESS)
            cp_counters_read(counters,
                             i == 0 ? CP_METRIC_NVLINK_SENT_BYTES : CP_METRIC_NVLINK_RECEIVED_BYTES,
                             gpu, (int64_t)(fields[i].value * 1024));
}

static void read_gpus(CpSourceContext *context, void *state)
{
    const Nvml *nvml = state;
    CpCounters *counters = context->counters;
    for (unsigned i = 0; i < nvml->count; i++) {
        CpNvmlDevice device;
        CpNvmlUtilization use;
        CpNvmlMemory memory;
        unsigned value;
        char gpu[16];
        snprintf(gpu, sizeof gpu, "%u", i);
        if (nvml->nvmlDeviceGetHandleByIndex_v2(i, &device) != CP_NVML_SUCCESS)
            continue;
        if (nvml->nvmlDeviceGetUtilizationRates(device, &use) == CP_NVML_SUCCESS)
            cp_counters_read(counters, CP_METRIC_GPU_USE_PERCENT, gpu, use.gpu);
        if (nvml->nvmlDeviceGetMemoryInfo(device, &memory) == CP_NVML_SUCCESS)
            cp_counters_read(counters, CP_METRIC_GPU_MEMORY_BYTES, gpu, (int64_t)memory.used);
        if (nvml->nvmlDeviceGetPowerUsage(device, &value) == CP_NVML_SUCCESS)
            cp_counters_read(counters, CP_METRIC_GPU_POWER_MW, gpu, value);
        if (nvml->nvmlDeviceGetClockInfo(device, CP_NVML_CLOCK_SM, &value) == CP_NVML_SUCCESS)
            cp_counters_read(counters, CP_METRIC_GPU_CLOCK_MHZ, gpu, value);
        read_nvlink(counters, nvml, device, gpu);
    }
}

static void close_gpus(void *state)
{
    Nvml *nvml = state;
    nvml->nvmlShutdown();
    free(nvml);
}

const CpSource cp_source_nvml = {.open = open_gpus, .read = read_gpus, .close = close_gpus};
