#include "config.h"
#include "bench/collective/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bench/collective/batch.h"
#include "bench/collective/buffers.h"
#include "bench/collective/json.h"
#include "bench/collective/measure.h"
#include "bench/collective/paging.h"
#include "bench/collective/support.h"
#include "core/clock.h"

/* The communicators, kept for the next benchmark: NCCL takes long to make them. */
typedef struct {
    const CpBackend *backend;
    int64_t cta_policy, connecting_bytes;
    CpComm *comms;
} Connection;

typedef struct {
    CpBench bench;
    CpJson json;
    CpTotals totals;
    int64_t sweeps;
    bool has_figures; /* of a size that was asked for */
    CpError detail;   /* of the first wrong values */
} Run;

/* The variables that change what is measured, by the names of their facts. */
static const char *const variable_facts[] = {"env.NCCL_TESTS_SPLIT",
                                             "env.NCCL_TESTS_SPLIT_MASK",
                                             "env.NCCL_TESTS_ALLTOALLV_SPREAD",
                                             "env.NCCL_TESTS_ALLTOALLV_MATRIX_FILE",
                                             "env.NCCL_TESTS_ALLTOALLV_MATRIX_SCALE",
                                             NULL};

static int64_t free_gpu_bytes(const CpBench *bench)
{
    int64_t bytes = 0;
    CpError error;
    cp_bench_require(bench, cp_backend_free_gpu_bytes(bench->launch->backend, &bytes, &error),
                     &error);
    return bytes;
}

/* Other programs on the GPU may have freed some. */
static int64_t gpu_bytes_taken(const CpBench *bench, int64_t free_before)
{
    int64_t taken = free_before - free_gpu_bytes(bench);
    return taken > 0 ? taken : 0;
}

static void disconnect(Connection *connection)
{
    cp_watchdog_slow_step("closing the communicator");
    if (connection->comms)
        cp_comms_close(connection->comms, connection->backend->device_count);
    free(connection->comms);
}

static void connect_ranks(Connection *connection, CpBench *bench)
{
    const CpOptions *options = bench->options;
    const CpBackend *backend = bench->launch->backend;
    if (!connection->comms || connection->backend != backend ||
        connection->cta_policy != options->cta_policy) {
        disconnect(connection);
        cp_watchdog_slow_step("making the communicator");
        int64_t free_before = free_gpu_bytes(bench);
        CpComm *comms = cp_session_allocate((size_t)backend->device_count, sizeof *comms);
        CpCommOptions wanted = {options->parallel_init ? (int)options->launch.threads : 1,
                                (int)options->cta_policy + 1};
        CpError error;
        cp_bench_require(bench,
                         cp_comms_open(comms, backend->transport, backend->devices,
                                       backend->device_count, bench->groups->own, &wanted, &error),
                         &error);
        *connection =
            (Connection){backend, options->cta_policy, gpu_bytes_taken(bench, free_before), comms};
    }
    bench->comms = connection->comms;
    bench->comms->nonblocking = options->overlap;
    bench->comms->largest_count = options->largest_mpi_count;
}

static void add_to_totals(Run *run, const CpSweep *sweep)
{
    for (size_t i = 0; i < 2 * sweep->line_count; i++) {
        const CpPoint *point = sweep->lines[i / 2].points[i % 2];
        if (!point)
            continue;
        const CpMeasurement *row = &point->row;
        run->has_figures |= !sweep->lines[i / 2].left_out;
        run->totals.figures++;
        run->totals.busbw_sum_gb_s += isnan(row->busbw_gb_s) ? 0 : row->busbw_gb_s;
        if (row->wrong > 0 && run->totals.wrong == 0)
            cp_error_set(&run->detail, "first at %" PRId64 " bytes of %s", row->size_bytes,
                         row->dtype);
        run->totals.wrong += row->wrong > 0 ? row->wrong : 0;
    }
}

static void run_sweep(Run *run, CpSweep *sweep)
{
    CpBench *bench = &run->bench;
    /* Checks, and other types' arithmetic, leave values that would run at another speed. */
    if (run->sweeps > 0)
        cp_buffers_reset(bench);
    cp_sweep_plan(sweep, bench);
    cp_measure_sweep(bench, sweep);
    if (run->sweeps++ == 0)
        cp_table_heading(bench);
    cp_table_lines(bench, sweep);
    cp_json_lines(&run->json, bench, sweep);
    add_to_totals(run, sweep);
    cp_sweep_clear(sweep);
}

static size_t count_points(const CpBench *bench)
{
    size_t points = 0;
    CpSweep sweep;
    for (int64_t position = 0; cp_support_next_sweep(bench, &position, &sweep);) {
        cp_sweep_plan(&sweep, bench);
        points += sweep.point_count;
        cp_sweep_clear(&sweep);
    }
    return points;
}

static double agreed_seconds_since(int64_t start_ns)
{
    double elapsed_s = (double)(cp_clock_now_ns() - start_ns) / 1e9;
    PMPI_Bcast(&elapsed_s, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return elapsed_s;
}

static void run_cycles(Run *run)
{
    CpBench *bench = &run->bench;
    const CpOptions *options = bench->options;
    cp_measure_calibrate(bench, count_points(bench));
    int64_t start_ns = cp_clock_now_ns();
    bench->elapsed_s = options->cycles == 1 ? NAN : 0;
    for (int64_t cycle = 1;; cycle++) {
        CpSweep sweep;
        for (int64_t position = 0; cp_support_next_sweep(bench, &position, &sweep);)
            run_sweep(run, &sweep);
        if (cycle == options->cycles || bench->largest_bytes < 0)
            return;
        bench->elapsed_s = agreed_seconds_since(start_ns);
        if (options->duration_s > 0 && bench->elapsed_s >= options->duration_s)
            return;
    }
}

/* One barrier through the back end, which on NCCL also makes it connect. */
static void prove_connection(CpBench bench)
{
    bench.operation = cp_operation_of(CP_BARRIER);
    cp_batch_run(&bench, &(CpSweep){.dtype = CP_FLOAT, .reduction = CP_NO_REDUCTION}, &(CpPoint){0},
                 1, CP_BATCH_WARMING, CP_COMMUNICATE);
}

static void measure(Run *run, Connection *connection)
{
    CpBench *bench = &run->bench;
    CpError error;
    connect_ranks(connection, bench);
    bench->crew = cp_crew_start((int)bench->options->launch.threads, &error);
    cp_bench_require(bench, bench->crew, &error);

    int64_t free_before = free_gpu_bytes(bench);
    cp_buffers_allocate(bench);
    run->totals.connecting_bytes = connection->connecting_bytes;
    run->totals.buffer_bytes = gpu_bytes_taken(bench, free_before);
    if (bench->options->preflight)
        prove_connection(*bench);
    else
        run_cycles(run);
    run->totals.operating_bytes = gpu_bytes_taken(bench, free_before - run->totals.buffer_bytes);
    cp_buffers_release(bench);
    cp_crew_stop(bench->crew);
}

static CpStatus judge(const Run *run, CpError *detail)
{
    const CpOptions *options = run->bench.options;
    if (run->totals.wrong > 0) {
        cp_error_set(detail, "%s gave %" PRId64 " wrong element%s, %s",
                     cp_collective_name(options->operation->kind), run->totals.wrong,
                     run->totals.wrong > 1 ? "s" : "", run->detail.text);
        return CP_STATUS_WRONG;
    }
    if (!options->preflight && cp_totals_too_slow(&run->totals, options)) {
        cp_error_set(detail, "the average bus bandwidth, %g GB/s, is under NCCL_TESTS_MIN_BW (%g)",
                     cp_totals_bandwidth(&run->totals), options->least_bandwidth);
        return CP_STATUS_FAILED;
    }
    cp_error_set(detail, run->bench.largest_bytes < 0 ? "no size fits in memory"
                                                      : "every size rounds down to no elements");
    return run->has_figures || options->preflight ? CP_STATUS_OK : CP_STATUS_SKIPPED;
}

static CpStatus report_on(Run *run, Connection *connection, CpError *detail)
{
    CpBench *bench = &run->bench;
    if (bench->groups->most_processes * bench->local_ranks == 1)
        cp_output_warn(bench->launch->output, "with one rank in a communicator, nothing is sent");
    cp_groups_describe(bench->groups, bench->local_ranks, bench->launch->output);
    CpRoster roster = cp_roster_gather(bench);
    bool opened = cp_session_agree(cp_json_open(&run->json, bench, &roster, detail), detail);
    if (opened)
        cp_table_header(bench, &roster);
    free(roster.entries);
    if (!opened)
        return CP_STATUS_FAILED;

    measure(run, connection);
    if (!bench->options->preflight)
        cp_table_footer(bench, &run->totals);
    CpStatus status = judge(run, detail);
    return cp_json_close(&run->json, bench, &run->totals, detail) ? status : CP_STATUS_FAILED;
}

static CpBench describe_bench(CpLaunch *launch, const CpGroups *groups, const CpOptions *options)
{
    const CpBackend *backend = launch->backend;
    CpBench bench = {.options = options,
                     .operation = options->operation,
                     .launch = launch,
                     .groups = groups,
                     .on_nccl = backend->kind == CP_BACKEND_NCCL,
                     .gpu_generation = backend->devices->generation,
                     .traffic = options->traffic,
                     .ranks = groups->own_processes * backend->device_count,
                     .local_ranks = backend->device_count,
                     .sampling = options->sampling};
    PMPI_Allreduce(MPI_IN_PLACE, &bench.gpu_generation, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return bench;
}

static void record_request(CpOutput *output, const CpOptions *options)
{
    cp_output_command(output, options->usage, options->argc, options->argv);
    for (const char *const *key = variable_facts; *key; key++) {
        const char *value = cp_environment_text(*key + sizeof "env");
        if (value)
            cp_output_fact(output, *key, "%s", value);
    }
}

/* mpirun passes a variable to other nodes only when asked to, and ranks that disagree on one would
 * measure something other than the first reports. */
static bool share_variables(const CpSession *session, CpError *error)
{
    char own[sizeof variable_facts / sizeof *variable_facts][256] = {0};
    char first[sizeof own / sizeof *own][sizeof *own];
    for (size_t i = 0; variable_facts[i]; i++) {
        const char *value = cp_environment_text(variable_facts[i] + sizeof "env");
        snprintf(own[i], sizeof *own, "%s", value ? value : "");
    }
    memcpy(first, own, sizeof own);
    PMPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    bool same = true;
    for (size_t i = 0; same && variable_facts[i]; i++)
        same = strcmp(own[i], first[i]) == 0 ||
               cp_error_set(error,
                            "%s is '%s' in process 0 but '%s' in process %d; give it to all, as "
                            "with mpirun -x",
                            variable_facts[i] + sizeof "env", first[i], own[i], session->process);
    return cp_session_agree(same, error);
}

static int run_benchmark(CpLaunch *launch, const CpGroups *groups, Connection *connection,
                         const CpOptions *options, bool last)
{
    CpError detail;
    bool begun = cp_launch_begin(launch, &options->launch,
                                 cp_collective_name(options->operation->kind), &detail);
    if (launch->output)
        record_request(launch->output, options);
    if (!begun)
        return cp_launch_end(launch, CP_STATUS_FAILED, detail.text);

    Run run = {.bench = describe_bench(launch, groups, options)};
    run.bench.last = last;
    if (!share_variables(&launch->session, &detail) || !cp_support_check(&run.bench, &detail)) {
        launch->misused = true;
        return cp_launch_end(launch, CP_STATUS_FAILED, detail.text);
    }
    CpStatus status = report_on(&run, connection, &detail);
    return cp_launch_end(launch, status, detail.text);
}

int cp_run_benchmarks(const CpOptions *benchmarks, int count)
{
    cp_buffers_anticipate(benchmarks);
    CpLaunch *launch = cp_launch_start(benchmarks->launch.timeout_s);
    CpGroups groups;
    cp_groups_form(&groups, &launch->session, benchmarks->split);
    Connection connection = {0};
    int worst = CP_EXIT_OK;
    for (int i = 0; i < count; i++) {
        int status = run_benchmark(launch, &groups, &connection, &benchmarks[i], i == count - 1);
        worst = status > worst ? status : worst;
    }
    disconnect(&connection);
    cp_groups_clear(&groups);
    cp_launch_finish(launch);
    cp_paging_end();
    return worst;
}
