/* What the commands share. Each takes its own name as argv[0] and returns the exit status. */
#pragma once
#include <glib.h>

#include "core/flags.h"

int cp_cli_gen(int argc, char **argv);
int cp_cli_run(int argc, char **argv);
int cp_cli_list(int argc, char **argv);
int cp_cli_convert(int argc, char **argv);
int cp_cli_upload(int argc, char **argv);
int cp_cli_report(int argc, char **argv);
int cp_cli_compare(int argc, char **argv);
int cp_cli_check(int argc, char **argv);
int cp_cli_diagnose(int argc, char **argv);
int cp_cli_tune(int argc, char **argv);
int cp_cli_trace(int argc, char **argv);
int cp_cli_replay(int argc, char **argv);
int cp_cli_stat(int argc, char **argv);
int cp_cli_record(int argc, char **argv);
int cp_cli_doctor(int argc, char **argv);

/* Set by -v before the command, where nvcomms-perf takes it. */
extern bool cp_cli_verbose;

/* Parses the flags and returns the operands, which end with NULL and are part of argv.
 * After --help or bad usage: NULL, with everything printed and *status set. */
char **cp_cli_parse(const CpUsage *usage, int argc, char **argv, int *status);

/* Prints "commsperf: MESSAGE" on stderr. */
void cp_cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same, and returns `status`. */
int cp_cli_fail(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);
