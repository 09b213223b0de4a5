/* The threads of one process (-t). The calling thread is number 0, and the only one to use MPI. */
#pragma once
#include "core/error.h"

typedef struct CpCrew CpCrew;
typedef void CpCrewTask(void *context, int thread);

CpCrew *cp_crew_start(int threads, CpError *error);
void cp_crew_stop(CpCrew *crew);

/* Runs the task in every thread, and returns when all have finished it. */
void cp_crew_run(CpCrew *crew, CpCrewTask *task, void *context);

/* From within a task: waits for all threads of all processes. */
void cp_crew_barrier(CpCrew *crew, int thread);
