/* Usage: mpi_program SCENE [NUMBER]. A program for the MPI library to trace. It aborts if MPI
 * gives it a wrong answer. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROOM = 1024, THREADS = 2 };
#define WORLD MPI_COMM_WORLD

static int rank, ranks, number;
static int from[ROOM], into[ROOM];

static void require(int condition)
{
    if (!condition)
        abort();
}

static void sum_ranks(MPI_Comm comm, int count)
{
    int size;
    MPI_Comm_size(comm, &size);
    from[0] = 1;
    MPI_Allreduce(from, into, count, MPI_INT, MPI_SUM, comm);
    require(into[0] == size);
}

/* For two ranks. The arguments that MPI ignores are null. */
static void every_collective(void)
{
    const int counts[] = {3, 5}, at[] = {0, 100}, own[] = {counts[rank], counts[rank]};
    const MPI_Datatype ints[] = {MPI_INT, MPI_INT}, none = MPI_DATATYPE_NULL;
    MPI_Datatype triple;
    MPI_Type_contiguous(3, MPI_INT, &triple);
    MPI_Type_commit(&triple);
    MPI_Barrier(WORLD);
    MPI_Bcast(from, 7, triple, 1, WORLD);
    MPI_Reduce(from, into, 2, MPI_DOUBLE, MPI_MAX, 0, WORLD);
    sum_ranks(WORLD, 10);
    MPI_Scan(from, into, 3, MPI_FLOAT, MPI_MIN, WORLD);
    MPI_Exscan(from, into, 4, MPI_LONG, MPI_PROD, WORLD);
    MPI_Reduce_scatter_block(from, into, 6, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter(from, into, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, none, into, 8, MPI_BYTE, WORLD);
    MPI_Allgatherv(from, counts[rank], MPI_INT, into, counts, at, MPI_INT, WORLD);
    MPI_Alltoall(from, 9, MPI_INT, into, 9, MPI_INT, WORLD);
    MPI_Alltoallv(from, own, at, MPI_INT, into, counts, at, MPI_INT, WORLD);
    MPI_Alltoallw(from, own, at, ints, into, counts, at, ints, WORLD);
    MPI_Gather(from, 11, MPI_INT, into, rank ? 0 : 11, rank ? none : MPI_INT, 0, WORLD);
    MPI_Gatherv(from, counts[rank], MPI_INT, into, rank ? NULL : counts, at, MPI_INT, 0, WORLD);
    MPI_Scatter(from, rank ? 0 : 12, rank ? none : MPI_INT, into, 12, MPI_INT, 0, WORLD);
    MPI_Scatterv(from, rank ? NULL : counts, at, MPI_INT, into, counts[rank], MPI_INT, 0, WORLD);
    MPI_Type_free(&triple);
}

/* An allreduce of 1, 2, ... 8 ints, each completed by another function, 20 ms after its start. */
static void every_completion(void)
{
    for (int way = 0; way < 8; way++) {
        MPI_Request requests[2] = {MPI_REQUEST_NULL};
        MPI_Status statuses[2];
        int done, indices[2];
        from[0] = 1;
        MPI_Iallreduce(from, into, way + 1, MPI_INT, MPI_SUM, WORLD, &requests[1]);
        usleep(20000);
        while (requests[1] != MPI_REQUEST_NULL) {
            if (way == 0)
                MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
            else if (way == 1)
                MPI_Waitall(2, requests, statuses);
            else if (way == 2)
                MPI_Waitany(2, requests, indices, MPI_STATUS_IGNORE);
            else if (way == 3)
                MPI_Waitsome(2, requests, &done, indices, statuses);
            else if (way == 4)
                MPI_Test(&requests[1], &done, MPI_STATUS_IGNORE);
            else if (way == 5)
                MPI_Testall(2, requests, &done, statuses);
            else if (way == 6)
                MPI_Testany(2, requests, indices, &done, MPI_STATUS_IGNORE);
            else
                MPI_Testsome(2, requests, &done, indices, statuses);
        }
        require(into[0] == ranks);
    }
}

/* For two ranks. Each receive has more room than its message needs. */
static void messages(void)
{
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE;
    MPI_Request requests[2];
    MPI_Status status;
    if (rank == 0) {
        MPI_Send(from, 1, MPI_INT, 1, 0, WORLD);
        MPI_Ssend(from, 2, MPI_INT, 1, 7, WORLD);
        MPI_Isend(from, 3, MPI_INT, 1, 0, WORLD, &requests[0]);
        MPI_Issend(from, 4, MPI_INT, 1, 0, WORLD, &requests[1]);
    } else {
        MPI_Recv(into, ROOM, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(into, ROOM, MPI_INT, 0, MPI_ANY_TAG, WORLD, &status);
        require(status.MPI_TAG == 7);
        MPI_Irecv(into, 100, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[0]);
        MPI_Irecv(into + 100, 100, MPI_INT, 0, 0, WORLD, &requests[1]);
    }
    MPI_Waitall(2, requests, ignored);
    MPI_Send(from, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Sendrecv(from, 5, MPI_INT, 1 - rank, 0, into, ROOM, MPI_INT, 1 - rank, 0, WORLD, &status);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    require(MPI_Send(from, 1, MPI_DATATYPE_NULL, 0, 0, WORLD) != MPI_SUCCESS);
}

/* For four ranks: an allreduce of 1, 2, ... 6 ints, each on a communicator made in another way. */
static void communicators(void)
{
    MPI_Comm made[5];
    MPI_Group everyone;
    MPI_Request request;
    MPI_Comm_group(WORLD, &everyone);
    MPI_Comm_dup(WORLD, &made[0]);
    MPI_Comm_split(WORLD, rank % 2, -rank, &made[1]);
    MPI_Comm_split(WORLD, rank ? 0 : MPI_UNDEFINED, 0, &made[2]);
    MPI_Comm_create_group(WORLD, everyone, 0, &made[3]);
    MPI_Comm_idup(made[1], &made[4], &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < 5; i++) {
        if (made[i] != MPI_COMM_NULL) {
            sum_ranks(made[i], i + 1);
            MPI_Comm_free(&made[i]);
        }
    }
    MPI_Comm_create_group(WORLD, everyone, 0, &made[0]);
    sum_ranks(made[0], 6);
}

static void *reduce_often(void *comm)
{
    for (int i = 0; i < number; i++) {
        int value = 1;
        MPI_Request request;
        MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, *(MPI_Comm *)comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        require(value == ranks);
    }
    return NULL;
}

static void threads(void)
{
    MPI_Comm comms[THREADS];
    pthread_t workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(WORLD, &comms[i]);
        pthread_create(&workers[i], NULL, reduce_often, &comms[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
}

static void late(void)
{
    for (int step = 0; step < 10; step++) {
        if (rank == number)
            usleep(50000);
        sum_ranks(WORLD, ROOM);
    }
}

static void absent(void)
{
    sum_ranks(WORLD, 1);
    if (rank == number)
        pause();
    sum_ranks(WORLD, 2);
}

static void absent_from_split(void)
{
    MPI_Comm made;
    if (rank == number)
        pause();
    MPI_Comm_split(WORLD, 0, 0, &made);
}

static void probes(void)
{
    sum_ranks(WORLD, 1);
    MPI_Probe(MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
}

static void frozen(void)
{
    sum_ranks(WORLD, 1);
    if (rank == number) {
        usleep(300000);
        raise(SIGSTOP);
    }
    sum_ranks(WORLD, 2);
}

static void differs(void)
{
    sum_ranks(WORLD, 1);
    if (rank == number)
        MPI_Barrier(WORLD);
    else
        sum_ranks(WORLD, 2);
}

/* Prints the nanoseconds of a blocking call, and of each of a non-blocking call and its wait.
 * Paced, so that no record is dropped, which would be cheaper. */
static void timed(void)
{
    enum { BATCH = 1000 };
    double seconds[2] = {0};
    for (int batch = 0; batch < number / BATCH; batch++) {
        MPI_Request request;
        double start = MPI_Wtime();
        for (int i = 0; i < BATCH; i++)
            MPI_Allreduce(from, into, 2, MPI_INT, MPI_SUM, WORLD);
        double middle = MPI_Wtime();
        for (int i = 0; i < BATCH; i++) {
            MPI_Iallreduce(from, into, 2, MPI_INT, MPI_SUM, WORLD, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        seconds[0] += middle - start;
        seconds[1] += (MPI_Wtime() - middle) / 2;
        usleep(1000);
        PMPI_Barrier(WORLD);
    }
    if (rank == 0)
        printf("%.1f %.1f\n", seconds[0] * 1e9 / number, seconds[1] * 1e9 / number);
}

static void idle(void)
{
}

int main(int argc, char **argv)
{
#define SCENE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(every_collective),
                  SCENE(every_completion),
                  SCENE(messages),
                  SCENE(communicators),
                  SCENE(threads),
                  SCENE(late),
                  SCENE(absent),
                  SCENE(absent_from_split),
                  SCENE(probes),
                  SCENE(frozen),
                  SCENE(differs),
                  SCENE(timed),
                  SCENE(idle)};
    int level;
    require(argc > 1);
    if (strcmp(argv[1], "threads") == 0)
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    else
        MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return MPI_Finalize();
}
