/* How watchdogs ask each other where they are. MPI is stuck by then, so they use UDP. */
#pragma once
#include "bench/ranks/session.h"

typedef struct {
    uint64_t position; /* grows alike in all processes */
    int64_t idle_ns;   /* since the position last changed */
    bool answered;
    bool asleep; /* its main thread uses no CPU time, as it would while polling in MPI or CUDA */
    char activity[160];
} CpWhereabouts;

typedef struct CpRollCall CpRollCall;

/* Opens this process's socket, which stays open. `session` must outlive its use. Together. */
CpRollCall *cp_rollcall_open(const CpSession *session);

/* To poll; negative if there is none. */
int cp_rollcall_socket(const CpRollCall *roll);

typedef enum { CP_ROLLCALL_QUIET, CP_ROLLCALL_ASKED, CP_ROLLCALL_DISMISSED } CpRollCallNews;

/* Answers the questions that have come in. */
CpRollCallNews cp_rollcall_answer(CpRollCall *roll, const CpWhereabouts *own);

/* Asks everybody, for up to a second. Gives an entry for each process, which the caller frees. */
CpWhereabouts *cp_rollcall_ask(CpRollCall *roll, const CpWhereabouts *own);

/* Tells everybody that the hang has been reported. */
void cp_rollcall_dismiss(CpRollCall *roll);
