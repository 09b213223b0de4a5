#include "config.h"
#include "bench/ranks/launch.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct CpOpenBackend {
    CpBackend backend;
    struct CpOpenBackend *next;
} CpOpenBackend;

CpLaunchOptions cp_launch_defaults(void)
{
    return (CpLaunchOptions){.timeout_s = CP_WATCHDOG_DEFAULT_S, .threads = 1, .gpus = 1};
}

/* A launcher ends all processes when one fails, which must not be before the first has said why. */
static void let_first_process_speak(void)
{
    sleep(1);
}

int cp_launch_answer(const CpUsage *usage, CpFlagsResult result, const CpError *error)
{
    CpLauncher launcher = cp_launcher_find();
    if (launcher.rank == 0)
        cp_flags_answer(usage, result, error);
    if (result != CP_FLAGS_INVALID)
        return CP_EXIT_OK;
    /* The first waits too: srun may drop what a step printed just before it was ended. */
    if (launcher.processes > 1)
        let_first_process_speak();
    return CP_EXIT_USAGE;
}

static bool is_scattered(const CpSession *session)
{
    return session->processes == 1 && session->launcher.processes > 1;
}

CpLaunch *cp_launch_start(double timeout_s)
{
    CpLaunch *launch = cp_session_allocate(1, sizeof *launch);
    cp_watchdog_guard(NULL, timeout_s, 1);
    cp_watchdog_slow_step("starting MPI");
    cp_watchdog_start();
    CpSession *session = &launch->session;
    cp_session_start(session);
    cp_watchdog_connect(session);
    launch->leader = (is_scattered(session) ? session->launcher.rank : session->process) == 0;
    return launch;
}

void cp_launch_finish(CpLaunch *launch)
{
    cp_watchdog_slow_step("shutting MPI down");
    cp_watchdog_connect(NULL);
    if (is_scattered(&launch->session) && !launch->leader)
        let_first_process_speak();
    for (CpOpenBackend *open; (open = launch->opened); free(open)) {
        launch->opened = open->next;
        free(open->backend.devices);
    }
    cp_session_finish(&launch->session);
    free(launch);
}

static bool is_as_expected(const CpSession *session, const CpLaunchOptions *options, int ranks,
                           CpError *error)
{
    if (is_scattered(session))
        return cp_error_set(error,
                            "%s started %d separate one-rank jobs, not one job of %d ranks: it "
                            "does not match this MPI; use this MPI's mpirun, or another "
                            "type from srun --mpi=list",
                            session->launcher.name, session->launcher.processes,
                            session->launcher.processes);
    if (options->expect_ranks && options->expect_ranks != ranks)
        return cp_error_set(error,
                            "expected %" PRId64 " ranks, but the communicator has %d; check the "
                            "launcher's count, and that it matches this MPI",
                            options->expect_ranks, ranks);
    if (options->expect_nodes && options->expect_nodes != session->nodes)
        return cp_error_set(error, "expected %" PRId64 " nodes, but the ranks are on %d: %s",
                            options->expect_nodes, session->nodes, session->hosts);
    return true;
}

static bool open_backend(CpLaunch *launch, CpBackend wanted, CpError *error)
{
    launch->misused = wanted.kind != CP_BACKEND_NCCL && wanted.device_count > 1;
    if (launch->misused)
        return cp_error_set(error, "--ngpus and --nthreads need the nccl back end, and this is %s",
                            cp_backend_names[wanted.kind]);
    for (const CpOpenBackend *open = launch->opened; open; open = open->next) {
        launch->backend = &open->backend;
        if (open->backend.kind == wanted.kind &&
            open->backend.device_count == wanted.device_count &&
            open->backend.null_stream == wanted.null_stream)
            return true;
    }
    launch->backend = NULL;
    if (!cp_backend_open(&wanted, &launch->session, error)) {
        free(wanted.devices);
        return false;
    }
    CpOpenBackend *open = cp_session_allocate(1, sizeof *open);
    *open = (CpOpenBackend){wanted, launch->opened};
    launch->opened = open;
    launch->backend = &open->backend;
    return true;
}

static void describe(CpLaunch *launch)
{
    CpOutput *output = launch->output;
    bool on_host = launch->backend->kind == CP_BACKEND_MPI;
    if (launch->options->backend == CP_BACKEND_AUTO)
        cp_output_fact(output, "info.backend_reason", "%s",
                       on_host ? "auto: no node has an NVIDIA GPU" : "auto: every node has GPUs");
    cp_backend_describe(launch->backend, output);
    cp_cores_survey(&launch->session, (int)launch->options->threads, &launch->cores);
    cp_output_fact(output, "info.binding", "%s", launch->cores.binding);
    if (launch->cores.shared)
        cp_output_warn(output, "%s", launch->cores.sharing.text);
    if (launch->cores.confined && launch->backend->kind == CP_BACKEND_NCCL)
        cp_output_warn(output, "a rank is bound to one CPU, which starves NCCL's proxy threads; "
                               "use mpirun --bind-to none or srun --cpu-bind=none");
}

bool cp_launch_begin(CpLaunch *launch, const CpLaunchOptions *options, const char *benchmark,
                     CpError *error)
{
    const CpSession *session = &launch->session;
    cp_watchdog_slow_step("opening the back end");
    launch->options = options;
    launch->misused = false;
    launch->output = cp_output_open(&options->output, launch->leader, error);
    if (!cp_session_agree(launch->output != NULL, error))
        return false;
    CpBackend wanted = {.kind = (CpBackendKind)options->backend,
                        .device_count = (int)(options->threads * options->gpus),
                        .null_stream = options->null_stream};
    cp_watchdog_guard(launch->output, options->timeout_s, wanted.device_count);

    int ranks = session->processes * wanted.device_count;
    bool chosen =
        is_as_expected(session, options, ranks, error) && cp_backend_choose(&wanted.kind, error);
    cp_output_begin(launch->output,
                    &(CpRunStart){benchmark, chosen ? cp_backend_names[wanted.kind] : NULL,
                                  session->hosts, session->nodes, ranks});
    if (!chosen || !open_backend(launch, wanted, error))
        return false;
    describe(launch);
    return true;
}

int cp_launch_end(CpLaunch *launch, CpStatus status, const char *detail)
{
    /* The run is over only when every process has finished it. */
    cp_watchdog_slow_step("ending the run");
    PMPI_Barrier(MPI_COMM_WORLD);
    cp_watchdog_guard(NULL, launch->options->timeout_s, 1);
    int exit_status = CP_EXIT_FAILURE;
    if (launch->output)
        exit_status = cp_output_end(launch->output, status, detail);
    else if (launch->leader)
        fprintf(stderr, "%s: %s\n", program_invocation_short_name, detail);
    cp_output_free(launch->output);
    launch->output = NULL;
    launch->backend = NULL;
    PMPI_Bcast(&exit_status, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return launch->misused ? CP_EXIT_USAGE : exit_status;
}

void cp_launch_abort(const CpLaunch *launch, const CpError *error)
{
    cp_output_break_off(launch->output, CP_STATUS_FAILED, error->text);
    MPI_Abort(MPI_COMM_WORLD, CP_EXIT_FAILURE);
    _exit(CP_EXIT_FAILURE);
}
