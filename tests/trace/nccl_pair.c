/* Two ranks of real NCCL on one GPU, without MPI, for scripts/gpu-check. After a first allreduce,
 * rank 1 comes 300 ms late to a second; then an allgather and a message follow. */
#include <cuda_runtime_api.h>
#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 1024 };

#define REQUIRE(call) require((int)(call), #call)

static void require(int result, const char *call)
{
    if (result == 0)
        return;
    fprintf(stderr, "nccl_pair: %s gave %d\n", call, result);
    exit(1);
}

static void communicate(ncclComm_t comm, int rank)
{
    void *from, *into;
    REQUIRE(cudaMalloc(&from, COUNT * sizeof(float)));
    REQUIRE(cudaMalloc(&into, 2 * sizeof(float) * COUNT));
    REQUIRE(cudaMemset(from, 0, COUNT * sizeof(float)));
    for (int call = 0; call < 2; call++) {
        usleep(300000 * call * rank);
        REQUIRE(ncclAllReduce(from, into, COUNT, ncclFloat, ncclSum, comm, NULL));
        REQUIRE(cudaDeviceSynchronize());
    }
    REQUIRE(ncclAllGather(from, into, COUNT, ncclFloat, comm, NULL));
    REQUIRE(rank ? ncclRecv(into, COUNT, ncclFloat, 0, comm, NULL)
                 : ncclSend(from, COUNT, ncclFloat, 1, comm, NULL));
    REQUIRE(cudaDeviceSynchronize());
    usleep(100000); /* for the proxy to see the last completion */
}

int main(void)
{
    int pipe_ends[2], status = 0;
    REQUIRE(pipe(pipe_ends));
    pid_t child = fork();
    REQUIRE(child < 0);
    int rank = child == 0;
    close(pipe_ends[rank]);
    /* NCCL accepts two ranks on one GPU if it takes them for two hosts. */
    setenv("NCCL_HOSTID", rank ? "pair-1" : "pair-0", 1);
    setenv("RANK", rank ? "1" : "0", 1);

    ncclUniqueId id;
    if (rank == 0)
        REQUIRE(ncclGetUniqueId(&id));
    REQUIRE((rank ? read(pipe_ends[0], &id, sizeof id) : write(pipe_ends[1], &id, sizeof id)) !=
            sizeof id);
    ncclComm_t comm;
    REQUIRE(cudaSetDevice(0));
    REQUIRE(ncclCommInitRank(&comm, 2, id, rank));
    communicate(comm, rank);
    REQUIRE(ncclCommDestroy(comm));
    return rank == 0 && (waitpid(child, &status, 0) < 0 || status != 0);
}
