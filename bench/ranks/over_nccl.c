#include "config.h"
#include "bench/ranks/over_nccl.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cuda/device.h"
#include "bench/cuda/presence.h"
#include "bench/ranks/session.h"

bool cp_nccl_succeeded(ncclResult_t result, const char *call, CpError *error)
{
    if (result == ncclSuccess)
        return true;
    const char *detail = ncclGetLastError(NULL);
    return cp_error_set(error, "%s: %.*s failed: %s%s%s; NCCL_DEBUG=INFO says more", cp_this_host(),
                        (int)strcspn(call, "("), call, ncclGetErrorString(result),
                        *detail ? ": " : "", detail);
}

int cp_nccl_library_version(void)
{
    int version = 0;
    ncclGetVersion(&version);
    return version;
}

int cp_nccl_version(void)
{
    int library = cp_nccl_library_version();
    return library < NCCL_VERSION_CODE ? library : NCCL_VERSION_CODE;
}

static bool use(const CpComm *comm, CpError *error)
{
    return CP_CUDA(cudaSetDevice(comm->device->gpu), error);
}

/* The ranks that one thread connects. */
typedef struct {
    CpComm *comms;
    int count, cta_policy;
    ncclUniqueId id;
    pthread_t thread;
    bool ok;
    CpError error;
} Connection;

static void *connect_ranks(void *argument)
{
    Connection *connection = argument;
    CpError *error = &connection->error;
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 27, 0)
    if (connection->cta_policy)
        config.CTAPolicy = connection->cta_policy - 1;
#endif
    bool ok = CP_NCCL(ncclGroupStart(), error);
    for (CpComm *comm = connection->comms; ok && comm < connection->comms + connection->count;
         comm++)
        ok =
            use(comm, error) && CP_NCCL(ncclCommInitRankConfig(&comm->nccl, comm->ranks,
                                                               connection->id, comm->rank, &config),
                                        error);
    connection->ok = ok && CP_NCCL(ncclGroupEnd(), error);
    return NULL;
}

static bool open_ranks(CpComm *comms, int count, const CpCommOptions *options, CpError *error)
{
    ncclUniqueId id = {{0}};
    if (comms->rank == 0 && !CP_NCCL(ncclGetUniqueId(&id), error))
        return false;
    PMPI_Bcast(&id, sizeof id, MPI_BYTE, 0, comms->mpi);
    /* Some MPIs finish a broadcast only in later calls, and NCCL is about to block. */
    PMPI_Barrier(comms->mpi);

    int threads = options->threads > 1 ? options->threads : 1, each = count / threads;
    Connection *all = cp_session_allocate((size_t)threads, sizeof *all);
    for (int i = 0; i < threads; i++) {
        all[i] = (Connection){comms + (ptrdiff_t)i * each, each, options->cta_policy, .id = id};
        /* Those that have started wait for this one for ever, and go on using `all`. */
        if (i > 0 && pthread_create(&all[i].thread, NULL, connect_ranks, &all[i]) != 0)
            return cp_error_set(error, "%s: cannot start a thread", cp_this_host());
    }
    connect_ranks(all);
    for (int i = 0; i < threads; i++) {
        if (i > 0)
            pthread_join(all[i].thread, NULL);
        if (!all[i].ok)
            return cp_error_set(error, "%s", all[i].error.text);
    }
    free(all);
    return true;
}

static void close_ranks(CpComm *comms, int count)
{
    for (int i = 0; i < count; i++)
        ncclCommDestroy(comms[i].nccl);
}

/* NCCL's own allocator gives memory that NVLink's switches and the network can use directly. */
#if NCCL_VERSION_CODE < NCCL_VERSION(2, 19, 0)
#define ncclMemAlloc(buffer, bytes)                                                                \
    (cudaMalloc(buffer, bytes) ? ncclUnhandledCudaError : ncclSuccess)
#define ncclMemFree cudaFree
#endif

static bool allocate(CpComm *comm, int64_t bytes, char **buffer, CpError *error)
{
    return use(comm, error) && CP_NCCL(ncclMemAlloc((void **)buffer, (size_t)bytes), error);
}

static void release(CpComm *comm, char *buffer)
{
    if (buffer && use(comm, NULL))
        ncclMemFree(buffer);
}

static bool send_bytes(CpComm *comm, const char *buffer, int64_t bytes, int peer, CpError *error)
{
    return CP_NCCL(
        ncclSend(buffer, (size_t)bytes, ncclInt8, peer, comm->nccl, comm->device->stream), error);
}

static bool receive_bytes(CpComm *comm, char *buffer, int64_t bytes, int peer, CpError *error)
{
    return CP_NCCL(
        ncclRecv(buffer, (size_t)bytes, ncclInt8, peer, comm->nccl, comm->device->stream), error);
}

static bool group_start(CpComm *comm, CpError *error)
{
    (void)comm;
    return CP_NCCL(ncclGroupStart(), error);
}

static bool group_end(CpComm *comm, CpError *error)
{
    (void)comm;
    return CP_NCCL(ncclGroupEnd(), error);
}

/* Polls, because after a network error the stream never ends and only NCCL knows why. */
static bool wait_for_stream(CpComm *comm, CpError *error)
{
    if (!use(comm, error))
        return false;
    for (;;) {
        cudaError_t status = cudaStreamQuery(comm->device->stream);
        if (status != cudaErrorNotReady)
            return cp_cuda_succeeded(status, "cudaStreamQuery", error);
        ncclResult_t result = ncclSuccess;
        if (!CP_NCCL(ncclCommGetAsyncError(comm->nccl, &result), error) ||
            !cp_nccl_succeeded(result, "a queued NCCL operation", error))
            return false;
        sched_yield(); /* NCCL's proxy thread may need this core */
    }
}

const CpTransport cp_transport_nccl = {open_ranks,  close_ranks, allocate,
                                       release,     send_bytes,  receive_bytes,
                                       group_start, group_end,   wait_for_stream};
