#include "config.h"
#include "bench/ranks/backend.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cuda/presence.h"
#include "bench/ranks/over_nccl.h"
#ifdef HAVE_CUDA
#include "bench/cuda/device.h"
#endif

const char *const cp_backend_names[] = {"auto", "mpi", "cuda-mpi", "nccl", NULL};

static bool has_nccl(CpError *error)
{
#ifdef HAVE_NCCL
    (void)error;
    return true;
#else
    return cp_error_set(error,
                        "%s has GPUs, but this commsperf was built without NCCL; build it again "
                        "with ./configure --with-nccl=DIR, or pass --backend mpi for host memory",
                        cp_this_host());
#endif
}

/* Open MPI and MPICH can be asked. With any other, the user's word has to do. */
static bool has_cuda_aware_mpi(CpError *error)
{
    int (*query)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    return !query || query() ||
           cp_error_set(error,
                        "%s: this MPI cannot use GPU memory; load one that was built with CUDA, "
                        "or pass --backend nccl",
                        cp_this_host());
}

bool cp_backend_choose(CpBackendKind *kind, CpError *error)
{
    if (*kind == CP_BACKEND_MPI)
        return true;
    CpGpuState state = cp_gpus_probe(error);
    if (*kind == CP_BACKEND_AUTO) {
        int any = state != CP_GPUS_ABSENT;
        PMPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        *kind = any ? CP_BACKEND_NCCL : CP_BACKEND_MPI;
        if (!any)
            return true;
        if (state == CP_GPUS_ABSENT)
            cp_error_set(error,
                         "%s has no NVIDIA GPU, but other nodes have; leave it out, or pass "
                         "--backend mpi for host memory",
                         cp_this_host());
    }
    return cp_session_agree(
        state == CP_GPUS_USABLE &&
            (*kind == CP_BACKEND_NCCL ? has_nccl(error) : has_cuda_aware_mpi(error)),
        error);
}

#ifdef HAVE_CUDA
static bool pick_gpu(const CpBackend *backend, const CpSession *session, int index, int *gpu,
                     CpError *error)
{
    const char *first = getenv("NCCL_TESTS_DEVICE");
    if (!first || !*first || strcmp(first, "-1") == 0)
        return cp_cuda_device_of_rank(session->local_process * backend->device_count + index, gpu,
                                      error);
    char *end;
    long number = strtol(first, &end, 10);
    *gpu = (int)(number & SHRT_MAX) + index;
    return (!*end && number >= 0 && number <= SHRT_MAX) ||
           cp_error_set(error, "NCCL_TESTS_DEVICE: bad value '%s'; expected a GPU's number", first);
}
#endif

static bool open_device(CpBackend *backend, const CpSession *session, int index, CpError *error)
{
#ifdef HAVE_CUDA
    int gpu;
    if (backend->kind != CP_BACKEND_MPI)
        return pick_gpu(backend, session, index, &gpu, error) &&
               cp_device_open_gpu(&backend->devices[index], gpu, backend->null_stream, error);
#endif
    (void)session;
    return cp_device_open_host(&backend->devices[index], error);
}

typedef struct {
    int rank, node;
    char bus_id[sizeof((CpDevice *)0)->bus_id];
} Claim;

static bool has_own_gpus(const CpBackend *backend, const CpSession *session, CpError *error)
{
    int processes, count = backend->device_count, bytes = count * (int)sizeof(Claim);
    PMPI_Comm_size(session->machine, &processes);
    Claim *own = cp_session_allocate((size_t)count * (size_t)(processes + 1), sizeof *own);
    Claim *all = own + count;
    for (int i = 0; i < count; i++) {
        own[i] = (Claim){.rank = session->process * count + i, .node = session->node};
        memcpy(own[i].bus_id, backend->devices[i].bus_id, sizeof own[i].bus_id);
    }
    PMPI_Allgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, session->machine);
    bool alone = true;
    for (const Claim *a = own; alone && a < all; a++)
        for (const Claim *b = all; alone && b < all + (ptrdiff_t)count * processes; b++)
            if (a->rank != b->rank && a->node == b->node && strcmp(a->bus_id, b->bus_id) == 0)
                alone = cp_error_set(error,
                                     "ranks %d and %d share a GPU (%s) on %s; check "
                                     "CUDA_VISIBLE_DEVICES and NCCL_TESTS_DEVICE",
                                     a->rank, b->rank, a->bus_id, cp_this_host());
    free(own);
    return alone;
}

bool cp_backend_open(CpBackend *backend, const CpSession *session, CpError *error)
{
    backend->transport = &cp_transport_mpi;
#ifdef HAVE_NCCL
    if (backend->kind == CP_BACKEND_NCCL)
        backend->transport = &cp_transport_nccl;
#endif
    backend->devices = cp_session_allocate((size_t)backend->device_count, sizeof(CpDevice));
    bool ok = true;
    for (int i = 0; ok && i < backend->device_count; i++)
        ok = open_device(backend, session, i, error);
    if (!cp_session_agree(ok, error))
        return false;
    if (backend->kind != CP_BACKEND_MPI)
        backend->gpu_shared = !cp_session_agree(
            has_own_gpus(backend, session, &backend->gpu_sharing), &backend->gpu_sharing);
    return true;
}

void cp_backend_describe(const CpBackend *backend, CpOutput *output)
{
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    PMPI_Get_library_version(mpi, &(int){0});
    for (char *tab; (tab = strchr(mpi, '\t'));)
        *tab = ' ';
    cp_output_fact(output, "info.mpi_version", "%.*s", (int)strcspn(mpi, ",\n"), mpi);
    if (backend->kind == CP_BACKEND_MPI)
        return;
    const CpDevice *device = backend->devices;
    cp_output_fact(output, "info.gpu", "%s", device->name);
    cp_output_fact(output, "info.cuda_version", "%s", device->cuda_version);
    if (device->driver_version[0])
        cp_output_fact(output, "info.driver_version", "%s", device->driver_version);
#ifdef HAVE_NCCL
    int nccl = cp_nccl_library_version();
    if (backend->kind == CP_BACKEND_NCCL)
        cp_output_fact(output, "info.nccl_version", "%d.%d.%d", nccl / 10000, nccl / 100 % 100,
                       nccl % 100);
#endif
    if (backend->gpu_shared)
        cp_output_warn(output, "%s", backend->gpu_sharing.text);
}

bool cp_backend_free_gpu_bytes(const CpBackend *backend, int64_t *bytes, CpError *error)
{
    *bytes = 0;
#ifdef HAVE_CUDA
    for (int i = 0; backend->kind != CP_BACKEND_MPI && i < backend->device_count; i++) {
        int64_t free_bytes;
        if (!cp_device_free_bytes(&backend->devices[i], &free_bytes, error))
            return false;
        if (i == 0 || free_bytes < *bytes)
            *bytes = free_bytes;
    }
#endif
    (void)backend, (void)error;
    return true;
}

bool cp_backend_room(const CpBackend *backend, const CpSession *session, int64_t *bytes,
                     CpError *error)
{
    /* So that every process has given back what it had. */
    PMPI_Barrier(MPI_COMM_WORLD);
    if (!cp_session_agree(cp_backend_free_gpu_bytes(backend, bytes, error), error))
        return false;
    /* NCCL allocates as it connects, which is later. */
    *bytes -= *bytes / 8;
    if (backend->gpu_shared)
        *bytes /= (int64_t)session->local_processes * backend->device_count;
    if (backend->kind == CP_BACKEND_MPI)
        *bytes = cp_session_memory_share(session);
    PMPI_Allreduce(MPI_IN_PLACE, bytes, 1, MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD);
    return true;
}
