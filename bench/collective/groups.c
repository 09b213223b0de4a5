#include "config.h"
#include "bench/collective/groups.h"

#include <stdio.h>
#include <stdlib.h>

static CpGroup gather_members(const CpSession *session, CpSplit split, int colour, bool *taken)
{
    CpGroup group = {0};
    snprintf(group.name, sizeof group.name, "%d", colour);
    bool *members = cp_session_allocate((size_t)session->processes, sizeof *members);
    for (int i = 0; i < session->processes; i++) {
        members[i] = cp_split_colour(split, i) == colour;
        group.processes += members[i];
        taken[i] |= members[i];
    }
    if (session->process == 0) {
        group.hosts = cp_session_hosts(session, members);
        group.nodes = cp_session_count_hosts(session, members);
    }
    free(members);
    return group;
}

void cp_groups_form(CpGroups *groups, const CpSession *session, CpSplit split)
{
    size_t processes = (size_t)session->processes;
    *groups = (CpGroups){.all = cp_session_allocate(processes, sizeof(CpGroup)),
                         .own_colour = cp_split_colour(split, session->process)};
    bool *taken = cp_session_allocate(processes, sizeof *taken), is_head = false;
    for (int i = 0; i < session->processes; i++) {
        if (taken[i])
            continue;
        is_head |= i == session->process;
        CpGroup group = gather_members(session, split, cp_split_colour(split, i), taken);
        groups->all[groups->count++] = group;
        if (group.processes > groups->most_processes)
            groups->most_processes = group.processes;
    }
    free(taken);
    PMPI_Comm_split(MPI_COMM_WORLD, groups->own_colour, 0, &groups->own);
    PMPI_Comm_size(groups->own, &groups->own_processes);
    PMPI_Comm_split(MPI_COMM_WORLD, is_head ? 0 : MPI_UNDEFINED, 0, &groups->heads);
}

void cp_groups_describe(const CpGroups *groups, int ranks_per_process, CpOutput *output)
{
    if (groups->count == 1)
        return;
    cp_output_fact(output, "info.groups", "%d", groups->count);
    const CpGroup *first = groups->all;
    bool same_ranks = true, same_nodes = true;
    for (const CpGroup *group = first; group < first + groups->count; group++) {
        same_ranks &= group->processes == first->processes;
        same_nodes &= group->nodes == first->nodes;
    }
    if (!same_ranks)
        cp_output_warn(output, "the groups differ in size, so their average bandwidth describes "
                               "none of them; read each group's own rows");
    if (!same_ranks || !same_nodes)
        return;
    cp_output_fact(output, "info.group_ranks", "%d", first->processes * ranks_per_process);
    cp_output_fact(output, "info.group_nodes", "%d", first->nodes);
}

void cp_groups_clear(CpGroups *groups)
{
    for (int i = 0; i < groups->count; i++)
        free(groups->all[i].hosts);
    free(groups->all);
    PMPI_Comm_free(&groups->own);
    if (groups->heads != MPI_COMM_NULL)
        PMPI_Comm_free(&groups->heads);
}
