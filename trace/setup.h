/* Arranges for a command to be traced. Needs libc only. */
#pragma once
#include "core/error.h"

/* Makes `folder` and sets this process's environment, so that the MPI and NCCL programs that it
 * starts write their traces there. Call it before starting threads. */
bool cp_trace_set_up(const char *folder, CpError *error);

/* After cp_trace_set_up: `command` with the flags that carry the settings to the ranks, if it is a
 * launcher that needs any (Open MPI's mpirun, srun with a container). Ends with NULL.
 * Free it with cp_trace_free_command. NULL if memory runs out. */
char **cp_trace_adapt_command(char *const *command);
void cp_trace_free_command(char **command);

/* Writes this host's clock anchor into `folder`, which also marks it as a recording. */
bool cp_trace_write_anchor(const char *folder, CpError *error);
