#include "config.h"
#include "bench/collective/options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/bytes.h"
#include "core/suggest.h"

enum { MOST_FLAGS = 64, MOST_SIZES = 100000, MOST_DEVICES = 64, NCCL_TESTS_ITERATIONS = 20 };

const char *const cp_placement_names[] = {"both", "out-of-place", "in-place", NULL};
static const char *const reduction_names[] = {CP_REDUCTION_NAMES, "all", NULL};

typedef struct CpOptionsParser {
    CpFlag flags[MOST_FLAGS];
    CpUsage usage;
    char program[64];
    const char *dtype, *root, *sizes;
    const char *next; /* main() takes every --then that is spelt in full */
    int64_t device_implementation, device_ctas;
    bool cycles_given, range_given;
} Parser;

static const char details[] =
    "The short flags are those of nccl-tests, and so is the table. Lines that start with #@ hold\n"
    "each size's interval, tail and slowest rank. NCCL_TESTS_SPLIT, _SPLIT_MASK, _DEVICE, _MIN_BW\n"
    "and _ALLTOALLV_* work as in nccl-tests.\n\n"
    "Examples:\n"
    "  mpirun -np 2 commsperf-allreduce -b 8 -e 128M -f 2\n"
    "  srun commsperf-allreduce -b 8 -e 16G -f 2 --then alltoall -b 1M -e 1G -f 2\n\n"
    "Exit status: 0 if all is well, 1 after wrong values, a hang or a failure, 2 for bad usage.";

const char *cp_reduction_name(CpReduction reduction)
{
    return reduction == CP_NO_REDUCTION ? "none" : reduction_names[reduction];
}

static void list_flags(CpOptions *o, Parser *p)
{
    // clang-format off
    const CpFlag flags[MOST_FLAGS] = {
        {"minbytes", 'b', "SIZE", "the first size (default: 32M)", .bytes = &o->min_bytes,
         .given = &p->range_given},
        {"maxbytes", 'e', "SIZE", "the largest size (default: 32M)", .bytes = &o->max_bytes,
         .given = &p->range_given},
        {"stepbytes", 'i', "SIZE", "add this to get the next size (default: 1M; 0: repeat for ever)",
         .bytes = &o->step_bytes, .given = &p->range_given},
        {"stepfactor", 'f', "N", "multiply by this instead", .integer = &o->step_factor,
         .given = &p->range_given},
        {"sizes", 0, "LIST", "exactly these sizes instead, such as 8,4K,25M", .text = &p->sizes},
        {"datatype", 'd', "TYPE", "int8, uint8, int32, uint32, int64, uint64, half, float (the "
         "default; point-to-point: uint8), double, bfloat16, f8e4m3, f8e5m2 or all", .text = &p->dtype},
        {"op", 'o', "NAME", "sum (the default), prod, max, min or all; on NCCL also avg and "
         "mulsum; on MPI also band, bor, bxor, land, lor and lxor",
         .choice = &o->reduction, .choices = reduction_names},
        {"root", 'r', "RANK", "the root (default: 0), or all", .text = &p->root},
        {"placement", 0, "WHICH", "out-of-place, in-place or both (the default)",
         .choice = &o->placement, .choices = cp_placement_names},
        {"check", 'c', "N", "check the results of N untimed operations (default: 1)",
         .integer = &o->checks, .max = 1e9},
        CP_SAMPLING_FLAGS(&o->sampling),
        {"average", 'a', "N", "take the time of 0: rank 0, 1: the ranks' mean (the default), "
         "2: the fastest, 3: the slowest", .integer = &o->average, .max = 3},
        {"blocking", 'z', "N", "after each operation, 1: wait and pass a barrier, 2: wait, "
         "3: wait and pass an untimed barrier", .integer = &o->blocking, .max = 3},
        {"run_cycles", 'N', "N", "repeat the sweep N times (0: for ever)",
         .integer = &o->cycles, .given = &p->cycles_given},
        {"duration", 0, "TIME", "repeat the sweep for so long, and give figures over time",
         .seconds = &o->duration_s},
        {"overlap", 0, NULL, "time the non-blocking form, and how much of it computing hides",
         .set = &o->overlap},
        {"unalign", 'u', "N", "start the buffers N elements late",
         .integer = &o->unalign, .max = 1 << 20},
        {"ngpus", 'g', "N", "NCCL: GPUs for each thread (default: 1)",
         .integer = &o->launch.gpus, .min = 1, .max = MOST_DEVICES},
        {"nthreads", 't', "N", "NCCL: threads in each process (default: 1)",
         .integer = &o->launch.threads, .min = 1, .max = MOST_DEVICES},
        {"parallel_init", 'p', "0|1", "NCCL: each thread connects its own ranks",
         .integer = &o->parallel_init, .max = 1},
        {"agg_iters", 'm', "N", "NCCL: group N operations in each iteration",
         .integer = &o->aggregated, .min = 1, .max = 1e6},
        {"cudagraph", 'G', "N", "NCCL: capture each batch as a CUDA graph, and launch it N times",
         .integer = &o->graph_launches, .max = 1e6},
        {"local_register", 'R', "N", "NCCL: register the buffers, 1: locally, 2: symmetrically",
         .integer = &o->registration, .max = 2},
        {"cta_policy", 'x', "N", "NCCL: 0: default, 1: efficiency, 2: zero CTAs",
         .integer = &o->cta_policy, .max = 2},
        {"stream_null", 'y', "0|1", "NCCL: use CUDA's null stream",
         .integer = &o->launch.null_stream, .max = 1},
        {"device_implementation", 'D', "N", .integer = &p->device_implementation},
        {"device_cta_count", 'V', "N", .integer = &p->device_ctas, .min = 1},
        {"largest-mpi-count", 0, "N", "MPI: pass no count above N (default: 2147483647)",
         .integer = &o->largest_mpi_count, .min = 1, .max = INT_MAX},
        {"memory", 'M', "0|1", "report the use of GPU memory",
         .integer = &o->report_memory, .max = 1},
        {"report_cputime", 'C', "0|1", "show the time that the CPU takes to issue an operation",
         .integer = &o->report_cpu_time, .max = 1},
        {"report_timestamps", 'S', "0|1", "end each row with the time of day",
         .integer = &o->report_timestamps, .max = 1},
        {"per_iter_timing", 'I', "0|1", "time each iteration too (of 20, unless -n is given)",
         .integer = &o->per_iteration, .max = 1},
        {"per_iter_skip", 'K', "N", "leave the first N out of those figures",
         .integer = &o->skipped_iterations},
        {"output_file", 'J', "FILE", "also write nccl-tests' JSON to FILE", .text = &o->json_path},
        CP_LAUNCH_FLAGS(&o->launch),
        {"preflight", 0, NULL, "only connect the ranks, and report on them", .set = &o->preflight},
        {"then", 0, "NAME", "run that benchmark next, in the same launch, with the flags that "
         "follow and no others", .text = &p->next},
    };
    // clang-format on
    memcpy(p->flags, flags, sizeof flags);
}

int64_t cp_options_next_size(const CpOptions *options, int64_t bytes)
{
    if (options->sizes) {
        const int64_t *size = options->sizes;
        while (*size >= 0 && *size <= bytes)
            size++;
        return *size;
    }
    int64_t next;
    bool beyond = options->step_factor > 1
                      ? __builtin_mul_overflow(bytes, options->step_factor, &next)
                      : __builtin_add_overflow(bytes, options->step_bytes, &next);
    if (options->step_factor > 1 && bytes == 0)
        next = 1;
    return beyond || next == bytes || next > options->max_bytes ? -1 : next;
}

static int compare_sizes(const void *a, const void *b)
{
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static bool read_size_list(CpOptions *o, const char *list, CpError *error)
{
    if (o->parser->range_given)
        return cp_error_set(error, "give --sizes or a range (-b, -e, -i, -f), not both");
    o->sizes = cp_session_allocate(strlen(list) + 2, sizeof *o->sizes);
    size_t count = 0;
    do {
        char word[32];
        int length = (int)strcspn(list, ",");
        if (snprintf(word, sizeof word, "%.*s", length, list) >= (int)sizeof word ||
            !cp_bytes_parse(word + strspn(word, " "), &o->sizes[count++]))
            return cp_error_set(error, "--sizes: bad size '%s'; expected a list like 8,4K,25M",
                                word);
        list += length;
    } while (*list++);
    qsort(o->sizes, count, sizeof *o->sizes, compare_sizes);
    o->sizes[count] = -1;
    o->min_bytes = o->sizes[0];
    o->max_bytes = o->sizes[count - 1];
    return true;
}

static bool settle_sizes(CpOptions *o, CpError *error)
{
    if (o->operation->without_data || o->preflight) {
        o->min_bytes = o->max_bytes = 0;
        return true;
    }
    if (o->parser->sizes)
        return read_size_list(o, o->parser->sizes, error);
    if (o->min_bytes > o->max_bytes)
        return cp_error_set(error, "--minbytes (%s) is above --maxbytes (%s); give both",
                            cp_bytes_format(o->min_bytes).text, cp_bytes_format(o->max_bytes).text);
    int sizes = 0;
    for (int64_t bytes = o->min_bytes; bytes >= 0; bytes = cp_options_next_size(o, bytes))
        if (++sizes > MOST_SIZES)
            return cp_error_set(error, "the sweep has over %d sizes; raise -i, or use -f 2",
                                MOST_SIZES);
    if (o->step_factor <= 1 && o->step_bytes == 0 && !o->parser->cycles_given)
        o->cycles = 0;
    return true;
}

static bool settle_dtype(CpOptions *o, const char *name, CpError *error)
{
    if (!name)
        name = o->operation->of_bytes ? "uint8" : "float";
    o->dtype = strcasecmp(name, "all") == 0 ? CP_ALL : (int)cp_dtype_find(name);
    if (o->dtype != CP_DTYPE_UNKNOWN)
        return true;
    CpSuggestion suggestion = {.typed = name};
    for (int dtype = 0; dtype < CP_DTYPE_COUNT; dtype++)
        cp_suggest_offer(&suggestion, cp_dtype_name((CpDtype)dtype));
    return cp_error_set(error, "--datatype: unknown type '%s'; did you mean '%s'?", name,
                        suggestion.nearest);
}

static bool settle_root(CpOptions *o, const char *text, CpError *error)
{
    char *end;
    long root = strtol(text, &end, 10);
    bool all = strcasecmp(text, "all") == 0;
    o->root = all ? CP_ALL : (int)root;
    return all || (end != text && !*end && root >= CP_ALL && root <= INT_MAX) ||
           cp_error_set(error, "--root: bad value '%s'; expected a rank, or all", text);
}

static bool are_compatible(const CpOptions *o, CpError *error)
{
    const Parser *p = o->parser;
    size_t json_length = o->json_path ? strlen(o->json_path) : 0;
    const struct {
        bool found;
        const char *message;
    } conflicts[] = {
        {p->next != NULL, "write --then in full, with a space before the benchmark's name"},
        {p->device_implementation || p->device_ctas,
         "-D and -V choose nccl-tests' own device-API kernels, which commsperf does not have"},
        {o->launch.threads * o->launch.gpus > MOST_DEVICES, "-t times -g may be at most 64"},
        {o->graph_launches && (o->blocking || o->per_iteration || o->launch.null_stream),
         "a CUDA graph (-G) cannot hold the waits of -z, the timing of -I or the null stream of "
         "-y"},
        {o->overlap && (o->graph_launches || o->blocking || o->per_iteration || o->aggregated > 1),
         "--overlap cannot go with -G, -z, -I or -m"},
        {o->operation->steps && (o->overlap || o->aggregated > 1),
         "this benchmark's steps wait for each other, so --overlap and -m cannot apply"},
        {o->aggregated > 1 && (o->blocking == CP_WAIT_AND_BARRIER || o->blocking == CP_WAIT),
         "-z 1 and -z 2 cannot wait inside the groups of -m; use -z 3"},
        {o->skipped_iterations &&
             (!o->per_iteration || o->skipped_iterations >= o->sampling.iterations),
         "-K needs -I 1, and must be below -n"},
        {o->per_iteration && o->sampling.iterations > MOST_SIZES, "-I allows at most -n 100000"},
        {o->duration_s > 0 && p->cycles_given, "give --duration or -N, not both"},
        {o->placement == CP_IN_PLACE && o->operation->placement == CP_PLACEMENT_NONE,
         "this benchmark has no in-place form"},
        {o->json_path && (json_length < 5 || strcmp(o->json_path + json_length - 5, ".json") != 0),
         "--output_file: the name must end in .json"},
        {o->traffic.matrix && o->min_bytes != o->max_bytes,
         "NCCL_TESTS_ALLTOALLV_MATRIX_FILE fixes the size, so -b and -e must be equal"},
    };
    for (size_t i = 0; i < sizeof conflicts / sizeof *conflicts; i++)
        if (conflicts[i].found)
            return cp_error_set(error, "%s", conflicts[i].message);
    return cp_sampling_check(&o->sampling, error);
}

static bool settle(CpOptions *o, CpError *error)
{
    if (o->reduction == CP_REDUCTION_COUNT)
        o->reduction = CP_ALL;
    if (o->per_iteration && o->sampling.iterations == CP_SAMPLING_AUTO)
        o->sampling.iterations = NCCL_TESTS_ITERATIONS;
    if (o->duration_s > 0)
        o->cycles = 0;
    return settle_sizes(o, error) && settle_dtype(o, o->parser->dtype, error) &&
           settle_root(o, o->parser->root, error) && cp_split_read(&o->split, error) &&
           cp_environment_number("NCCL_TESTS_MIN_BW", 1e9, &o->least_bandwidth, error) &&
           (!o->operation->uneven || cp_traffic_read(&o->traffic, error)) &&
           are_compatible(o, error);
}

CpFlagsResult cp_options_parse(CpOptions *options, const CpOperation *operation, int argc,
                               char **argv, CpError *error)
{
    Parser *parser = cp_session_allocate(1, sizeof *parser);
    *options = (CpOptions){.operation = operation,
                           .argc = argc,
                           .argv = argv,
                           .launch = cp_launch_defaults(),
                           .sampling = cp_sampling_defaults(),
                           .min_bytes = 32 << 20,
                           .max_bytes = 32 << 20,
                           .step_bytes = 1 << 20,
                           .step_factor = 1,
                           .checks = 1,
                           .average = CP_MEAN_OF_RANKS,
                           .aggregated = 1,
                           .cycles = 1,
                           .cta_policy = -1,
                           .largest_mpi_count = INT_MAX,
                           .least_bandwidth = NAN,
                           .parser = parser,
                           .usage = &parser->usage};
    parser->root = "0";
    snprintf(parser->program, sizeof parser->program, "commsperf-%s",
             cp_collective_name(operation->kind));
    parser->usage = (CpUsage){.program = parser->program,
                              .summary = operation->summary,
                              .details = details,
                              .tables = {parser->flags}};
    list_flags(options, parser);
    CpFlagsResult result = cp_flags_parse(&parser->usage, argc, argv, NULL, error);
    return result != CP_FLAGS_PARSED || settle(options, error) ? result : CP_FLAGS_INVALID;
}

void cp_options_clear(CpOptions *options)
{
    free(options->traffic.matrix);
    free(options->sizes);
    free(options->parser);
}
