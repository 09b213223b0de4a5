#include "config.h"
#include "bench/copy/team.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"

typedef struct {
    CpTeam *team;
    pthread_t thread;
    sem_t wake;
    int64_t start_ns, end_ns;
} Member;

struct CpTeam {
    void (*work)(const void *context, int member); /* NULL ends the threads */
    const void *context;
    atomic_int awake, finished;
    int count;
    Member members[];
};

static void join_in(atomic_int *arrived, int count)
{
    atomic_fetch_add(arrived, 1);
    while (atomic_load(arrived) < count)
        sched_yield();
}

/* Waking takes far longer than a small copy, so the clock starts once all are awake. */
static void take_part(Member *member)
{
    CpTeam *team = member->team;
    join_in(&team->awake, team->count);
    member->start_ns = cp_clock_now_ns();
    team->work(team->context, (int)(member - team->members));
    member->end_ns = cp_clock_now_ns();
}

static void *serve(void *argument)
{
    Member *member = argument;
    for (;;) {
        if (sem_wait(&member->wake) != 0)
            continue;
        if (!member->team->work)
            return NULL;
        take_part(member);
        atomic_fetch_add(&member->team->finished, 1);
    }
}

/* A thread inherits its creator's CPU, so the caller visits each, and ends on the first. */
CpTeam *cp_team_start(const cpu_set_t *cpus, int members, CpError *error)
{
    CpTeam *team = calloc(1, sizeof *team + members * sizeof(Member));
    if (!team) {
        cp_error_set(error, "out of memory for %d threads", members);
        return NULL;
    }
    team->members[team->count++].team = team;
    cpu_set_t first;
    CPU_ZERO(&first);
    for (int cpu = 0; cpu < CPU_SETSIZE && team->count < members; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        if (CPU_COUNT(&first) == 0) {
            CPU_SET(cpu, &first);
            continue;
        }
        cpu_set_t own;
        CPU_ZERO(&own);
        CPU_SET(cpu, &own);
        sched_setaffinity(0, sizeof own, &own);
        Member *member = &team->members[team->count];
        member->team = team;
        sem_init(&member->wake, 0, 0);
        int failure = pthread_create(&member->thread, NULL, serve, member);
        if (failure) {
            cp_error_set(error, "cannot start thread %d of %d: %s; lower --threads",
                         team->count + 1, members, strerror(failure));
            cp_team_free(team);
            return NULL;
        }
        team->count++;
    }
    if (members > 1)
        sched_setaffinity(0, sizeof first, &first);
    return team;
}

static void wake_all(CpTeam *team)
{
    for (int i = 1; i < team->count; i++)
        sem_post(&team->members[i].wake);
}

void cp_team_free(CpTeam *team)
{
    if (!team)
        return;
    team->work = NULL;
    wake_all(team);
    for (int i = 1; i < team->count; i++) {
        pthread_join(team->members[i].thread, NULL);
        sem_destroy(&team->members[i].wake);
    }
    free(team);
}

int64_t cp_team_run(CpTeam *team, void (*work)(const void *context, int member),
                    const void *context)
{
    team->work = work;
    team->context = context;
    team->awake = team->finished = 0;
    wake_all(team);
    take_part(&team->members[0]);
    join_in(&team->finished, team->count);

    int64_t start_ns = INT64_MAX, end_ns = 0;
    for (const Member *member = team->members; member < team->members + team->count; member++) {
        start_ns = member->start_ns < start_ns ? member->start_ns : start_ns;
        end_ns = member->end_ns > end_ns ? member->end_ns : end_ns;
    }
    return end_ns - start_ns;
}
