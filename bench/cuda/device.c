#include "config.h"
#include "bench/cuda/device.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "bench/cuda/presence.h"

static const char *remedy_for(cudaError_t status)
{
    switch (status) {
    case cudaErrorNoDevice:
        return "ask Slurm for GPUs (--gpus-per-node), and check CUDA_VISIBLE_DEVICES and that "
               "nvidia-smi lists them";
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
        return "install an NVIDIA driver as new as this CUDA, or give the container the host's";
    case cudaErrorSystemDriverMismatch:
    case cudaErrorCompatNotSupportedOnDevice:
        return "the driver's libraries and its kernel module differ: reload the module or reboot";
    case cudaErrorSystemNotReady:
        return "start nvidia-fabricmanager";
    case cudaErrorDevicesUnavailable:
        return "another process holds the GPU: look at nvidia-smi and its compute mode";
    case cudaErrorMemoryAllocation:
        return "lower the largest size, or end the other processes that nvidia-smi lists";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
        return "build again with this GPU's architecture in CUDA_ARCHS";
    case cudaErrorECCUncorrectable:
    case cudaErrorNvlinkUncorrectable:
        return "the hardware is faulty: drain the node, and look for Xid lines in dmesg";
    default:
        return "check nvidia-smi, and look for Xid lines in dmesg";
    }
}

void cp_cuda_explain(cudaError_t status, CpError *explained)
{
    cp_error_set(explained, "%s (%s); %s", cudaGetErrorString(status), cudaGetErrorName(status),
                 remedy_for(status));
}

bool cp_cuda_succeeded(cudaError_t status, const char *call, CpError *error)
{
    if (status == cudaSuccess)
        return true;
    CpError explained;
    cp_cuda_explain(status, &explained);
    return cp_error_set(error, "%s: %.*s failed: %s", cp_this_host(), (int)strcspn(call, "("), call,
                        explained.text);
}

bool cp_cuda_device_of_rank(int local_rank, int *device, CpError *error)
{
    int visible = 0;
    if (!CP_CUDA(cudaGetDeviceCount(&visible), error))
        return false;
    bool shown_its_own = visible == 1 && cp_gpus_on_pci_bus() > local_rank;
    if (local_rank >= visible && !shown_its_own)
        return cp_error_set(error,
                            "%s: local rank %d has no GPU, since %d %s visible; start at most one "
                            "rank a GPU, or ask for more GPUs",
                            cp_this_host(), local_rank, visible, visible == 1 ? "is" : "are");
    *device = shown_its_own ? 0 : local_rank;
    return true;
}

bool cp_cuda_use(int device, CpError *error)
{
    int visible = 0;
    if (!CP_CUDA(cudaGetDeviceCount(&visible), error))
        return false;
    if (device < 0 || device >= visible)
        return cp_error_set(error, "%s: there is no GPU %d; choose from 0 to %d", cp_this_host(),
                            device, visible - 1);
    return CP_CUDA(cudaSetDevice(device), error);
}

/* An attribute, because CUDA 13 took the clock out of cudaDeviceProp. */
static double peak_gb_s(int device, int bus_bits)
{
    int clock_khz = 0;
    if (cudaDeviceGetAttribute(&clock_khz, cudaDevAttrMemoryClockRate, device) != cudaSuccess)
        cudaGetLastError();
    double transfers_per_s = 2e3 * clock_khz; /* on both edges of the clock */
    return clock_khz > 0 && bus_bits > 0 ? transfers_per_s * bus_bits / 8 / 1e9 : NAN;
}

bool cp_cuda_describe(int device, CpCudaDevice *described, CpError *error)
{
    struct cudaDeviceProp properties;
    int runtime = 0;
    *described = (CpCudaDevice){.index = device, .numa_node = -1};
    if (!CP_CUDA(cudaGetDeviceProperties(&properties, device), error) ||
        !CP_CUDA(cudaDeviceGetPCIBusId(described->bus_id, sizeof described->bus_id, device),
                 error) ||
        !CP_CUDA(cudaRuntimeGetVersion(&runtime), error))
        return false;

    snprintf(described->name, sizeof described->name, "%s", properties.name);
    described->uuid = properties.uuid;
    described->multiprocessors = properties.multiProcessorCount;
    described->memory_bytes = (int64_t)properties.totalGlobalMem;
    described->l1_bytes = (int64_t)properties.sharedMemPerMultiprocessor;
    described->l2_bytes = properties.l2CacheSize;
    described->peak_gb_s = peak_gb_s(device, properties.memoryBusWidth);
    snprintf(described->cuda_version, sizeof described->cuda_version, "%d.%d", runtime / 1000,
             runtime % 1000 / 10);
    cp_sysfs_read(described->driver_version, sizeof described->driver_version,
                  "module/nvidia/version");

    for (char *c = described->bus_id; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    char node[16];
    if (cp_sysfs_read(node, sizeof node, "bus/pci/devices/%s/numa_node", described->bus_id))
        described->numa_node = (int)strtol(node, NULL, 10);
    return true;
}

/* A launcher's processes on a host have one parent. The kernel keeps an abstract socket's name for
 * as long as this process lives, and leaves no file behind. */
bool cp_cuda_claim(const CpCudaDevice *device)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    int length = 1 + snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "commsperf-gpu-%d-",
                              (int)getppid());
    memcpy(name.sun_path + length, &device->uuid, sizeof device->uuid);
    int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return claim < 0 || bind(claim, (const struct sockaddr *)&name, sizeof name) == 0 ||
           errno != EADDRINUSE;
}

bool cp_cuda_launch(const CpKernel *kernel, unsigned blocks, unsigned threads,
                    const void *arguments, cudaStream_t stream, CpError *error)
{
    void *parameters[] = {(void *)arguments};
    dim3 grid = {blocks, 1, 1}, block = {threads, 1, 1};
    return CP_CUDA(cudaLaunchKernel(kernel->entry, grid, block, parameters, 0, stream), error);
}

bool cp_cuda_load(const CpKernel *kernel, CpError *error)
{
    struct cudaFuncAttributes attributes;
    return CP_CUDA(cudaFuncGetAttributes(&attributes, kernel->entry), error);
}
