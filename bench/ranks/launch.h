/* The frame of every benchmark that runs under mpirun or srun. All processes make each call but
 * cp_launch_abort:
 *
 *     if (flags != CP_FLAGS_PARSED) return cp_launch_answer(...);
 *     CpLaunch *launch = cp_launch_start(options.timeout_s);
 *     bool ok = cp_launch_begin(launch, &options, "name", &error) && measure(launch, &error);
 *     int status = cp_launch_end(launch, ok ? CP_STATUS_OK : CP_STATUS_FAILED, error.text);
 *     cp_launch_finish(launch);
 */
#pragma once
#include "bench/ranks/backend.h"
#include "bench/ranks/cores.h"
#include "bench/ranks/watchdog.h"

typedef struct {
    CpOutputOptions output;
    int backend; /* a CpBackendKind */
    int64_t expect_ranks, expect_nodes;
    double timeout_s;
    int64_t threads, gpus; /* on NCCL, a process has `gpus` ranks for each of its threads */
    int64_t null_stream;
} CpLaunchOptions;

CpLaunchOptions cp_launch_defaults(void);

/* Rows for a table of CpFlag. */
// clang-format off
#define CP_LAUNCH_FLAGS(options)                                                                   \
    {"backend", 0, "NAME", "mpi (host memory), cuda-mpi, nccl, or auto (the default): nccl "       \
     "unless no node has a GPU", .choice = &(options)->backend, .choices = cp_backend_names},      \
    {"expect-ranks", 0, "N", "fail unless there are N ranks",                                      \
     .integer = &(options)->expect_ranks, .min = 1},                                               \
    {"expect-nodes", 0, "N", "fail unless the ranks are on N hosts",                               \
     .integer = &(options)->expect_nodes, .min = 1},                                               \
    {"timeout", 'T', "TIME", "call it a hang after so long without progress (default: 120 s; "     \
     "0: never)", .seconds = &(options)->timeout_s},                                               \
    CP_OUTPUT_FLAGS(&(options)->output)
// clang-format on

typedef struct {
    CpSession session;
    bool misused; /* the run failed over a flag that cannot be honoured */
    bool leader;  /* the one process that prints */

    /* From cp_launch_begin to cp_launch_end. */
    CpOutput *output;
    const CpBackend *backend; /* runs that ask for the same one get the same pointer */
    CpCores cores;

    /* Private. */
    const CpLaunchOptions *options;
    struct CpOpenBackend *opened;
} CpLaunch;

/* cp_flags_answer, printed once however many processes there are. Instead of cp_launch_start. */
int cp_launch_answer(const CpUsage *usage, CpFlagsResult result, const CpError *error);

/* Starts the watchdog and MPI. */
CpLaunch *cp_launch_start(double timeout_s);
void cp_launch_finish(CpLaunch *launch);

/* Begins a run: opens its output, checks the launch, opens the back end, and writes `begin`, the
 * facts and the warnings. All get the same answer. Call cp_launch_end whatever that is. */
bool cp_launch_begin(CpLaunch *launch, const CpLaunchOptions *options, const char *benchmark,
                     CpError *error);

/* The leader's `status` and `detail` count. All get the same exit status. */
int cp_launch_end(CpLaunch *launch, CpStatus status, const char *detail);

/* For a failure that the other processes do not know of: records it and ends them all. */
_Noreturn void cp_launch_abort(const CpLaunch *launch, const CpError *error);
