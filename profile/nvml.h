/* The part of NVML's binary interface that the recorder uses, so that it builds without CUDA. */
#pragma once

enum {
    CP_NVML_SUCCESS = 0,
    CP_NVML_CLOCK_SM = 1,
    CP_NVML_NVLINK_SENT_KIB = 138,
    CP_NVML_NVLINK_RECEIVED_KIB = 139,
};

typedef struct CpNvmlDeviceHandle *CpNvmlDevice;

typedef struct {
    unsigned gpu, memory;
} CpNvmlUtilization;

typedef struct {
    unsigned long long total, free, used;
} CpNvmlMemory;

typedef struct {
    unsigned id, scope;
    long long timestamp_us, latency_us;
    int value_type, result;
    unsigned long long value;
} CpNvmlField;

int nvmlInit_v2(void);
int nvmlShutdown(void);
const char *nvmlErrorString(int result);
int nvmlDeviceGetCount_v2(unsigned *count);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, CpNvmlDevice *device);
int nvmlDeviceGetUUID(CpNvmlDevice device, char *uuid, unsigned length);
int nvmlDeviceGetName(CpNvmlDevice device, char *name, unsigned length);
int nvmlDeviceGetUtilizationRates(CpNvmlDevice device, CpNvmlUtilization *use);
int nvmlDeviceGetMemoryInfo(CpNvmlDevice device, CpNvmlMemory *memory);
int nvmlDeviceGetPowerUsage(CpNvmlDevice device, unsigned *milliwatts);
int nvmlDeviceGetClockInfo(CpNvmlDevice device, int clock, unsigned *megahertz);
int nvmlDeviceGetFieldValues(CpNvmlDevice device, int count, CpNvmlField *fields);

// clang-format off
#define CP_NVML_FUNCTIONS(X) \
    X(nvmlInit_v2) \
    X(nvmlShutdown) \
    X(nvmlErrorString) \
    X(nvmlDeviceGetCount_v2) \
    X(nvmlDeviceGetHandleByIndex_v2) \
    X(nvmlDeviceGetUUID) \
    X(nvmlDeviceGetName) \
    X(nvmlDeviceGetUtilizationRates) \
    X(nvmlDeviceGetMemoryInfo) \
    X(nvmlDeviceGetPowerUsage) \
    X(nvmlDeviceGetClockInfo) \
    X(nvmlDeviceGetFieldValues)
// clang-format on
