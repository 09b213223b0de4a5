/* commsperf-memcpy: its flags, and the directions that they come to. */
#include "config.h"
#include "bench/copy/memcpy.h"

#include <math.h>

#include "core/bytes.h"

#define BIT(index) (1U << (index))

enum {
    GPU_METHODS = BIT(CP_RUNTIME) | BIT(CP_KERNEL_COPY),
    HOST_METHODS = BIT(CP_LIBC) | BIT(CP_STREAMING),
    HOST_DIRECTIONS = BIT(CP_H2H) | BIT(CP_HOST_LATENCY),
    GPU_DIRECTIONS = (BIT(CP_DIRECTIONS) - 1) & ~HOST_DIRECTIONS,
    ALL = BIT(CP_DIRECTIONS),
    SHORTEST_CHAIN_BYTES = 1024,
};

const char *const cp_direction_names[] = {"d2d",          "h2d",          "d2h", "bidirectional",
                                          "h2d-pageable", "d2h-pageable", "p2p", "device-latency",
                                          "h2h",          "host-latency", "all", NULL};
const char *const cp_method_names[] = {"cudaMemcpyAsync", "kernel", "libc", "streaming", NULL};
static const char *const residence_names[] = {"cache", "memory", NULL};

#ifdef HAVE_CUDA
#define WITH_CUDA(function) function
#else
#define WITH_CUDA(function) NULL
#endif

static const struct {
    bool (*measure)(CpCopyRun *run, const CpSweep *sweep, CpError *error);
    unsigned methods; /* 0 for a latency */
    int64_t largest_gib;
} directions[CP_DIRECTIONS] = {
    [CP_D2D] = {WITH_CUDA(cp_memcpy_on_gpu), GPU_METHODS, 16},
    [CP_H2D] = {WITH_CUDA(cp_memcpy_on_gpu), GPU_METHODS, 16},
    [CP_D2H] = {WITH_CUDA(cp_memcpy_on_gpu), GPU_METHODS, 16},
    [CP_BIDIRECTIONAL] = {WITH_CUDA(cp_memcpy_on_gpu), GPU_METHODS, 16},
    [CP_H2D_PAGEABLE] = {WITH_CUDA(cp_memcpy_on_gpu), BIT(CP_RUNTIME), 16},
    [CP_D2H_PAGEABLE] = {WITH_CUDA(cp_memcpy_on_gpu), BIT(CP_RUNTIME), 16},
    [CP_P2P] = {WITH_CUDA(cp_memcpy_between_gpus), GPU_METHODS, 16},
    [CP_DEVICE_LATENCY] = {WITH_CUDA(cp_memcpy_device_latency), 0, 1},
    [CP_H2H] = {cp_memcpy_on_host, HOST_METHODS, 1},
    [CP_HOST_LATENCY] = {cp_memcpy_host_latency, 0, 1},
};

typedef struct {
    int64_t min_bytes, max_bytes, threads;
    bool max_given;
    double factor;
    unsigned directions, methods, residences; /* 0 is the default */
} Request;

/* False if there are too many. */
static bool list_sizes(const Request *request, CpSweep *sweep)
{
    int64_t size = request->min_bytes, last = request->max_bytes;
    if (!directions[sweep->direction].methods && size < SHORTEST_CHAIN_BYTES)
        size = SHORTEST_CHAIN_BYTES;
    if (!request->max_given)
        last = directions[sweep->direction].largest_gib << 30;
    double exact = (double)size;
    for (sweep->size_count = 0; sweep->size_count < CP_MOST_SIZES;) {
        sweep->sizes[sweep->size_count++] = size;
        exact = fmax(exact * request->factor, (double)size + 1);
        if (round(exact) > (double)last || llround(exact) <= size)
            return true;
        size = llround(exact);
    }
    return false;
}

static unsigned methods_of(const Request *request, CpDirection direction)
{
    return directions[direction].methods & (request->methods ? request->methods : ~0U);
}

static bool lacks_method(const Request *request, CpDirection direction)
{
    return directions[direction].methods && !methods_of(request, direction);
}

static bool measure(CpCopyRun *run, const void *untyped, CpError *error)
{
    const Request *request = untyped;
    unsigned wanted = request->directions ? request->directions : BIT(run->gpu ? CP_D2D : CP_H2H);
    if (wanted & ALL)
        wanted = HOST_DIRECTIONS | (run->gpu ? GPU_DIRECTIONS : 0);
    for (int direction = 0; direction < CP_DIRECTIONS; direction++) {
        if (!(wanted & BIT(direction)) || lacks_method(request, direction))
            continue;
        CpSweep sweep = {.direction = direction,
                         .methods = methods_of(request, direction),
                         .residences = request->residences ? request->residences : ~0U,
                         .threads = request->threads};
        list_sizes(request, &sweep);
        if (!directions[direction].measure(run, &sweep, error))
            return false;
    }
    return true;
}

/* Directions follow from methods, and the back end from both, unless the user has said. */
static bool settle(Request *request, CpCopyOptions *options, CpError *error)
{
    if (request->min_bytes < 1)
        return cp_error_set(error, "--minbytes: the smallest copy is 1 byte");
    if (request->max_given && request->max_bytes < request->min_bytes)
        return cp_error_set(error, "--maxbytes (%s) is below --minbytes (%s)",
                            cp_bytes_format(request->max_bytes).text,
                            cp_bytes_format(request->min_bytes).text);
    if (request->factor <= 1)
        return cp_error_set(error, "--stepfactor must be more than 1");
    if (!list_sizes(request, &(CpSweep){.direction = CP_D2D}))
        return cp_error_set(error, "that is more than %d sizes; raise --stepfactor", CP_MOST_SIZES);

    if (!request->directions)
        request->directions = (request->methods & GPU_METHODS ? BIT(CP_D2D) : 0) |
                              (request->methods & HOST_METHODS ? BIT(CP_H2H) : 0);
    for (int direction = 0; direction < CP_DIRECTIONS; direction++)
        if (request->directions & BIT(direction) && lacks_method(request, direction))
            return cp_error_set(error, "--method names none that %s has; try %s",
                                cp_direction_names[direction],
                                cp_method_names[__builtin_ctz(directions[direction].methods)]);

    bool needs_gpu = request->directions & GPU_DIRECTIONS || request->methods & GPU_METHODS;
    if (needs_gpu && options->backend == CP_COPY_HOST)
        return cp_error_set(error, "--backend host has only the directions h2h and host-latency, "
                                   "and the methods libc and streaming");
    if (options->backend == CP_COPY_AUTO && needs_gpu)
        options->backend = CP_COPY_CUDA;
    else if (options->backend == CP_COPY_AUTO && request->directions &&
             !(request->directions & ALL))
        options->backend = CP_COPY_HOST;
    return true;
}

static const char details[] =
    "Directions:\n"
    "  d2d                         within a GPU (the default on a GPU)\n"
    "  h2d, d2h                    from and to pinned host memory\n"
    "  h2d-pageable, d2h-pageable  from and to ordinary host memory\n"
    "  bidirectional               h2d and d2h at once; the figures are for each way\n"
    "  p2p                         from every GPU to every other, as a matrix\n"
    "  h2h                         within each NUMA node (the default without a GPU)\n"
    "  device-latency              one dependent load from GPU memory, from 1 KiB\n"
    "  host-latency                the same on the host\n"
    "  all                         all that this machine has\n"
    "\n"
    "GB/s is 10^9 bytes copied a second; r+w counts the bytes read and those written.\n"
    "A size that does not fit in memory is skipped. Under a launcher each process takes\n"
    "the GPU of its local rank, and --record and --log write FILE.RANK.\n"
    "\n"
    "Examples:\n"
    "  commsperf-memcpy\n"
    "  commsperf-memcpy --direction p2p -b 1G -e 1G\n"
    "\n"
    "Exit status: 0 if all is well, 1 for wrong data or a failure, 2 for bad usage.";

int main(int argc, char **argv)
{
    CpCopyOptions options = cp_copy_options_defaults();
    Request request = {.min_bytes = 1, .factor = 2};
    const char *direction_list = NULL, *method_list = NULL, *residence_list = NULL;
    const CpFlag flags[] = {
        {"minbytes", 'b', "SIZE", "the smallest size (default: 1)", .bytes = &request.min_bytes},
        {"maxbytes", 'e', "SIZE", "the largest size (default: 16G; 1G for h2h and latencies)",
         .bytes = &request.max_bytes, .given = &request.max_given},
        {"stepfactor", 'f', "FACTOR", "each size over the one before (default: 2)",
         .real = &request.factor, .min = 1, .max = 1 << 30},
        {"direction", 0, "LIST", "what to measure: see below", .text = &direction_list},
        {"method", 0, "LIST", "of cudaMemcpyAsync, kernel, libc and streaming (default: all)",
         .text = &method_list},
        {"residence", 0, "LIST", "where the data lies, of cache and memory (default: both)",
         .text = &residence_list},
        {"threads", 0, "N", "for h2h (default: one, and then one on each CPU)",
         .integer = &request.threads, .min = 1, .max = 1024},
        CP_COPY_FLAGS(&options),
        {0},
    };
    const CpUsage usage = {
        .program = "commsperf-memcpy",
        .summary = "Measure the bandwidth and latency of GPU and host memory, size by size.",
        .details = details,
        .tables = {flags},
    };
    CpError error;
    CpFlagsResult parsed = cp_flags_parse(&usage, argc, argv, NULL, &error);
    if (parsed != CP_FLAGS_PARSED)
        return cp_flags_answer(&usage, parsed, &error);
    if (!cp_copy_parse_names("direction", direction_list, cp_direction_names, &request.directions,
                             &error) ||
        !cp_copy_parse_names("method", method_list, cp_method_names, &request.methods, &error) ||
        !cp_copy_parse_names("residence", residence_list, residence_names, &request.residences,
                             &error) ||
        !cp_sampling_check(&options.sampling, &error) || !settle(&request, &options, &error))
        return cp_flags_answer(&usage, CP_FLAGS_INVALID, &error);
    return cp_copy_run(&(CpCopyProgram){"memcpy", &usage, argc, argv, measure, &request}, &options);
}
