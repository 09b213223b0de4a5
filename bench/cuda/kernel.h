/* How a kernel is written so that C can launch it and the tests can run it on the host.
 *
 *     CP_DECLARE_KERNEL(cp_fill_kernel);             in a header
 *     CP_KERNEL(cp_fill_kernel, CpFill, fill) {...}  in a .cu file
 *
 * A kernel takes one struct, has a one-dimensional grid, and keeps to what C and CUDA C++ share,
 * without barriers or shared memory: tests/standins/ compiles the .cu file itself as C. */
#pragma once
#include <stdint.h>

#include "core/clock.h"

typedef struct {
    const void *entry;
} CpKernel;

#ifdef __CUDACC__

/* An inline function for both the GPU and the host. */
#define CP_BODY static __host__ __device__ __forceinline__

#define CP_DECLARE_KERNEL(name) extern "C" const CpKernel name
#define CP_KERNEL(name, Arguments, arguments)                                                      \
    extern "C" __global__ void name##_entry(const Arguments arguments);                            \
    extern "C" const CpKernel name = {(const void *)name##_entry};                                 \
    extern "C" __global__ void name##_entry(const Arguments arguments)

#else

#define CP_BODY static inline __attribute__((always_inline))
#define CP_DECLARE_KERNEL(name) extern const CpKernel name

#endif

#ifdef __CUDA_ARCH__

/* Before a short loop whose arrays must stay in registers. */
#define CP_UNROLL _Pragma("unroll")

/* For a pointer that was itself loaded from memory, of which the compiler knows nothing. */
#define CP_IN_GLOBAL_MEMORY(pointer) __builtin_assume(__isGlobal(pointer))

/* On some GPUs this ticks only once a microsecond. */
CP_BODY int64_t cp_body_now_ns(void)
{
    int64_t now_ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now_ns) : : "memory");
    return now_ns;
}

#else

#define CP_UNROLL
#define CP_IN_GLOBAL_MEMORY(pointer) (void)(pointer)

CP_BODY int64_t cp_body_now_ns(void)
{
    return cp_clock_now_ns();
}

#endif
