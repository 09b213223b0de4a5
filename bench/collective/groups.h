/* The groups of processes that NCCL_TESTS_SPLIT makes, each with a communicator of its own.
 * Without a split there is one. */
#pragma once
#include "bench/collective/environment.h"
#include "bench/output.h"
#include "bench/ranks/session.h"

typedef struct {
    char name[12]; /* its colour */
    int processes;
    char *hosts; /* this and the next in process 0 only */
    int nodes;
} CpGroup;

typedef struct {
    CpGroup *all; /* in the order of their first processes */
    int count, own_colour, own_processes, most_processes;
    MPI_Comm own;
    MPI_Comm heads; /* each group's first process; MPI_COMM_NULL in the others */
} CpGroups;

/* Together. */
void cp_groups_form(CpGroups *groups, const CpSession *session, CpSplit split);

/* Writes the facts about a split. */
void cp_groups_describe(const CpGroups *groups, int ranks_per_process, CpOutput *output);

void cp_groups_clear(CpGroups *groups);
