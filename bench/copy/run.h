/* What commsperf-memcpy and commsperf-multicopy share: choosing host or GPU, the output, and the
 * verdict. Each process is a run of its own; none talks to another. */
#pragma once
#include "bench/copy/region.h"
#include "bench/launcher.h"
#include "bench/output.h"
#include "bench/sampler.h"

typedef enum { CP_COPY_AUTO, CP_COPY_CUDA, CP_COPY_HOST } CpCopyBackend;
extern const char *const cp_copy_backend_names[];

typedef struct {
    CpOutputOptions output;
    CpSampling sampling;
    int backend; /* a CpCopyBackend */
    int64_t gpu; /* -1 goes by local rank */
    bool host_clock;
} CpCopyOptions;

CpCopyOptions cp_copy_options_defaults(void);

// clang-format off
#define CP_COPY_FLAGS(options)                                                                     \
    {"backend", 0, "NAME", "auto (the host only if it has no NVIDIA GPU), cuda or host",           \
     .choice = &(options)->backend, .choices = cp_copy_backend_names},                             \
    {"gpu", 0, "N", "the GPU to use, as CUDA numbers them (default: that of the local rank)",      \
     .integer = &(options)->gpu, .max = 1023},                                                     \
    {"host-clock", 0, NULL, "time a GPU by the host's clock, so that launches count",              \
     .set = &(options)->host_clock},                                                               \
    CP_SAMPLING_FLAGS(&(options)->sampling),                                                       \
    CP_OUTPUT_FLAGS(&(options)->output)
// clang-format on

/* Reads the comma-separated `list` that --`flag` gave into a bit for each of `names`, which ends
 * with NULL. A NULL list gives 0. */
bool cp_copy_parse_names(const char *flag, const char *list, const char *const *names,
                         unsigned *chosen, CpError *error);

typedef struct {
    const CpCopyOptions *options;
    CpLauncher launcher;
    CpOutput *output;
    bool shares_stdout; /* with the other processes of a launch */
    int64_t host_room_bytes;

    CpGpu *gpu;         /* NULL on the host */
    const char *device; /* its label */
    int numa_node;      /* the GPU's, or where the process started */

    int64_t wrong_rows;
    CpError first_wrong;
} CpCopyRun;

typedef struct {
    const char *benchmark;
    const CpUsage *usage;
    int argc;
    char **argv;
    bool (*measure)(CpCopyRun *run, const void *request, CpError *error);
    const void *request;
} CpCopyProgram;

/* Returns the exit status. */
int cp_copy_run(const CpCopyProgram *program, const CpCopyOptions *options);

/* Frees a GPU, with a warning if its timing was poor. Accepts NULL. Needs CUDA. */
void cp_copy_close_gpu(const CpCopyRun *run, CpGpu *gpu);

/* The user's sampling, with batches that suit a GPU or the host. */
CpSampling cp_copy_sampling(const CpCopyRun *run, bool on_gpu);

/* The bytes that this process may take of the memory that `region` is to lie in. */
bool cp_copy_room(const CpCopyRun *run, const CpRegion *region, int64_t *bytes, CpError *error);

/* Warns if a region of host memory that has been touched does not lie on `node`. */
void cp_copy_check_node(const CpCopyRun *run, const CpRegion *region, int node);

/* "cache", "memory", or "mixed" where `bytes` are too many for the one and too few for the other.
 */
const char *cp_copy_residence(int64_t bytes, int64_t cache_bytes);
bool cp_copy_fits_cache(int64_t bytes, int64_t cache_bytes);
int64_t cp_copy_bytes_beyond_cache(int64_t cache_bytes);

/* Fills the bandwidths from the row's size and time. `peak_gb_s` may be NAN. */
void cp_copy_set_bandwidth(CpMeasurement *row, int64_t bus_bytes, double peak_gb_s);

/* Records rows, and remembers the wrong ones. */
void cp_copy_record(CpCopyRun *run, const CpMeasurement *rows, size_t count);

/* One line of the table, without its newline. */
void cp_copy_print(const CpCopyRun *run, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
