/* Runs a command, and records it and its machine into a folder. Needs libc only. */
#pragma once
#include "core/flags.h"

typedef struct {
    const char *folder;
    int64_t rate_hz, counter_rate_hz;
    bool all_cpus, stacks, collectives, gpu_work, append;
    const char *root; /* stands before /proc and /sys */
    bool says_notes;  /* names missing sources on stderr, and not only in the recording */
    CpFlag flags[12]; /* the table that sets the above, but for `folder` */
} CpRecorderOptions;

/* Sets the defaults. The options must not move afterwards. */
void cp_recorder_init_options(CpRecorderOptions *options);

/* As cp_flags_parse, but flags may also follow a quoted command line, as they do with SOFA.
 * *command is part of argv, and ends with NULL. */
CpFlagsResult cp_recorder_parse(const CpUsage *usage, int argc, char **argv, char ***command,
                                CpError *error);

typedef struct {
    int status;      /* the command's, as a shell gives it; never 0 if `error` is set */
    bool recorded;   /* the command ran, so there is something to read */
    char path[4096]; /* this process's own file */
    CpError error;   /* empty if all went well */
} CpRecorderResult;

/* `command` ends with NULL; a lone string with spaces goes to the shell. Changes this process's
 * environment and CPU binding. Call it before starting threads. */
CpRecorderResult cp_recorder_run(const CpRecorderOptions *options, char *const *command);

/* The whole of `commsperf record` and commsperf-record: flags, the run and its messages. */
int cp_recorder_main(const char *program, int argc, char **argv, CpRecorderResult *result);
