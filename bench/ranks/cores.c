#include "config.h"
#include "bench/ranks/cores.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/cuda/presence.h"

typedef struct {
    int process;
    cpu_set_t cpus;
    cpu_set_t cores; /* each named by its first hardware thread */
} Seat;

static Seat own_seat(const CpSession *session)
{
    Seat seat = {.process = session->process};
    sched_getaffinity(0, sizeof seat.cpus, &seat.cpus);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        char siblings[64];
        if (!CPU_ISSET(cpu, &seat.cpus))
            continue;
        bool known = cp_sysfs_read(siblings, sizeof siblings,
                                   "devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
        long core = known ? strtol(siblings, NULL, 10) : cpu;
        CPU_SET(core, &seat.cores);
    }
    return seat;
}

static void print_cpus(FILE *out, const cpu_set_t *cpus)
{
    const char *separator = "";
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        int first = cpu;
        while (CPU_ISSET(cpu + 1, cpus))
            cpu++;
        fprintf(out, "%s%d", separator, first);
        if (cpu > first)
            fprintf(out, "-%d", cpu);
        separator = ",";
    }
}

static void describe_binding(const Seat *seats, int count, CpCores *cores)
{
    FILE *out = fmemopen(cores->binding, sizeof cores->binding - 1, "w");
    for (int i = 0; out && i < count; i++) {
        fputs(i ? ";" : "", out);
        print_cpus(out, &seats[i].cpus);
    }
    if (out)
        fclose(out);
}

/* False if more threads are confined to this process's cores than there are of those. */
static bool has_room(const Seat *own, const Seat *seats, int count, int threads, CpError *error)
{
    int confined = 0, other = own->process, room = CPU_COUNT(&own->cores);
    for (int i = 0; i < count; i++) {
        cpu_set_t both;
        CPU_OR(&both, &own->cores, &seats[i].cores);
        if (!CPU_EQUAL(&both, &own->cores))
            continue;
        confined += threads;
        if (other == own->process)
            other = seats[i].process;
    }
    /* No cores at all: the machine has more CPUs than a cpu_set_t holds. */
    if (confined <= room || room == 0)
        return true;
    char who[64] = "the threads of one process";
    if (other != own->process)
        snprintf(who, sizeof who, "ranks %d and %d", own->process, other);
    return cp_error_set(error,
                        "%s share a core on %s (%d ranks on %d core%s), so the times include "
                        "waiting for it; start fewer ranks, or bind each to its own",
                        who, cp_this_host(), confined, room, room == 1 ? "" : "s");
}

void cp_cores_survey(const CpSession *session, int threads, CpCores *cores)
{
    int count;
    PMPI_Comm_size(session->machine, &count);
    Seat own = own_seat(session), *seats = cp_session_allocate((size_t)count, sizeof *seats);
    PMPI_Allgather(&own, sizeof own, MPI_BYTE, seats, sizeof own, MPI_BYTE, session->machine);

    *cores = (CpCores){0};
    describe_binding(seats, count, cores);
    cores->shared =
        !cp_session_agree(has_room(&own, seats, count, threads, &cores->sharing), &cores->sharing);
    cores->confined = !cp_session_agree(CPU_COUNT(&own.cpus) != 1, &(CpError){{0}});
    free(seats);
}
