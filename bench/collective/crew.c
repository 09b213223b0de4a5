#include "config.h"
#include "bench/collective/crew.h"

#include <pthread.h>
#include <stdlib.h>

#include "bench/cuda/presence.h"
#include "bench/ranks/session.h"

typedef struct {
    CpCrew *crew;
    pthread_t thread;
} Member;

struct CpCrew {
    int threads;
    pthread_barrier_t meeting;
    CpCrewTask *task; /* NULL ends the threads */
    void *context;
    Member members[];
};

static void meet(CpCrew *crew)
{
    if (crew->threads > 1)
        pthread_barrier_wait(&crew->meeting);
}

static void *serve(void *argument)
{
    const Member *member = argument;
    CpCrew *crew = member->crew;
    for (meet(crew); crew->task; meet(crew)) {
        crew->task(crew->context, (int)(member - crew->members));
        meet(crew);
    }
    return NULL;
}

CpCrew *cp_crew_start(int threads, CpError *error)
{
    CpCrew *crew = cp_session_allocate(1, sizeof *crew + (size_t)threads * sizeof(Member));
    crew->threads = threads;
    pthread_barrier_init(&crew->meeting, NULL, (unsigned)threads);
    for (Member *member = crew->members + 1; member < crew->members + threads; member++) {
        member->crew = crew;
        if (pthread_create(&member->thread, NULL, serve, member) != 0) {
            cp_error_set(error, "%s: cannot start %d threads", cp_this_host(), threads);
            return NULL; /* the others still wait in `crew` */
        }
    }
    return crew;
}

void cp_crew_stop(CpCrew *crew)
{
    crew->task = NULL;
    meet(crew);
    for (int i = 1; i < crew->threads; i++)
        pthread_join(crew->members[i].thread, NULL);
    pthread_barrier_destroy(&crew->meeting);
    free(crew);
}

void cp_crew_run(CpCrew *crew, CpCrewTask *task, void *context)
{
    crew->task = task;
    crew->context = context;
    meet(crew);
    task(context, 0);
    meet(crew);
}

void cp_crew_barrier(CpCrew *crew, int thread)
{
    meet(crew);
    if (thread == 0)
        PMPI_Barrier(MPI_COMM_WORLD);
    meet(crew);
}
