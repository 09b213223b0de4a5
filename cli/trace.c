#include "config.h"

#include <poll.h>
#include <sys/wait.h>

#include "analysis/trace/review.h"
#include "cli/command.h"
#include "core/launch/child.h"
#include "core/launch/folder.h"
#include "core/launch/place.h"
#include "core/launch/tracing.h"
#include "recording/census.h"

/* How long rank 0 waits for the other ranks to end their traces. */
enum { PATIENCE_US = 3 * G_USEC_PER_SEC, RETRY_US = G_USEC_PER_SEC / 10 };

/* Returns the status as a shell gives it. */
static int run_command(char *const *command, gboolean *started)
{
    CpChild child;
    CpError error;
    *started = FALSE;
    if (!cp_child_fork(&child, command, &error))
        return cp_cli_fail(CP_EXIT_FAILURE, "%s", error.text);
    int refusal = cp_child_start(&child, command[0], &error), ending = 0;
    if ((*started = refusal == 0)) {
        while (!cp_child_has_ended(&child))
            poll(&(struct pollfd){.fd = child.signals, .events = POLLIN}, 1, -1);
        waitpid(child.pid, &ending, 0);
    }
    cp_child_finish(&child);
    return refusal ? cp_cli_fail(refusal, "%s", error.text) : cp_child_status(ending);
}

static gboolean is_complete(const CpRecording *recording)
{
    CpTraceCensus census = cp_census_take(recording);
    return !census.cut_short && !census.untraced_ranks;
}

static CpRecording *await_recording(const char *folder, gint64 patience_us, GError **error)
{
    gint64 deadline_us = g_get_monotonic_time() + patience_us;
    for (;; g_usleep(RETRY_US)) {
        g_autoptr(CpRecording) recording = cp_recording_open(folder, error);
        if (!recording || is_complete(recording) || g_get_monotonic_time() >= deadline_us)
            return g_steal_pointer(&recording);
    }
}

static guint count_traces(const char *folder)
{
    g_autoptr(CpRecording) recording = cp_recording_open(folder, NULL);
    return recording ? recording->processes->len : 0;
}

static int summarise(const char *folder, int status, gboolean quiet, guint earlier_traces)
{
    g_autoptr(GError) error = NULL;
    gboolean among_ranks = cp_place_rank() == 0;
    g_autoptr(CpRecording) recording =
        await_recording(folder, among_ranks && status == 0 ? PATIENCE_US : 0, &error);
    int failure = status ? status : CP_EXIT_FAILURE;
    if (!recording)
        return cp_cli_fail(failure, "%s", error->message);
    const char *emptiness = cp_trace_explain_emptiness(recording);
    if (emptiness)
        return cp_cli_fail(failure, "the trace is empty: %s", emptiness);
    if (recording->processes->len <= earlier_traces)
        return cp_cli_fail(failure, "nothing was added to %s: %s", folder, CP_TRACE_NO_PROCESS);
    if (!quiet) {
        g_autoptr(CpTraceReview) review = cp_trace_review(recording);
        cp_trace_review_print(review, stdout);
    }
    return status;
}

static int trace_command(const char *folder, char *const *command, bool append, bool quiet)
{
    CpError error;
    if (!cp_tracing_set_up(folder, &error))
        return cp_cli_fail(CP_EXIT_USAGE, "%s", error.text);
    char **adapted = cp_tracing_adapt_command(command);
    if (!adapted)
        return cp_cli_fail(CP_EXIT_FAILURE, "out of memory");
    gboolean speaks = cp_place_rank() <= 0, started;
    guint earlier_traces = append && speaks ? count_traces(folder) : 0;
    int status = run_command(adapted, &started);
    cp_tracing_free_command(adapted);
    return started && speaks ? summarise(folder, status, quiet, earlier_traces) : status;
}

int cp_cli_trace(int argc, char **argv)
{
    const char *folder = NULL;
    bool append = false, steps = false, quiet = false;
    const CpFlag flags[] = {
        {"output", 'o', "DIR", "the folder for the recording; every node must see it",
         .text = &folder},
        {"append", 0, NULL, "add to a folder that already holds a recording", .set = &append},
        {"steps", 0, NULL, "also record NCCL's network proxy operations and their steps",
         .set = &steps},
        {"quiet", 'q', NULL, "print no summary", .set = &quiet},
        {0},
    };
    const CpUsage usage = {
        .program = "commsperf trace",
        .operands = "-o DIR -- COMMAND [ARGUMENT]...",
        .summary = "Record a program's MPI and NCCL collectives, and say where their time goes.",
        .details = "COMMAND may be a launcher, or this may run under one; rank 0 then prints.\n"
                   "'commsperf report', 'diagnose', 'convert' and 'replay' read the folder.\n\n"
                   "Examples:\n"
                   "  commsperf trace -o job -- mpirun -np 4 ./solver\n"
                   "  srun commsperf trace -o job -- python train.py\n\n"
                   "Exit status: that of COMMAND, or 1 if it succeeded but the trace is empty;\n"
                   "2 for bad usage.",
        .tables = {flags},
        .runs_command = true,
    };
    int status;
    char **command = cp_cli_parse(&usage, argc, argv, &status);
    if (!command)
        return status;
    if (!folder || !command[0])
        return cp_cli_fail(CP_EXIT_USAGE, "no %s given; usage: commsperf trace -o DIR -- COMMAND",
                           folder ? "command" : "folder");

    CpError error;
    if (steps) {
        g_setenv("NCCL_PROFILER_TRACK_STEPS", "true", TRUE);
        g_setenv("NCCL_PROFILER_TRACK_RECV_STEPS", "true", FALSE);
    }
    if (!cp_folder_prepare(folder, append, &error))
        return cp_cli_fail(CP_EXIT_USAGE, "%s", error.text);
    status = trace_command(folder, command, append, quiet);
    /* Among ranks, another's trace may still come. */
    if (cp_place_rank() < 0)
        cp_folder_withdraw(folder);
    return status;
}
