/* The stand-in's kernel launches, and the functions that nvcc's objects call to announce theirs. */
#include "config.h"
#include "tests/standins/internal.h"
#include "tests/standins/kernel.h"

#include <string.h>

enum { MAX_KERNELS = 128, MAX_ARGUMENT_BYTES = 4096 };

typedef struct {
    const char *name;
    void (*thread)(const void *arguments);
    size_t argument_bytes;
    const void *entry; /* the program's handle for it */
} Kernel;

typedef struct {
    const Kernel *kernel;
    unsigned blocks, threads;
    _Alignas(16) unsigned char arguments[MAX_ARGUMENT_BYTES];
} Launch;

CpStandinIndex gridDim, blockDim, blockIdx, threadIdx;
static Kernel kernels[MAX_KERNELS];
static int kernel_count;

void cp_standin_add_kernel(const char *name, void (*thread)(const void *), size_t argument_bytes)
{
    if (kernel_count == MAX_KERNELS || argument_bytes > MAX_ARGUMENT_BYTES)
        cp_standin_misuse("kernel %s is one too many, or has over 4 KiB of arguments", name);
    kernels[kernel_count++] = (Kernel){name, thread, argument_bytes, NULL};
}

static const Kernel *kernel_of(const void *entry)
{
    for (int i = 0; i < kernel_count; i++)
        if (kernels[i].entry == entry)
            return &kernels[i];
    cp_standin_misuse("a kernel has no host version: add its file to STANDIN_KERNELS");
}

/* Backwards, since no kernel may count on the order of its threads. */
static void run(const void *data)
{
    const Launch *launch = data;
    gridDim.x = launch->blocks;
    blockDim.x = launch->threads;
    for (blockIdx.x = gridDim.x; blockIdx.x-- > 0;)
        for (threadIdx.x = blockDim.x; threadIdx.x-- > 0;)
            launch->kernel->thread(launch->arguments);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): CUDA's are globals here.
cudaError_t cudaLaunchKernel(const void *func, dim3 grid, dim3 block, void **args, size_t sharedMem,
                             cudaStream_t stream)
{
    CP_STANDIN_ENTER;
    if (grid.x == 0 || grid.x > INT32_MAX || block.x == 0 || block.x > 1024)
        return cp_standin_fail(cudaErrorInvalidConfiguration);
    if (grid.y != 1 || grid.z != 1 || block.y != 1 || block.z != 1 || sharedMem != 0)
        cp_standin_misuse("only one-dimensional kernels without shared memory run here");
    int device = cp_standin_device_of_stream(stream);
    if (device != cp_standin_current_device())
        cp_standin_misuse("a kernel went to a stream of GPU %d while GPU %d was current", device,
                          cp_standin_current_device());

    Launch launch;
    launch.kernel = kernel_of(func);
    launch.blocks = grid.x;
    launch.threads = block.x;
    size_t bytes = launch.kernel->argument_bytes;
    memcpy(launch.arguments, args[0], bytes);
    cp_standin_check_pointers(device, launch.arguments, bytes);
    cudaError_t status =
        cp_standin_enqueue(stream, run, &launch, offsetof(Launch, arguments) + bytes);
    if (cp_standin_setting("CUDA_LAUNCH_BLOCKING", 0) && !cp_standin_is_capturing(stream))
        cp_standin_finish_stream(stream);
    return status;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func)
{
    CP_STANDIN_ENTER;
    kernel_of(func);
    *attr = (struct cudaFuncAttributes){.maxThreadsPerBlock = 1024};
    return cudaSuccess;
}

/* No public header declares these. Only the names of kernels matter here. */
void **__cudaRegisterFatBinary(void *image);
void __cudaRegisterFunction(void **module, const char *entry, char *mangled, const char *name);

void **__cudaRegisterFatBinary(void *image)
{
    return image;
}

void __cudaRegisterFunction(void **module, const char *entry, char *mangled, const char *name)
{
    (void)module;
    (void)mangled;
    for (int i = 0; i < kernel_count; i++)
        if (strcmp(kernels[i].name, name) == 0)
            kernels[i].entry = entry;
}

#define IGNORED(function)                                                                          \
    void function(void);                                                                           \
    void function(void)                                                                            \
    {                                                                                              \
    }
IGNORED(__cudaRegisterFatBinaryEnd)
IGNORED(__cudaUnregisterFatBinary)
IGNORED(__cudaRegisterVar)

/* What nvcc's own launch stubs link to. They are never called: launches go by cp_cuda_launch. */
#define UNUSED(function)                                                                           \
    void function(void);                                                                           \
    void function(void)                                                                            \
    {                                                                                              \
        cp_standin_misuse(#function " has no stand-in");                                           \
    }
UNUSED(__cudaInitModule)
UNUSED(__cudaPopCallConfiguration)
UNUSED(__cudaGetKernel)
UNUSED(__cudaLaunchKernel)
