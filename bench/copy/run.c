#include "config.h"
#include "bench/copy/run.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "bench/copy/numa.h"
#include "bench/cuda/presence.h"
#include "bench/hostmemory.h"
#include "core/bytes.h"
#include "core/suggest.h"

#ifdef HAVE_CUDA
#include "bench/copy/gpu.h"
#endif

enum { FEWEST_GATED = 64, TIMES_THE_CACHE = 4, UNKNOWN_CACHE_BYTES = 256 << 20 };

const char *const cp_copy_backend_names[] = {"auto", "cuda", "host", NULL};

CpCopyOptions cp_copy_options_defaults(void)
{
    return (CpCopyOptions){.sampling = cp_sampling_defaults(), .gpu = -1};
}

bool cp_copy_parse_names(const char *flag, const char *list, const char *const *names,
                         unsigned *chosen, CpError *error)
{
    for (*chosen = 0; list; list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL) {
        char word[64] = "";
        sscanf(list, " %63[^,]", word);
        for (size_t end = strlen(word); end > 0 && word[end - 1] == ' ';)
            word[--end] = '\0';
        int i = 0;
        while (names[i] && strcasecmp(names[i], word) != 0)
            i++;
        if (!names[i])
            return cp_error_set(error, "--%s: unknown name '%s'; did you mean '%s'?", flag, word,
                                cp_suggest_among(word, names));
        *chosen |= 1U << i;
    }
    return true;
}

#ifdef HAVE_CUDA

static bool open_gpu(CpCopyRun *run, CpError *error)
{
    int index = (int)run->options->gpu;
    if (index < 0 && !cp_cuda_device_of_rank(run->launcher.local_rank, &index, error))
        return false;
    if (!(run->gpu = cp_gpu_open(index, run->options->host_clock, error)))
        return false;
    const CpCudaDevice *device = &run->gpu->device;
    if (run->options->gpu < 0 && run->launcher.local_processes > 1 && !cp_cuda_claim(device))
        return cp_error_set(error,
                            "%s: local rank %d would share %s with another; ask for a GPU for "
                            "each rank, or share it on purpose with --gpu %d",
                            cp_this_host(), run->launcher.local_rank, run->gpu->label, index);
    run->device = run->gpu->label;
    run->numa_node = device->numa_node;
    cp_output_fact(run->output, "info.gpu", "%s", device->name);
    cp_output_fact(run->output, "info.cuda_version", "%s", device->cuda_version);
    if (device->driver_version[0])
        cp_output_fact(run->output, "info.driver_version", "%s", device->driver_version);
    if (!isnan(device->peak_gb_s))
        cp_output_fact(run->output, "info.peak_gb_s", "%.0f", device->peak_gb_s);
    cp_copy_print(run, "# %s %s: %s at %s, %s, L2 cache %s, NUMA node %d", cp_this_host(),
                  run->device, device->name, device->bus_id,
                  cp_bytes_format(device->memory_bytes).text,
                  cp_bytes_format(device->l2_bytes).text, device->numa_node);
    return true;
}

void cp_copy_close_gpu(const CpCopyRun *run, CpGpu *gpu)
{
    if (gpu && gpu->gate_operations < FEWEST_GATED)
        cp_output_warn(run->output,
                       "work could not be queued ahead on %s (a debugger, CUDA_LAUNCH_BLOCKING or "
                       "a busy host), so short times include the cost of launches and events",
                       gpu->label);
    cp_gpu_free(gpu);
}

/* Processes that all name a GPU may be naming the same one. */
static bool gpu_room(const CpCopyRun *run, const CpGpu *gpu, int64_t *bytes, CpError *error)
{
    if (!cp_gpu_room(gpu, bytes, error))
        return false;
    *bytes /= run->options->gpu >= 0 ? run->launcher.local_processes : 1;
    return true;
}

#else
/* Never reached: without CUDA no GPU is usable. */
#define open_gpu(run, error) false
#define cp_copy_close_gpu(run, gpu) (void)(run)
#define gpu_room(run, gpu, bytes, error) cp_error_set(error, "built without CUDA")
#endif

static bool choose_backend(const CpCopyOptions *options, CpCopyBackend *backend, CpError *error)
{
    *backend =
        options->backend == CP_COPY_AUTO && options->gpu >= 0 ? CP_COPY_CUDA : options->backend;
    if (*backend == CP_COPY_HOST)
        return true;
    CpGpuState state = cp_gpus_probe(error);
    *backend = state == CP_GPUS_ABSENT && *backend == CP_COPY_AUTO ? CP_COPY_HOST : CP_COPY_CUDA;
    return state == CP_GPUS_USABLE || *backend == CP_COPY_HOST;
}

static int measure(CpCopyRun *run, const CpCopyProgram *program)
{
    CpError error;
    CpCopyBackend backend;
    bool ok = choose_backend(run->options, &backend, &error);
    cp_output_begin(run->output,
                    &(CpRunStart){.benchmark = program->benchmark,
                                  .backend = ok ? cp_copy_backend_names[backend] : NULL});
    cp_output_command(run->output, program->usage, program->argc, program->argv);
    if (backend == CP_COPY_HOST && run->options->backend == CP_COPY_AUTO)
        cp_copy_print(run, "# %s has no NVIDIA GPU, so this measures host memory", cp_this_host());
    run->numa_node = cp_numa_current_node();
    ok = ok && (backend == CP_COPY_HOST || open_gpu(run, &error));
    if (ok) {
        cp_numa_bind(run->numa_node);
        run->host_room_bytes = cp_host_memory_share(run->launcher.local_processes);
        ok = program->measure(run, program->request, &error);
    }
    cp_copy_close_gpu(run, run->gpu);

    if (!ok)
        return cp_output_end(run->output, CP_STATUS_FAILED, error.text);
    if (run->wrong_rows == 0)
        return cp_output_end(run->output, CP_STATUS_OK, NULL);
    cp_error_set(&error, "wrong data in %" PRId64 " of the rows; the first: %s", run->wrong_rows,
                 run->first_wrong.text);
    return cp_output_end(run->output, CP_STATUS_WRONG, error.text);
}

static const char *with_rank(const char *path, int rank, char own[static PATH_MAX])
{
    if (!path || strncmp(path, "/dev/null", sizeof "/dev/null") == 0)
        return path;
    snprintf(own, PATH_MAX, "%s.%d", path, rank);
    return own;
}

/* A launcher mixes its processes' lines, and a `#@ row` under another's heading would be a wrong
 * figure. So they each get files of their own, and a shared stdout gets only the tables. */
int cp_copy_run(const CpCopyProgram *program, const CpCopyOptions *options)
{
    CpCopyRun run = {.options = options, .launcher = cp_launcher_find()};
    CpOutputOptions paths = options->output;
    char record_path[PATH_MAX], log_path[PATH_MAX];
    if (run.launcher.processes > 1) {
        run.shares_stdout = !paths.log_path;
        paths.record_path = with_rank(paths.record_path, run.launcher.rank, record_path);
        paths.log_path =
            with_rank(paths.log_path ? paths.log_path : "/dev/null", run.launcher.rank, log_path);
    }
    CpError error;
    if (!(run.output = cp_output_open(&paths, true, &error))) {
        fprintf(stderr, "%s: %s\n", program->usage->program, error.text);
        return CP_EXIT_USAGE;
    }
    if (run.shares_stdout && !paths.record_path && run.launcher.rank == 0)
        cp_copy_print(&run, "# For `commsperf convert`, add --record FILE: it writes FILE.RANK");
    int status = measure(&run, program);
    cp_output_free(run.output);
    return status;
}

/* A GPU's batch starts and ends with an event, which take a few microseconds. */
CpSampling cp_copy_sampling(const CpCopyRun *run, bool on_gpu)
{
    CpSampling sampling = run->options->sampling;
    if (on_gpu) {
        sampling.batch_s = 600e-6;
        sampling.budget_s = sampling.budget_s > 0 ? sampling.budget_s : 15e-3;
    }
    return sampling;
}

bool cp_copy_room(const CpCopyRun *run, const CpRegion *region, int64_t *bytes, CpError *error)
{
    *bytes = run->host_room_bytes;
    return !region->kind->on_gpu || gpu_room(run, region->gpu, bytes, error);
}

void cp_copy_check_node(const CpCopyRun *run, const CpRegion *region, int node)
{
    int stray =
        region->kind->on_gpu ? CP_NUMA_ANY : cp_numa_stray_node(region->start, region->bytes, node);
    if (stray != CP_NUMA_ANY)
        cp_output_warn(run->output,
                       "%s: %s meant for NUMA node %d lies on node %d; the node is full, or a "
                       "cpuset or numactl says otherwise",
                       cp_this_host(), region->kind->name, node, stray);
}

/* No cache holds its nominal size of any one program's data. */
bool cp_copy_fits_cache(int64_t bytes, int64_t cache_bytes)
{
    return bytes <= cache_bytes / 4 * 3;
}

/* Caches that resist streams keep a part of any buffer that is cycled through. */
int64_t cp_copy_bytes_beyond_cache(int64_t cache_bytes)
{
    return TIMES_THE_CACHE * (cache_bytes > 0 ? cache_bytes : UNKNOWN_CACHE_BYTES);
}

const char *cp_copy_residence(int64_t bytes, int64_t cache_bytes)
{
    if (cp_copy_fits_cache(bytes, cache_bytes))
        return "cache";
    return bytes >= cp_copy_bytes_beyond_cache(cache_bytes) ? "memory" : "mixed";
}

void cp_copy_set_bandwidth(CpMeasurement *row, int64_t bus_bytes, double peak_gb_s)
{
    row->algbw_gb_s = (double)row->size_bytes / row->time_us / 1e3;
    row->busbw_gb_s = (double)bus_bytes / row->time_us / 1e3;
    if (row->residence && strcmp(row->residence, "memory") == 0)
        row->peak_percent = 100 * row->busbw_gb_s / peak_gb_s;
}

void cp_copy_record(CpCopyRun *run, const CpMeasurement *rows, size_t count)
{
    cp_output_rows(run->output, rows, count);
    for (const CpMeasurement *row = rows; row < rows + count; row++)
        if (row->wrong > 0 && run->wrong_rows++ == 0)
            cp_error_set(&run->first_wrong, "%s by %s, %s, on %s%s%s%s%s", row->direction,
                         row->method, cp_bytes_format(row->size_bytes).text, row->host,
                         row->device ? " " : "", row->device ? row->device : "",
                         row->peer ? " to " : "", row->peer ? row->peer : "");
}

void cp_copy_print(const CpCopyRun *run, const char *format, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (!run->shares_stdout) {
        cp_output_print(run->output, "%s\n", line);
        return;
    }
    printf("%d: %s\n", run->launcher.rank, line);
    fflush(stdout);
}
