#include "config.h"
#include "bench/ranks/session.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/cuda/presence.h"
#include "bench/hostmemory.h"
#include "core/hostlist.h"
#include "core/random.h"

static void *__attribute__((returns_nonnull)) or_exit(void *memory)
{
    if (memory)
        return memory;
    fprintf(stderr, "%s: %s is out of memory\n", program_invocation_short_name, cp_this_host());
    _exit(CP_EXIT_FAILURE);
}

void *cp_session_allocate(size_t count, size_t bytes)
{
    return or_exit(calloc(count ? count : 1, bytes));
}

static uint64_t kernel_identity(void)
{
    char id[64] = "";
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    const char *text = file && fgets(id, sizeof id, file) ? id : cp_this_host();
    if (file)
        fclose(file);
    uint64_t hash = 0;
    while (*text)
        hash = cp_random_mix(hash + (unsigned char)*text++);
    return hash;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void keep(void *name)
{
    (void)name;
}

/* Each host once, in order. `chosen` may be NULL, for all. */
static const char **distinct_hosts(const CpSession *session, const bool *chosen, int *count)
{
    const char **hosts = cp_session_allocate((size_t)session->processes, sizeof *hosts);
    void *seen = NULL;
    *count = 0;
    for (int i = 0; i < session->processes; i++) {
        const char *host = session->all[i].host;
        if ((!chosen || chosen[i]) &&
            *(const char **)or_exit(tsearch(host, &seen, compare_names)) == host)
            hosts[(*count)++] = host;
    }
    tdestroy(seen, keep);
    return hosts;
}

char *cp_session_hosts(const CpSession *session, const bool *chosen)
{
    int count;
    const char **hosts = distinct_hosts(session, chosen, &count);
    char *list = or_exit(cp_hostlist_compress(hosts, (size_t)count));
    free(hosts);
    return list;
}

int cp_session_count_hosts(const CpSession *session, const bool *chosen)
{
    int count;
    free(distinct_hosts(session, chosen, &count));
    return count;
}

static void find_neighbours(CpSession *session)
{
    const CpProcess *self = &session->all[session->process];
    int first_on_machine = 0;
    for (int i = session->processes - 1; i >= 0; i--) {
        bool same_host = strcmp(session->all[i].host, self->host) == 0;
        session->local_processes += same_host;
        session->local_process += same_host && i < session->process;
        if (session->all[i].kernel == self->kernel)
            first_on_machine = i;
    }
    PMPI_Comm_split(MPI_COMM_WORLD, first_on_machine, 0, &session->machine);

    const char **hosts = distinct_hosts(session, NULL, &session->nodes);
    for (int node = 0; node < session->nodes; node++)
        if (strcmp(hosts[node], self->host) == 0)
            session->node = node;
    free(hosts);
}

void cp_session_start(CpSession *session)
{
    *session = (CpSession){.launcher = cp_launcher_find()};
    /* Other threads only ever abort, and a higher thread level adds locks to every operation. */
    MPI_Init(NULL, NULL);
    PMPI_Comm_rank(MPI_COMM_WORLD, &session->process);
    PMPI_Comm_size(MPI_COMM_WORLD, &session->processes);

    session->all = cp_session_allocate((size_t)session->processes, sizeof *session->all);
    CpProcess *self = &session->all[session->process];
    snprintf(self->host, sizeof self->host, "%s", cp_this_host());
    self->pid = getpid();
    self->kernel = kernel_identity();
    PMPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, session->all, sizeof *self, MPI_BYTE, MPI_COMM_WORLD);
    find_neighbours(session);
    session->hosts = cp_session_hosts(session, NULL);
}

void cp_session_finish(CpSession *session)
{
    PMPI_Comm_free(&session->machine);
    MPI_Finalize();
    free(session->hosts);
    free(session->all);
}

bool cp_session_agree(bool ok, CpError *error)
{
    int first_failure = INT_MAX;
    if (!ok)
        PMPI_Comm_rank(MPI_COMM_WORLD, &first_failure);
    PMPI_Allreduce(MPI_IN_PLACE, &first_failure, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first_failure == INT_MAX)
        return ok;
    PMPI_Bcast(error->text, sizeof error->text, MPI_CHAR, first_failure, MPI_COMM_WORLD);
    return false;
}

int64_t cp_session_memory_share(const CpSession *session)
{
    int sharing;
    PMPI_Comm_size(session->machine, &sharing);
    return cp_host_memory_share(sharing);
}
