#include "config.h"

#include <inttypes.h>

#include "bench/cuda/presence.h"
#include "bench/pairs/rails.h"
#include "bench/pairs/rounds.h"
#include "core/bytes.h"

typedef struct {
    CpLaunchOptions launch;
    CpSampling sampling;
    int mode; /* a CpPairsMode */
    int64_t message_bytes;
    const char *nics;
} Options;

static bool has_whole_rails(const CpSession *session, CpError *error)
{
    if (session->nodes < 2)
        return cp_error_set(error, "pairs need two or more nodes, and every rank is on %s",
                            session->hosts);
    return cp_session_agree(session->local_processes * session->nodes == session->processes ||
                                cp_error_set(error,
                                             "%s has %d of the %d ranks on %d nodes; start the "
                                             "same number on each, one for each rail",
                                             cp_this_host(), session->local_processes,
                                             session->processes, session->nodes),
                            error);
}

static bool has_room(const CpLaunch *launch, int64_t message_bytes, CpError *error)
{
    int64_t room;
    return cp_backend_room(launch->backend, &launch->session, &room, error) &&
           ((message_bytes > 0 && message_bytes <= room / (CP_MEETING_WINDOW + 1)) ||
            cp_error_set(error,
                         "--size %s: choose from 1 to %" PRId64 " bytes, which fit in memory",
                         cp_bytes_format(message_bytes).text, room / (CP_MEETING_WINDOW + 1)));
}

static void warn_of_loose_rails(const CpLaunch *launch, const CpRail *rail)
{
    CpError why;
    bool held = rail->nic[0] || launch->backend->kind == CP_BACKEND_NCCL ||
                (rail->active_ports <= 1 && launch->session.local_processes == 1) ||
                cp_error_set(&why,
                             "on %s MPI chooses the NICs, so a bad one can hide; start one rank "
                             "for each, and name them with --nics",
                             cp_this_host());
    if (!cp_session_agree(held, &why))
        cp_output_warn(launch->output, "%s", why.text);
}

/* A communicator for each rail holds one GPU of each node, so NCCL has no other NIC to borrow. */
static int64_t measure(CpLaunch *launch, const Options *options, const CpRail *rail)
{
    const CpBackend *backend = launch->backend;
    MPI_Comm processes;
    CpComm comm;
    CpMeeting meeting = {&comm, &options->sampling, options->message_bytes, NULL, NULL};
    CpError error;
    cp_watchdog_slow_step("connecting the rails");
    PMPI_Comm_split(MPI_COMM_WORLD, launch->session.local_process, launch->session.node,
                    &processes);
    if (!cp_comms_open(&comm, backend->transport, backend->devices, 1, processes, NULL, &error) ||
        !cp_meeting_prepare(&meeting, &error))
        cp_launch_abort(launch, &error);

    char gpu[12] = "";
    if (backend->devices->gpu >= 0)
        snprintf(gpu, sizeof gpu, "%d", backend->devices->gpu);
    int64_t wrong =
        cp_rounds_run(launch, (CpPairsMode)options->mode, &meeting, rail->nic[0] ? rail->nic : gpu);

    cp_watchdog_slow_step("closing the rails");
    cp_meeting_release(&meeting);
    cp_comms_close(&comm, 1);
    PMPI_Comm_free(&processes);
    return wrong;
}

/* A batch must dwarf its start and its acknowledgement, which cost more on a GPU. */
static void fill_defaults(Options *options, bool on_gpu)
{
    if (options->message_bytes < 0)
        options->message_bytes = (on_gpu ? 64 : 1) << 20;
    options->sampling.batch_s = on_gpu ? 5e-3 : 5e-4;
    options->sampling.rewarm_below_s = 0;
    if (options->sampling.budget_s == 0)
        options->sampling.budget_s = 10 * options->sampling.batch_s;
}

static CpStatus run(CpLaunch *launch, Options *options, const CpRail *rail, CpError *error)
{
    fill_defaults(options, launch->backend->kind != CP_BACKEND_MPI);
    if (!has_whole_rails(&launch->session, error) ||
        !has_room(launch, options->message_bytes, error))
        return CP_STATUS_FAILED;
    warn_of_loose_rails(launch, rail);
    int64_t wrong = measure(launch, options, rail);
    cp_error_set(error, "%" PRId64 " bytes arrived wrong", wrong);
    return wrong ? CP_STATUS_WRONG : CP_STATUS_OK;
}

int main(int argc, char **argv)
{
    static const char *const modes[] = {[CP_PAIRS_SCREEN] = "screen", [CP_PAIRS_ALL] = "all", NULL};
    Options options = {cp_launch_defaults(), cp_sampling_defaults(), .message_bytes = -1};
    const CpFlag flags[] = {
        {"pairs", 0, "WHICH",
         "screen (the default): four rounds, however many nodes; all: every pair, in a round for "
         "each other node. Slow pairs get four more",
         .choice = &options.mode, .choices = modes},
        {"size", 0, "BYTES", "the message for bandwidth (default: 1M, or 64M on GPUs)",
         .bytes = &options.message_bytes},
        {"nics", 0, "LIST",
         "the RDMA device or network interface of each rank on a node, such as mlx5_0,mlx5_1",
         .text = &options.nics},
        CP_SAMPLING_FLAGS(&options.sampling),
        CP_LAUNCH_FLAGS(&options.launch),
        {0},
    };
    const CpUsage usage = {
        .program = "commsperf-pairs",
        .summary =
            "Measure latency and bandwidth between pairs of nodes, each way and rail by rail.",
        .details = "Start one rank on each node for each rail (a GPU or a NIC). Disjoint pairs run "
                   "at the same time.\n\nExample:\n"
                   "  srun -N 64 --ntasks-per-node 8 commsperf-pairs > pairs.log\n"
                   "  commsperf diagnose pairs.log\n\n"
                   "Exit status: 0 if it measured, 1 on a failure or wrong bytes, 2 on bad usage.",
        .tables = {flags},
    };
    CpError error, rail_error;
    CpFlagsResult parsed = cp_flags_parse(&usage, argc, argv, NULL, &error);
    if (parsed == CP_FLAGS_PARSED && !cp_sampling_check(&options.sampling, &error))
        parsed = CP_FLAGS_INVALID;
    if (parsed != CP_FLAGS_PARSED)
        return cp_launch_answer(&usage, parsed, &error);

    CpRail rail;
    bool on_mpi = options.launch.backend == CP_BACKEND_AUTO
                      ? cp_gpus_on_pci_bus() == 0
                      : options.launch.backend != CP_BACKEND_NCCL;
    bool claimed = cp_rail_claim(&rail, options.nics, on_mpi, &rail_error);
    CpLaunch *launch = cp_launch_start(options.launch.timeout_s);
    CpStatus status = CP_STATUS_FAILED;
    if (cp_launch_begin(launch, &options.launch, "pairs", &error)) {
        cp_output_command(launch->output, &usage, argc, argv);
        error = rail_error;
        if (cp_session_agree(claimed, &error))
            status = run(launch, &options, &rail, &error);
    }
    int exit_status = cp_launch_end(launch, status, status == CP_STATUS_OK ? NULL : error.text);
    cp_launch_finish(launch);
    return exit_status;
}
