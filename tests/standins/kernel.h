/* Include this and then a .cu file, to give the stand-in that file's kernels. */
#pragma once
#include <cuda_runtime_api.h>
#include <stddef.h>

#include "bench/cuda/kernel.h"

typedef struct {
    unsigned x;
} CpStandinIndex;

/* Kernels run one at a time, under the stand-in's lock. */
extern CpStandinIndex gridDim, blockDim, blockIdx, threadIdx;

void cp_standin_add_kernel(const char *name, void (*thread)(const void *), size_t argument_bytes);

#define atomicAdd(address, value) __atomic_fetch_add(address, value, __ATOMIC_RELAXED)

#define CP_KERNEL(name, Arguments, arguments)                                                      \
    static inline void name##_thread(const Arguments arguments);                                   \
    static void name##_untyped(const void *untyped)                                                \
    {                                                                                              \
        name##_thread(*(const Arguments *)untyped);                                                \
    }                                                                                              \
    __attribute__((constructor)) static void name##_add(void)                                      \
    {                                                                                              \
        cp_standin_add_kernel(#name "_entry", name##_untyped, sizeof(Arguments));                  \
    }                                                                                              \
    static inline void name##_thread(const Arguments arguments)
