#include "config.h"
#include "profile/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/install.h"
#include "core/launch/background.h"
#include "core/launch/child.h"
#include "profile/cupti.h"
#include "core/launch/describe.h"
#include "core/launch/folder.h"
#include "profile/machine.h"
#include "profile/processes.h"
#include "profile/sampler.h"
#include "core/launch/place.h"
#include "core/launch/tracing.h"

typedef struct {
    const CpRecorderOptions *options;
    char folder[PATH_MAX];
    CpChild child;
    CpSampling sampling;
    CpLog *log;
    CpCounters *counters;
    CpMachine *machine;
    CpSampler *sampler;
    CpProcesses *processes;
} Recorder;

static void arrange_gpu_tracing(const Recorder *recorder)
{
    char *library = cp_install_path(CP_CUPTI_LIBRARY);
    const char *other = getenv("CUDA_INJECTION64_PATH");
    if (!library || access(library, R_OK) != 0) {
        cp_log_note(recorder->log, CP_PROFILE_GPU_WORK_SOURCE,
                    "this build has no CUPTI; install the CUDA toolkit and build again");
    } else if (other && strcmp(other, library) != 0) {
        cp_log_note(recorder->log, CP_PROFILE_GPU_WORK_SOURCE,
                    "another profiler has CUPTI; unset CUDA_INJECTION64_PATH");
    } else {
        setenv("CUDA_INJECTION64_PATH", library, 1);
        setenv(CP_CUPTI_FOLDER_VARIABLE, recorder->folder, 1);
        cp_log_fact(recorder->log, "gpu_trace", "on");
    }
    free(library);
}

static void note_other_nodes(CpLog *log, const char *program)
{
    const char *name = basename(program), *nodes = getenv("SLURM_JOB_NUM_NODES");
    bool in_wide_job = nodes && strtol(nodes, NULL, 10) > 1;
    if (strcmp(name, "srun") == 0 ||
        (in_wide_job && (strcmp(name, "mpirun") == 0 || strcmp(name, "mpiexec") == 0)))
        cp_log_note(log, "ranks",
                    "what %s starts through Slurm is not sampled; put the recorder after it: "
                    "%s commsperf record -o DIR -- PROGRAM",
                    name, name);
}

static bool fork_command(Recorder *recorder, char *const *command, CpError *error)
{
    if (recorder->options->gpu_work)
        arrange_gpu_tracing(recorder);
    note_other_nodes(recorder->log, command[0]);

    char **adapted = NULL;
    CpError untraced;
    if (recorder->options->collectives && cp_tracing_set_up(recorder->folder, &untraced))
        adapted = cp_tracing_adapt_command(command);
    else if (recorder->options->collectives)
        cp_log_note(recorder->log, "collectives", "%s", untraced.text);
    bool forked = cp_child_fork(&recorder->child, adapted ? adapted : command, error);
    cp_tracing_free_command(adapted);
    return forked;
}

/* A launcher binds us to the rank's own core, and each CPU takes two descriptors. */
static void widen_own_limits(void)
{
    cp_background_unbind();
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static void open_sampler(Recorder *recorder)
{
    CpError error;
    recorder->sampler = cp_sampler_open(recorder->sampling, recorder->child.pid,
                                        (int)recorder->options->rate_hz, recorder->log, &error);
    if (recorder->sampler)
        return;
    cp_log_note(recorder->log, "samples", "no call stacks: %s", error.text);
    recorder->sampling = CP_SAMPLING_NONE;
}

/* Samples of all CPUs are the machine's too, so that no two ranks take them. */
static void claim_machine(Recorder *recorder)
{
    recorder->machine = cp_machine_claim(recorder->folder, recorder->options->root, recorder->log,
                                         recorder->counters);
    if (recorder->machine && recorder->sampling == CP_SAMPLING_ALL_CPUS)
        open_sampler(recorder);
}

static void open_sources(Recorder *recorder)
{
    const CpRecorderOptions *options = recorder->options;
    CpSampling wanted = options->all_cpus ? CP_SAMPLING_ALL_CPUS : CP_SAMPLING_KERNEL;
    CpError limit;
    if (options->stacks && (recorder->sampling = cp_sampler_probe(wanted, &limit)) != wanted)
        cp_log_note(recorder->log, "samples", "%s", limit.text);
    if (recorder->sampling == CP_SAMPLING_USER || recorder->sampling == CP_SAMPLING_KERNEL)
        open_sampler(recorder);
    claim_machine(recorder);
}

static void write_start(const Recorder *recorder, char *const *command)
{
    char text[2048];
    cp_describe_command(command, text, sizeof text);
    int64_t rank = cp_place_rank();
    const CpRecordStart start = {
        .pid = recorder->child.pid,
        .rank = rank < 0 ? -1 : (int32_t)rank,
        .rate_hz = recorder->sampling == CP_SAMPLING_NONE ? 0 : (int32_t)recorder->options->rate_hz,
        .all_cpus = recorder->sampling == CP_SAMPLING_ALL_CPUS,
        .kernel_sampled = recorder->sampling >= CP_SAMPLING_KERNEL,
    };
    cp_log_write_text(recorder->log, CP_RECORD_START, cp_clock_now_ns(), &start, sizeof start,
                      text);
}

static void watch(Recorder *recorder)
{
    const int64_t interval_ns = 1000000000 / recorder->options->counter_rate_hz;
    for (int64_t due_ns = cp_clock_now_ns() + interval_ns;;) {
        struct pollfd awaited[] = {
            {.fd = recorder->child.signals, .events = POLLIN},
            {.fd = recorder->sampler ? cp_sampler_fd(recorder->sampler) : -1, .events = POLLIN},
        };
        int64_t wait_ns = due_ns - cp_clock_now_ns();
        poll(awaited, 2, wait_ns > 0 ? (int)(wait_ns / 1000000 + 1) : 0);
        if (awaited[0].revents && cp_child_has_ended(&recorder->child))
            return;
        if (recorder->sampler)
            cp_sampler_drain(recorder->sampler);
        if (cp_clock_now_ns() < due_ns)
            continue;
        due_ns = cp_clock_now_ns() + interval_ns;
        cp_processes_read(recorder->processes, interval_ns);
        if (recorder->machine)
            cp_machine_read(recorder->machine, interval_ns);
        else
            claim_machine(recorder);
        cp_log_flush(recorder->log);
    }
}

static void record(Recorder *recorder, char *const *command, CpRecorderResult *result)
{
    widen_own_limits();
    open_sources(recorder);
    recorder->processes = cp_processes_new(recorder->child.pid, recorder->log, recorder->counters);
    write_start(recorder, command);
    cp_log_flush(recorder->log);
    if (!recorder->processes) {
        cp_error_set(&result->error, "out of memory");
    } else if ((result->status = cp_child_start(&recorder->child, command[0], &result->error)) ==
               0) {
        watch(recorder);
        result->recorded = true;
    }

    int64_t end_ns = cp_clock_now_ns();
    cp_machine_release(recorder->machine);
    cp_sampler_close(recorder->sampler);
    if (result->recorded)
        result->status = cp_child_status(cp_processes_reap(recorder->processes));
    const CpRecordEnd end = {.status = result->status};
    cp_log_write(recorder->log, CP_RECORD_END, end_ns, &end, sizeof end, NULL, 0);
    cp_log_flush(recorder->log);
    cp_processes_free(recorder->processes);
    cp_child_finish(&recorder->child);
}

/* Or a file of ours would take the number of a closed stderr, and our messages with it. The
 * command still finds the stream closed. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) < 0)
            return;
}

CpRecorderResult cp_recorder_run(const CpRecorderOptions *options, char *const *command)
{
    CpRecorderResult result = {.status = CP_EXIT_USAGE};
    Recorder recorder = {.options = options};
    fill_closed_streams();
    if (!cp_folder_prepare(options->folder, options->append, &result.error))
        return result;
    if (!realpath(options->folder, recorder.folder)) {
        cp_error_set(&result.error, "cannot find %s: %s", options->folder, strerror(errno));
        return result;
    }
    recorder.log = cp_log_open(recorder.folder, "cpu", options->says_notes, &result.error);
    if (!recorder.log)
        return result;
    snprintf(result.path, sizeof result.path, "%s", cp_log_path(recorder.log));

    result.status = CP_EXIT_FAILURE;
    recorder.counters = cp_counters_new(recorder.log);
    if (!recorder.counters)
        cp_error_set(&result.error, "out of memory");
    else if (fork_command(&recorder, command, &result.error))
        record(&recorder, command, &result);
    cp_counters_free(recorder.counters);
    if (!cp_log_close(recorder.log, &result.error) && result.status == CP_EXIT_OK)
        result.status = CP_EXIT_FAILURE;
    if (!result.recorded) {
        unlink(result.path);
        cp_folder_withdraw(recorder.folder);
    }
    return result;
}
