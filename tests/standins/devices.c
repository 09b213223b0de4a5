/* The stand-in's GPUs and errors. */
#include "config.h"
#include "tests/standins/internal.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int current_device;
static _Thread_local cudaError_t last_error;
static bool peer_enabled[CP_STANDIN_MAX_GPUS][CP_STANDIN_MAX_GPUS];

void cp_standin_misuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("CUDA stand-in: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

long cp_standin_setting(const char *variable, long otherwise)
{
    const char *value = getenv(variable);
    return value && *value ? strtol(value, NULL, 10) : otherwise;
}

/* Fills `physical` with the GPUs that CUDA_VISIBLE_DEVICES leaves, and counts them. */
static int list_visible(int physical[static CP_STANDIN_MAX_GPUS])
{
    long installed = cp_standin_setting("CP_STANDIN_GPUS", 1);
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    int count = 0;
    for (; count < installed && count < CP_STANDIN_MAX_GPUS; count++) {
        physical[count] = count;
        if (!list)
            continue;
        char *end;
        physical[count] = (int)strtol(list, &end, 10);
        if (end == list || physical[count] < 0 || physical[count] >= installed)
            break;
        list = end + (*end == ',');
    }
    return count;
}

int cp_standin_gpus(void)
{
    int physical[CP_STANDIN_MAX_GPUS];
    return list_visible(physical);
}

static int pci_bus_of(int device)
{
    int physical[CP_STANDIN_MAX_GPUS] = {0};
    list_visible(physical);
    return 0x1a + physical[device];
}

int cp_standin_current_device(void)
{
    return current_device;
}

size_t cp_standin_gpu_bytes(void)
{
    return (size_t)cp_standin_setting("CP_STANDIN_GPU_MIB", 64) << 20;
}

cudaError_t cp_standin_fail(cudaError_t status)
{
    return last_error = status;
}

/* CP_STANDIN_FAIL is FUNCTION:CODE[:CALLS-THAT-SUCCEED-FIRST]. */
static cudaError_t injected_error(const char *function)
{
    static long calls;
    const char *plan = getenv("CP_STANDIN_FAIL");
    if (!plan)
        return cudaSuccess;
    size_t length = strcspn(plan, ":");
    bool named = strncmp(plan, function, length) == 0 &&
                 (function[length] == '\0' || function[length] == '_');
    if (!plan[length] || !(named || *plan == '*'))
        return cudaSuccess;
    char *end;
    long code = strtol(plan + length + 1, &end, 10);
    long spared = *end == ':' ? strtol(end + 1, NULL, 10) : 0;
    return calls++ < spared ? cudaSuccess : cp_standin_fail((cudaError_t)code);
}

void cp_standin_lock(void)
{
    pthread_mutex_lock(&lock);
}

void cp_standin_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

cudaError_t cp_standin_enter(const char *function)
{
    cp_standin_lock();
    cudaError_t injected = injected_error(function);
    if (injected == cudaSuccess && cp_standin_gpus() == 0)
        return cp_standin_fail(cudaErrorNoDevice);
    return injected;
}

void cp_standin_leave(const cudaError_t *entry)
{
    (void)entry;
    cp_standin_unlock();
}

static bool exists(int device)
{
    return device >= 0 && device < cp_standin_gpus();
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t status = last_error;
    last_error = cudaSuccess;
    return status;
}

const char *cudaGetErrorName(cudaError_t error)
{
    static _Thread_local char name[32];
    snprintf(name, sizeof name, "cudaError%d", (int)error);
    return name;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorNoDevice           ? "no stand-in GPU"
           : error == cudaErrorMemoryAllocation ? "out of stand-in memory"
                                                : "stand-in error";
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion)
{
    *runtimeVersion = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    return cudaRuntimeGetVersion(driverVersion);
}

cudaError_t cudaGetDeviceCount(int *count)
{
    CP_STANDIN_ENTER;
    *count = cp_standin_gpus();
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    CP_STANDIN_ENTER;
    if (!exists(device))
        return cp_standin_fail(cudaErrorInvalidDevice);
    current_device = device;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    CP_STANDIN_ENTER;
    *device = current_device;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    CP_STANDIN_ENTER;
    if (!exists(device))
        return cp_standin_fail(cudaErrorInvalidDevice);
    *prop = (struct cudaDeviceProp){
        .name = "Stand-in GPU",
        .uuid = {{(char)pci_bus_of(device)}},
        .major = 9,
        .totalGlobalMem = cp_standin_gpu_bytes(),
        .sharedMemPerMultiprocessor = 16 << 10,
        .l2CacheSize = 256 << 10,
        .memoryBusWidth = 5120,
        .multiProcessorCount = 2,
        .maxThreadsPerBlock = 1024,
        .maxThreadsPerMultiProcessor = 2048,
        .pciBusID = pci_bus_of(device),
        .unifiedAddressing = 1,
    };
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device)
{
    CP_STANDIN_ENTER;
    if (!exists(device))
        return cp_standin_fail(cudaErrorInvalidDevice);
    if (attr != cudaDevAttrMemoryClockRate)
        cp_standin_misuse("device attribute %d has no stand-in", (int)attr);
    *value = 2619000;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char *pciBusId, int len, int device)
{
    CP_STANDIN_ENTER;
    if (!exists(device))
        return cp_standin_fail(cudaErrorInvalidDevice);
    snprintf(pciBusId, (size_t)len, "0000:%02X:00.0", (unsigned)pci_bus_of(device));
    return cudaSuccess;
}

static bool can_reach(int device, int peer)
{
    return device != peer && !cp_standin_setting("CP_STANDIN_NO_PEER_ACCESS", 0);
}

cudaError_t cudaDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice)
{
    CP_STANDIN_ENTER;
    if (!exists(device) || !exists(peerDevice))
        return cp_standin_fail(cudaErrorInvalidDevice);
    *canAccessPeer = can_reach(device, peerDevice);
    return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned int flags)
{
    CP_STANDIN_ENTER;
    if (flags != 0 || !exists(peerDevice) || !can_reach(current_device, peerDevice))
        return cp_standin_fail(cudaErrorInvalidDevice);
    if (peer_enabled[current_device][peerDevice])
        return cp_standin_fail(cudaErrorPeerAccessAlreadyEnabled);
    peer_enabled[current_device][peerDevice] = true;
    return cudaSuccess;
}

cudaError_t cudaDeviceDisablePeerAccess(int peerDevice)
{
    CP_STANDIN_ENTER;
    if (!exists(peerDevice) || !peer_enabled[current_device][peerDevice])
        return cp_standin_fail(cudaErrorPeerAccessNotEnabled);
    peer_enabled[current_device][peerDevice] = false;
    return cudaSuccess;
}

bool cp_standin_may_touch(int device, int owner)
{
    return device == owner || peer_enabled[device][owner];
}
