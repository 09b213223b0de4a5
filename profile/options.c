#include "config.h"

#include <stdlib.h>
#include <string.h>

#include "core/launch/child.h"
#include "profile/recorder.h"
#include "core/launch/place.h"

void cp_recorder_init_options(CpRecorderOptions *options)
{
    *options = (CpRecorderOptions){
        .rate_hz = 199,
        .counter_rate_hz = 10,
        .stacks = true,
        .collectives = true,
        .gpu_work = true,
        .root = "",
        .flags =
            {
                {"rate", 'F', "HZ", "stack samples a second of CPU time (default: 199)",
                 .integer = &options->rate_hz, .min = 1, .max = 50000},
                {"sys-mon-rate", 0, "HZ", "readings of the counters a second (default: 10)",
                 .integer = &options->counter_rate_hz, .min = 1, .max = 1000},
                {"profile_all_cpus", 'a', NULL, "sample everything that runs, not only the command",
                 .set = &options->all_cpus},
                {"profile-all-cpus", .set = &options->all_cpus},
                {"no-stacks", 0, NULL, "do not sample call stacks", .clear = &options->stacks},
                {"no-perf-events", .clear = &options->stacks},
                {"no-collectives", 0, NULL, "do not trace MPI and NCCL",
                 .clear = &options->collectives},
                {"no-gpu-trace", 0, NULL, "leave CUPTI to another profiler: no kernels or copies",
                 .clear = &options->gpu_work},
                {"append", 0, NULL, "add to a folder that already holds a recording",
                 .set = &options->append},
                {"sysroot", 0, "DIR", NULL, .text = &options->root},
            },
    };
}

CpFlagsResult cp_recorder_parse(const CpUsage *usage, int argc, char **argv, char ***command,
                                CpError *error)
{
    int first = argc, end = 0;
    CpFlagsResult parsed = cp_flags_parse(usage, argc, argv, &first, error);
    char **words = *command = argv + first;
    if (parsed != CP_FLAGS_PARSED || argc - first < 2 || strcmp(words[-1], "--") == 0 ||
        !cp_child_needs_shell((char *[]){words[0], NULL}))
        return parsed;
    parsed = cp_flags_parse(usage, argc - first, words, &end, error);
    if (parsed == CP_FLAGS_PARSED && words[end]) {
        cp_error_set(error, "'%s' follows a quoted command; put it inside the quotes", words[end]);
        return CP_FLAGS_INVALID;
    }
    words[1] = NULL;
    return parsed;
}

int cp_recorder_main(const char *program, int argc, char **argv, CpRecorderResult *result)
{
    CpRecorderOptions options;
    cp_recorder_init_options(&options);
    bool quiet = false;
    const CpFlag output[] = {
        {"output", 'o', "DIR", "the folder to record into (required)", .text = &options.folder},
        {"logdir", 0, "DIR", NULL, .text = &options.folder},
        {"quiet", 'q', NULL, "print errors only; the report still names missing sources",
         .set = &quiet},
        {0},
    };
    const CpUsage usage = {
        .program = program,
        .operands = "-o DIR -- COMMAND [ARGUMENT]...",
        .summary = "Record a program and its machine: stacks, counters, GPUs and collectives.",
        .details = "Put it after srun or mpirun to record every node:\n"
                   "  srun commsperf-record -o run1 -- python train.py\n"
                   "  commsperf report run1 -o run1.html\n\n"
                   "The exit status is the command's, or 1 if that succeeded and the recording "
                   "did not.",
        .tables = {output, options.flags},
        .runs_command = true,
    };
    char **command;
    *result = (CpRecorderResult){0};
    CpFlagsResult parsed = cp_recorder_parse(&usage, argc, argv, &command, &result->error);
    if (parsed == CP_FLAGS_PARSED && (!options.folder || !command[0])) {
        cp_error_set(&result->error, "%s",
                     options.folder ? "no command given" : "no folder given; name one with -o DIR");
        parsed = CP_FLAGS_INVALID;
    }
    if (parsed != CP_FLAGS_PARSED)
        return cp_flags_answer(&usage, parsed, &result->error);

    options.says_notes = !quiet && cp_place_rank() <= 0;
    *result = cp_recorder_run(&options, command);
    if (result->error.text[0])
        fprintf(stderr, "commsperf: %s\n", result->error.text);
    else if (options.says_notes)
        fprintf(stderr, "commsperf: recorded; see it with: commsperf report '%s' -o FILE.html\n",
                options.folder);
    return result->status;
}
