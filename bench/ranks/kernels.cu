#include "bench/ranks/kernels.h"

CP_KERNEL(cp_ranks_pattern_kernel, CpPatternWork, work)
{
    unsigned long long wrong = 0;
    int64_t stride = (int64_t)gridDim.x * blockDim.x;
    for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < work.count; i += stride) {
        uint64_t bits = cp_pattern_bits(&work.pattern, i);
        if (work.wrong)
            wrong += cp_element_load(work.elements, work.pattern.element_bytes, i) != bits;
        else
            cp_element_store(work.elements, work.pattern.element_bytes, i, bits);
    }
    if (wrong)
        atomicAdd(work.wrong, wrong);
}

CP_KERNEL(cp_ranks_busy_kernel, CpBusyWork, work)
{
    /* Never true, but the compiler cannot know. */
    if (cp_busy_work(work.units) < 0)
        *work.sink = 0;
}
