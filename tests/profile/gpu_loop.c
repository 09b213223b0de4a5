/* Usage: gpu_loop STEPS. Plays the CUDA driver and a training job for the CUPTI stand-in. Of each
 * step's 20 ms, a copy takes 2, kernels 10 and NCCL 6, of which 2 are behind a kernel. */
#include "config.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "core/clock.h"
#include "tests/profile/standin_cupti.h"

static const int64_t ms = 1000000;

int main(int argc, char **argv)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialise)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    if (argc != 2 || (path && (!initialise || initialise() != 1)))
        return 2;

    int64_t now_ns = cp_clock_now_ns();
    cp_standin_cupti_add("memset", 7, now_ns - ms / 5, now_ns - ms / 10, 4096);
    cp_standin_cupti_add("p2p", 7, now_ns - ms / 10, now_ns, 1 << 20);
    for (long step = strtol(argv[1], NULL, 10); step > 0; step--) {
        cp_standin_cupti_add("h2d", 7, now_ns, now_ns + 2 * ms, 32 << 20);
        for (int64_t layer_ns = now_ns + 2 * ms; layer_ns < now_ns + 12 * ms; layer_ns += 2 * ms)
            cp_standin_cupti_add("_Z4gemmIfEvPT_", 7, layer_ns, layer_ns + 2 * ms, 0);
        cp_standin_cupti_add("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 13, now_ns + 10 * ms,
                             now_ns + 16 * ms, 0);
        now_ns += 20 * ms;
        const struct timespec end = {now_ns / (1000 * ms), now_ns % (1000 * ms)};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
    }
    return 0;
}
