/* The stand-in's communicators, memory and errors. */
#include "config.h"
#include "tests/standins/nccl/internal.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#define ENTER(since_minor, comm, count)                                                            \
    if (!cp_nccl_enter(__func__, since_minor, comm, count, NULL))                                  \
    return ncclSystemError

static _Thread_local const char *last_error = "";

void *cp_nccl_allocate(size_t bytes)
{
    void *memory = calloc(bytes + 1, 1);
    if (!memory)
        cp_standin_misuse("out of memory");
    return memory;
}

static const char *setting(const char *variable, const char *otherwise)
{
    const char *value = getenv(variable);
    return value ? value : otherwise;
}

ncclResult_t ncclGetVersion(int *version)
{
    const char *text = getenv("CP_STANDIN_NCCL_VERSION");
    *version = text ? (int)strtol(text, NULL, 10) : NCCL_VERSION_CODE;
    return ncclSuccess;
}

bool cp_nccl_enter(const char *function, int since_minor, ncclComm_t comm, size_t count,
                   const void *buffer)
{
    int version;
    ncclGetVersion(&version);
    if (version < NCCL_VERSION(2, since_minor, 0))
        cp_standin_misuse("NCCL %d has no %s", version, function);
    const char *path = getenv("CP_STANDIN_NCCL_LOG");
    FILE *log = path && comm && comm->rank == 0 ? fopen(path, "ae") : NULL;
    if (log) {
        fprintf(log, "%s %zu %zu\n", function, count, (size_t)buffer);
        fclose(log);
    }
    if (strcmp(function, setting("CP_STANDIN_NCCL_FAIL", "")) != 0)
        return true;
    last_error = "the test asked for this";
    return false;
}

const char *ncclGetErrorString(ncclResult_t result)
{
    return result == ncclSystemError   ? "unhandled system error"
           : result == ncclRemoteError ? "remote process exited or there was a network error"
                                       : "invalid usage";
}

const char *ncclGetLastError(ncclComm_t comm)
{
    (void)comm;
    return last_error;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError)
{
    (void)comm;
    bool fails = strcmp(setting("CP_STANDIN_NCCL_FAIL", ""), "async") == 0;
    *asyncError = fails ? ncclRemoteError : ncclSuccess;
    return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId)
{
    ENTER(0, NULL, 0);
    snprintf(uniqueId->internal, sizeof uniqueId->internal, "%s/nccl.XXXXXX",
             setting("TMPDIR", "/tmp"));
    int fd = mkstemp(uniqueId->internal);
    return fd < 0 || close(fd) != 0 ? ncclSystemError : ncclSuccess;
}

static bool claim_gpu(ncclComm_t comm)
{
    char host[64] = "", bus_id[32] = "", *own = comm->meeting->gpus[comm->rank];
    gethostname(host, sizeof host - 1);
    cudaDeviceGetPCIBusId(bus_id, sizeof bus_id, comm->device);
    if (*own)
        cp_standin_misuse("two ranks have the number %d", comm->rank);
    snprintf(own, sizeof *comm->meeting->gpus, "%.64s %s", setting("NCCL_HOSTID", host), bus_id);
    for (int rank = 0; rank < comm->ranks; rank++)
        if (rank != comm->rank && strcmp(comm->meeting->gpus[rank], own) == 0)
            return false;
    return true;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank,
                                    ncclConfig_t *config)
{
    struct ncclComm made = {rank, nranks,
                            .meeting_bytes = sizeof(CpNcclMeeting) +
                                             (size_t)nranks * (size_t)nranks * sizeof(CpNcclPipe)};
    size_t cta_policy = 0;
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 27, 0)
    cta_policy = config->CTAPolicy > 0 ? (size_t)config->CTAPolicy : 0;
#endif
    ENTER(14, &made, cta_policy);
    if (rank < 0 || rank >= nranks || nranks > CP_NCCL_MOST_RANKS || !config)
        return ncclInvalidArgument;
    int fd = open(commId.internal, O_RDWR | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_EX) != 0 || ftruncate(fd, (off_t)made.meeting_bytes) != 0)
        cp_standin_misuse("the ranks cannot meet in %s", commId.internal);
    made.meeting = mmap(NULL, made.meeting_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (made.meeting == MAP_FAILED || cudaGetDevice(&made.device) != cudaSuccess)
        cp_standin_misuse("cannot map %s", commId.internal);
    bool alone = claim_gpu(&made);
    if (++made.meeting->attached == nranks)
        unlink(commId.internal);
    flock(fd, LOCK_UN);
    close(fd);
    *comm = memcpy(cp_nccl_allocate(sizeof made), &made, sizeof made);
    last_error = alone ? "" : "Duplicate GPU detected";
    return alone ? ncclSuccess : ncclInvalidUsage;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    ENTER(0, comm, 0);
    if (comm->registrations || comm->op_count)
        cp_standin_misuse("a communicator was destroyed before its registrations and reductions");
    munmap(comm->meeting, comm->meeting_bytes);
    free(comm);
    return ncclSuccess;
}

ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t *op, void *scalar, ncclDataType_t datatype,
                                      ncclScalarResidence_t residence, ncclComm_t comm)
{
    if (residence != ncclScalarHostImmediate || comm->op_count == CP_NCCL_MOST_OPS)
        return ncclInvalidArgument;
    memcpy(&comm->factors[comm->op_count], scalar, cp_nccl_type_bytes(datatype));
    *op = (ncclRedOp_t)(ncclNumOps + comm->op_count++);
    return ncclSuccess;
}

ncclResult_t ncclRedOpDestroy(ncclRedOp_t op, ncclComm_t comm)
{
    if ((int)op != ncclNumOps + --comm->op_count)
        cp_standin_misuse("the stand-in destroys only the newest reduction");
    return ncclSuccess;
}

#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 19, 0)
ncclResult_t ncclMemAlloc(void **ptr, size_t size)
{
    ENTER(19, NULL, size);
    return cudaMalloc(ptr, size) ? ncclUnhandledCudaError : ncclSuccess;
}

ncclResult_t ncclMemFree(void *ptr)
{
    return cudaFree(ptr) ? ncclUnhandledCudaError : ncclSuccess;
}

static ncclResult_t add_registration(ncclComm_t comm, void *buffer, size_t bytes, void **handle)
{
    if (cp_standin_device_of(buffer, bytes) != comm->device)
        cp_standin_misuse("memory that is not on the rank's GPU was registered");
    comm->registrations++;
    *handle = buffer;
    return ncclSuccess;
}

static ncclResult_t drop_registration(ncclComm_t comm, void *handle)
{
    if (cp_standin_device_of(handle, 1) != comm->device || comm->registrations-- == 0)
        cp_standin_misuse("memory was deregistered after its release, or twice");
    return ncclSuccess;
}

ncclResult_t ncclCommRegister(ncclComm_t comm, void *buff, size_t size, void **handle)
{
    ENTER(19, comm, size);
    return add_registration(comm, buff, size, handle);
}

ncclResult_t ncclCommDeregister(ncclComm_t comm, void *handle)
{
    return drop_registration(comm, handle);
}
#endif

#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 27, 0)
ncclResult_t ncclCommWindowRegister(ncclComm_t comm, void *buff, size_t size, ncclWindow_t *win,
                                    int winFlags)
{
    ENTER(27, comm, size);
    return winFlags == NCCL_WIN_COLL_SYMMETRIC ? add_registration(comm, buff, size, (void **)win)
                                               : ncclInvalidArgument;
}

ncclResult_t ncclCommWindowDeregister(ncclComm_t comm, ncclWindow_t win)
{
    return drop_registration(comm, win);
}
#endif
