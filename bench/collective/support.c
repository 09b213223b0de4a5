#include "config.h"
#include "bench/collective/support.h"

#include "core/bytes.h"

enum { FIRST_FP8_GENERATION = 9 };

static bool has_nccl(int minor)
{
#ifdef HAVE_NCCL
    return cp_nccl_version() >= NCCL_VERSION(2, minor, 0);
#else
    (void)minor;
    return false;
#endif
}

static bool has_dtype(const CpBench *bench, CpDtype dtype)
{
    if (bench->on_nccl)
        return dtype < CP_F8E4M3 || (has_nccl(24) && bench->gpu_generation >= FIRST_FP8_GENERATION);
    return cp_mpi_has_dtype(dtype) ||
           (!bench->operation->reduces && bench->options->dtype != CP_ALL);
}

static int fewest_ranks(const CpBench *bench)
{
    int fewest = bench->groups->most_processes;
    for (int i = 0; i < bench->groups->count; i++)
        if (bench->groups->all[i].processes < fewest)
            fewest = bench->groups->all[i].processes;
    return fewest * bench->local_ranks;
}

static bool has_reduction(const CpBench *bench, CpReduction reduction, CpDtype dtype)
{
    if (!bench->on_nccl)
        return cp_mpi_has_reduction(reduction, dtype);
    /* NCCL has no kernel that scales fp8 in a communicator of one rank. */
    bool can_scale = dtype < CP_F8E4M3 || fewest_ranks(bench) > 1;
    return reduction <= (can_scale ? CP_MULSUM : CP_MIN);
}

static bool is_wanted(int asked, int value)
{
    return asked == CP_ALL || asked == value;
}

bool cp_support_next_sweep(const CpBench *bench, int64_t *position, CpSweep *sweep)
{
    const CpOptions *options = bench->options;
    const CpOperation *operation = bench->operation;
    int roots = operation->rooted && options->root == CP_ALL ? fewest_ranks(bench) : 1;
    int reductions = operation->reduces ? CP_REDUCTION_COUNT : 1;
    while (*position < (int64_t)CP_DTYPE_COUNT * reductions * roots) {
        int64_t at = (*position)++;
        *sweep = (CpSweep){.dtype = (CpDtype)(at / roots / reductions),
                           .reduction = operation->reduces ? (CpReduction)(at / roots % reductions)
                                                           : CP_NO_REDUCTION,
                           .root = !operation->rooted        ? -1
                                   : options->root == CP_ALL ? (int)(at % roots)
                                                             : options->root};
        if (is_wanted(operation->without_data ? CP_FLOAT : options->dtype, sweep->dtype) &&
            has_dtype(bench, sweep->dtype) &&
            (!operation->reduces || (is_wanted(options->reduction, sweep->reduction) &&
                                     has_reduction(bench, sweep->reduction, sweep->dtype))))
            return true;
    }
    return false;
}

static bool has_any_sweep(const CpBench *bench, CpError *error)
{
    const CpOptions *options = bench->options;
    if (cp_support_next_sweep(bench, &(int64_t){0}, &(CpSweep){0}))
        return true;
    const char *dtype = options->dtype == CP_ALL ? "any type" : cp_dtype_name(options->dtype);
    if (options->dtype == CP_ALL || has_dtype(bench, options->dtype))
        return cp_error_set(error, "--op: %s has no %s of %s", bench->on_nccl ? "NCCL" : "MPI",
                            cp_reduction_name(options->reduction), dtype);
    if (bench->on_nccl)
        return cp_error_set(error, "--datatype: %s needs NCCL 2.24, and Hopper GPUs or later",
                            dtype);
    return cp_error_set(error, "--datatype: MPI cannot reduce %s; that needs --backend nccl",
                        dtype);
}

static bool suits_backend(const CpBench *bench, CpError *error)
{
    const CpOptions *o = bench->options;
    const struct {
        bool given;
        const char *flag;
        int nccl_minor;
    } needs[] = {
        {o->graph_launches, "--cudagraph", 9},
        {o->aggregated > 1, "--agg_iters", 2},
        {o->launch.null_stream, "--stream_null", 0},
        {o->parallel_init, "--parallel_init", 0},
        {o->report_memory, "--memory", 0},
        {o->registration, "--local_register", o->registration == 2 ? 27 : 19},
        {o->cta_policy > 0 || (o->cta_policy == 0 && bench->on_nccl), "--cta_policy",
         o->cta_policy == 2 ? 28 : 27},
    };
    for (size_t i = 0; i < sizeof needs / sizeof *needs; i++) {
        if (needs[i].given && !bench->on_nccl)
            return cp_error_set(error, "%s needs the nccl back end, and this is %s", needs[i].flag,
                                cp_backend_names[bench->launch->backend->kind]);
        if (needs[i].given && !has_nccl(needs[i].nccl_minor))
            return cp_error_set(error, "%s needs NCCL 2.%d or later", needs[i].flag,
                                needs[i].nccl_minor);
    }
    return !bench->on_nccl || o->largest_mpi_count == INT_MAX ||
           cp_error_set(error, "--largest-mpi-count needs an MPI back end, and this is nccl");
}

static bool suits_ranks(const CpBench *bench, CpError *error)
{
    const CpOperation *operation = bench->operation;
    const char *need = operation->unmet_need ? operation->unmet_need(bench->ranks) : NULL;
    if (need)
        return cp_error_set(error, "%s needs %s, not %d", cp_collective_name(operation->kind), need,
                            bench->ranks);
    if (operation->rooted && bench->options->root >= bench->ranks)
        return cp_error_set(error, "--root: there is no rank %d among %d", bench->options->root,
                            bench->ranks);
    const CpTraffic *traffic = &bench->traffic;
    if (traffic->matrix && traffic->dimension < bench->ranks)
        return cp_error_set(error, "NCCL_TESTS_ALLTOALLV_MATRIX_FILE is for %d ranks, not %d",
                            traffic->dimension, bench->ranks);
    int64_t busiest = traffic->matrix ? cp_traffic_busiest(traffic, bench->ranks, 0) : 0;
    return busiest <= bench->options->max_bytes ||
           cp_error_set(error, "NCCL_TESTS_ALLTOALLV_MATRIX_FILE needs -b and -e of at least %s",
                        cp_bytes_format(busiest).text);
}

bool cp_support_check(const CpBench *bench, CpError *error)
{
    return cp_session_agree(suits_backend(bench, error) && suits_ranks(bench, error) &&
                                has_any_sweep(bench, error),
                            error);
}
