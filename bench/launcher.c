#include "config.h"
#include "bench/launcher.h"

#include <stdlib.h>
#include <string.h>

/* The first that is set counts: the others start their daemons through srun, and so pass on
 * Slurm's variables about the daemon. A batch script's own shell is not a step. */
static const struct {
    const char *name, *rank, *processes, *local_rank, *local_processes;
} launchers[] = {
    {"torchrun", "RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"},
    {"Open MPI's mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MVAPICH's mpirun", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
     "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"Hydra's mpiexec", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"},
};

static int number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

/* A count, or Slurm's list of one for each node, such as "8(x3),4". */
static int count_for_node(const char *list, long node)
{
    for (;;) {
        char *end;
        long count = strtol(list, &end, 10);
        node -= strncmp(end, "(x", 2) == 0 ? strtol(end + 2, NULL, 10) : 1;
        list = strchr(end, ',');
        if (node < 0 || !list++)
            return (int)count;
    }
}

CpLauncher cp_launcher_find(void)
{
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        const char *local_processes = getenv(launchers[i].local_processes);
        if (!local_processes)
            continue;
        CpLauncher found = {launchers[i].name, number_in(launchers[i].rank),
                            number_in(launchers[i].processes), number_in(launchers[i].local_rank),
                            count_for_node(local_processes, number_in("SLURM_NODEID"))};
        if (found.rank >= 0 && found.rank < found.processes && found.local_rank >= 0 &&
            found.local_rank < found.local_processes)
            return found;
    }
    return (CpLauncher){.processes = 1, .local_processes = 1};
}
