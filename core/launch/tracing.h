/* Arranges for a command to be traced. */
#pragma once
#include "core/error.h"

/* Sets this process's environment, so that the MPI and NCCL programs that it starts write their
 * traces into `folder`, which must exist. Call it before starting threads. */
bool cp_tracing_set_up(const char *folder, CpError *error);

/* After cp_tracing_set_up: `command` with the flags that carry the settings to the ranks, if it is
 * a launcher that needs any (Open MPI's mpirun, srun with a container). Ends with NULL. Free it
 * with cp_tracing_free_command. NULL if memory runs out. */
char **cp_tracing_adapt_command(char *const *command);
void cp_tracing_free_command(char **command); /* Accepts NULL. */
