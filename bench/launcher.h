/* What the launcher (mpirun, srun, torchrun...) says in the environment about this process. */
#pragma once

typedef struct {
    const char *name; /* NULL without a launcher: then this is process 0 of 1 */
    int rank, processes;
    int local_rank, local_processes; /* on this node */
} CpLauncher;

CpLauncher cp_launcher_find(void);
