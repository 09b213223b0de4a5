#include "config.h"

#include <errno.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/trace/review.h"
#include "cli/command.h"
#include "profile/child.h"
#include "profile/folder.h"
#include "trace/place.h"
#include "trace/setup.h"

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, KILLED = 128 };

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
    int cause = cp_child_start(&child), ending = 0;
    while (!cp_child_has_ended(&child))
        poll(&(struct pollfd){.fd = child.signals, .events = POLLIN}, 1, -1);
    waitpid(child.pid, &ending, 0);
    cp_child_finish(&child);
    if (cause)
        return cp_cli_fail(cause == ENOENT ? NOT_FOUND : CANNOT_EXECUTE, "cannot run %s: %s",
                           command[0], g_strerror(cause));
    *started = TRUE;
    return WIFSIGNALED(ending) ? KILLED + WTERMSIG(ending) : WEXITSTATUS(ending);
}

static gboolean is_complete(const CpRecording *recording)
{
    for (guint i = 0; i < recording->processes->len; i++)
        if (!((CpTraceProcess *)recording->processes->pdata[i])->ended)
            return FALSE;
    for (guint i = 0; i < recording->communicators->len; i++) {
        const CpTraceCommunicator *communicator = recording->communicators->pdata[i];
        if (communicator->ranks > communicator->members->len)
            return FALSE;
    }
    return TRUE;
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

/* Takes away what marks the folder as a recording, so that the next try can use it. */
static void release_folder(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_regex_match_simple("^launch\\.[0-9a-f]{16}$|\\.clock\\.jsonl$", name, 0, 0))
            unlink(path);
    }
}

static guint count_traces(const char *folder)
{
    g_autoptr(CpRecording) recording = cp_recording_open(folder, NULL);
    return recording ? recording->processes->len : 0;
}

static int summarise(const char *folder, int status, gboolean quiet, gboolean owns_folder,
                     guint earlier_traces)
{
    g_autoptr(GError) error = NULL;
    gboolean among_ranks = cp_place_rank() == 0;
    g_autoptr(CpRecording) recording =
        await_recording(folder, among_ranks && status == 0 ? PATIENCE_US : 0, &error);
    int failure = status ? status : CP_EXIT_FAILURE;
    if (!recording)
        return cp_cli_fail(failure, "%s", error->message);
    const char *emptiness = cp_trace_explain_emptiness(recording);
    if (emptiness && owns_folder && !among_ranks && recording->processes->len == 0)
        release_folder(folder);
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
    if (!cp_trace_set_up(folder, &error) || !cp_folder_prepare(folder, append, &error))
        return cp_cli_fail(CP_EXIT_USAGE, "%s", error.text);
    char *const shell[] = {"/bin/sh", "-c", command[0], NULL};
    char **adapted = cp_trace_adapt_command(cp_child_needs_shell(command) ? shell : command);
    if (!adapted)
        return cp_cli_fail(CP_EXIT_FAILURE, "out of memory");
    guint earlier_traces = append && cp_place_rank() <= 0 ? count_traces(folder) : 0;
    gboolean started;
    status = run_command(adapted, &started);
    cp_trace_free_command(adapted);
    if (!started && !append && cp_place_rank() < 0)
        release_folder(folder);
    return started && cp_place_rank() <= 0
               ? summarise(folder, status, quiet, !append, earlier_traces)
               : status;
}
