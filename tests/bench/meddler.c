/* Preloaded into ranks, this meddles with MPI calls through the profiling interface.
 *
 *   MEDDLE        flip (a bit of one result element), drop (leave that element as it was), hang,
 *                 stop, kill, fail, or delay (by MEDDLE_US); unset for nothing
 *   MEDDLE_RANK   in this rank (default: all)
 *   MEDDLE_COUNT  in calls of this count (default: any)
 *   MEDDLE_CALL   in only the Nth of those (default: all)
 *   MEDDLE_LOG    rank 0 appends each call's name and count to this file
 *   MEDDLE_BARRIER_US  slows the barriers between batches
 *   MEDDLE_CUDA   1 makes MPI aware of the stand-in GPUs; 0 makes it deny that it is */
#include "config.h"

#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int MPIX_Query_cuda_support(void);

static long setting(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : otherwise;
}

static bool is_mode(const char *mode)
{
    const char *text = getenv("MEDDLE");
    return text && strcmp(text, mode) == 0;
}

typedef struct {
    unsigned char *element; /* the last of the result */
    unsigned char before[8];
    int bytes;
    bool chosen;
} Meddling;

static Meddling begin(const char *function, void *result, int count, MPI_Datatype type)
{
    static long calls;
    int rank, bytes;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Type_size(type, &bytes);
    FILE *log = rank == 0 && getenv("MEDDLE_LOG") ? fopen(getenv("MEDDLE_LOG"), "ae") : NULL;
    if (log) {
        fprintf(log, "%s %d\n", function, count);
        fclose(log);
    }
    if (!getenv("MEDDLE") || count == 0 || rank != setting("MEDDLE_RANK", rank) ||
        count != setting("MEDDLE_COUNT", count))
        return (Meddling){0};
    calls++;
    Meddling meddling = {(unsigned char *)result + (size_t)(count - 1) * (size_t)bytes,
                         {0},
                         bytes,
                         calls == setting("MEDDLE_CALL", calls)};
    if (!meddling.chosen)
        return meddling;
    if (is_mode("drop"))
        memcpy(meddling.before, meddling.element, (size_t)bytes);
    if (is_mode("delay"))
        usleep((useconds_t)setting("MEDDLE_US", 0));
    if (is_mode("stop") || is_mode("kill"))
        raise(is_mode("stop") ? SIGSTOP : SIGKILL);
    while (is_mode("hang"))
        pause();
    return meddling;
}

static int end(const Meddling *meddling, int code)
{
    if (meddling->chosen && is_mode("flip"))
        meddling->element[0] ^= 1;
    if (meddling->chosen && is_mode("drop"))
        memcpy(meddling->element, meddling->before, (size_t)meddling->bytes);
    return meddling->chosen && is_mode("fail") ? MPI_ERR_OTHER : code;
}

#define MEDDLE(result, count, type, call)                                                          \
    Meddling meddling = begin(__func__, result, count, type);                                      \
    return end(&meddling, call)

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    MEDDLE(recvbuf, count, datatype, PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm));
}

int MPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               int root, MPI_Comm comm)
{
    MEDDLE(recvbuf, recvbuf ? count : 0, datatype,
           PMPI_Reduce(sendbuf, recvbuf, count, datatype, op, root, comm));
}

int MPI_Reduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount,
                             MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    MEDDLE(recvbuf, recvcount, datatype,
           PMPI_Reduce_scatter_block(sendbuf, recvbuf, recvcount, datatype, op, comm));
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    MEDDLE(buffer, count, datatype, PMPI_Bcast(buffer, count, datatype, root, comm));
}

#define BLOCKS                                                                                     \
    const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,       \
        MPI_Datatype recvtype
#define MEDDLE_WITH_BLOCKS(function, ...)                                                          \
    MEDDLE(recvbuf, recvbuf == MPI_IN_PLACE ? 0 : recvcount, recvtype,                             \
           function(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, __VA_ARGS__))

int MPI_Allgather(BLOCKS, MPI_Comm comm)
{
    MEDDLE_WITH_BLOCKS(PMPI_Allgather, comm);
}

int MPI_Alltoall(BLOCKS, MPI_Comm comm)
{
    MEDDLE_WITH_BLOCKS(PMPI_Alltoall, comm);
}

int MPI_Gather(BLOCKS, int root, MPI_Comm comm)
{
    MEDDLE_WITH_BLOCKS(PMPI_Gather, root, comm);
}

int MPI_Scatter(BLOCKS, int root, MPI_Comm comm)
{
    MEDDLE_WITH_BLOCKS(PMPI_Scatter, root, comm);
}

int MPI_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                  MPI_Datatype recvtype, MPI_Comm comm)
{
    MEDDLE(recvbuf, recvcounts[0], recvtype,
           PMPI_Alltoallv(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls,
                          recvtype, comm));
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    MEDDLE(buf, count, datatype, PMPI_Recv(buf, count, datatype, source, tag, comm, status));
}

static Meddling last_receive;

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    last_receive = begin(__func__, buf, count, datatype);
    return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

int MPI_Waitall(int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses)
{
    int code = end(&last_receive, PMPI_Waitall(count, array_of_requests, array_of_statuses));
    last_receive.chosen = false;
    return code;
}

int PMPI_Barrier(MPI_Comm comm)
{
    if (getenv("MEDDLE_BARRIER_US"))
        usleep((useconds_t)setting("MEDDLE_BARRIER_US", 0));
    return ((int (*)(MPI_Comm))dlsym(RTLD_NEXT, __func__))(comm);
}

int MPIX_Query_cuda_support(void)
{
    void (*open_memory)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "cp_standin_open_memory");
    if (!open_memory || !setting("MEDDLE_CUDA", 0))
        return 0;
    open_memory();
    return 1;
}
