#include "config.h"
#include "bench/collective/buffers.h"

#include <stdlib.h>

#include "bench/collective/paging.h"
#include "bench/collective/sweep.h"
#include "bench/cuda/presence.h"

enum {
    WIDEST_ELEMENT = 8,
    PAGE_BYTES = 4096,    /* what NCCL's windows must be a multiple of */
    ORDINARY_BYTE = 0x3c, /* makes a normal number of every type: zeros and denormals run apart */
};

/* A size's send and receive bytes are never above the size, whatever the type. */
static CpBuffers needs_of(const CpBench *bench, int64_t bytes)
{
    CpShape shape = cp_shape_of(bench, bytes, CP_UINT8, bench->ranks);
    bool in_place = cp_sweep_has_placement(bench, true);
    if (bench->on_nccl || bench->operation->uneven)
        return (CpBuffers){.send.bytes = bytes, .receive.bytes = bytes};
    bool sends_apart = cp_sweep_has_placement(bench, false) || cp_sweep_is_staged(bench);
    return (CpBuffers){.send.bytes = sends_apart ? shape.send_bytes : 0,
                       .receive.bytes = in_place ? shape.bytes : shape.receive_bytes};
}

static int64_t find_largest_size(const CpBench *bench, int64_t room)
{
    /* MPI allocates too: up to two more buffers inside a reduction, and one inside the others. */
    int hidden = bench->on_nccl ? 0 : bench->operation->reduces ? 2 : 1;
    int64_t largest = -1;
    for (int64_t bytes = bench->options->min_bytes; bytes >= 0 && bytes <= room;
         bytes = cp_options_next_size(bench->options, bytes)) {
        CpBuffers needs = needs_of(bench, bytes);
        if (needs.send.bytes + needs.receive.bytes + hidden * bytes <= room)
            largest = bytes;
    }
    PMPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD);
    return largest;
}

#ifdef HAVE_NCCL
static bool change_registration(const CpComm *comm, CpBuffer *buffer, int64_t kind,
                                bool registering, CpError *error)
{
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 27, 0)
    if (kind == 2 && registering)
        return CP_NCCL(ncclCommWindowRegister(comm->nccl, buffer->start, (size_t)buffer->bytes,
                                              (ncclWindow_t *)&buffer->registration,
                                              NCCL_WIN_COLL_SYMMETRIC),
                       error);
    if (kind == 2)
        return CP_NCCL(ncclCommWindowDeregister(comm->nccl, buffer->registration), error);
#endif
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 19, 0)
    if (kind == 1 && registering)
        return CP_NCCL(ncclCommRegister(comm->nccl, buffer->start, (size_t)buffer->bytes,
                                        &buffer->registration),
                       error);
    if (kind == 1)
        return CP_NCCL(ncclCommDeregister(comm->nccl, buffer->registration), error);
#endif
    (void)comm, (void)buffer, (void)kind, (void)registering, (void)error;
    return true;
}
#endif

static void change_registrations(const CpBench *bench, bool registering)
{
#ifdef HAVE_NCCL
    int64_t kind = bench->options->registration;
    CpError error;
    /* Making a window is a collective. */
    bool grouped = kind && registering, ok = !grouped || cp_comm_group_start(bench->comms, &error);
    for (int i = 0; ok && i < bench->local_ranks; i++) {
        const CpComm *comm = &bench->comms[i];
        ok = change_registration(comm, &bench->buffers[i].send, kind, registering, &error) &&
             change_registration(comm, &bench->buffers[i].receive, kind, registering, &error);
    }
    cp_bench_require(bench, ok && (!grouped || cp_comm_group_end(bench->comms, &error)), &error);
#endif
    (void)bench, (void)registering;
}

static CpBuffers buffers_for(const CpBench *bench, int64_t largest_bytes)
{
    CpBuffers buffers = needs_of(bench, largest_bytes > 0 ? largest_bytes : 0);
    int64_t *sizes[] = {&buffers.send.bytes, &buffers.receive.bytes};
    for (int i = 0; i < 2; i++) {
        int64_t bytes = *sizes[i] + bench->options->unalign * WIDEST_ELEMENT;
        *sizes[i] = bytes > 0 ? (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES : PAGE_BYTES;
    }
    return buffers;
}

void cp_buffers_anticipate(const CpOptions *options)
{
    int backend = options->launch.backend;
    if (options->operation->uneven ||
        (backend != CP_BACKEND_MPI && (backend != CP_BACKEND_AUTO || cp_gpus_on_pci_bus() > 0)))
        return;
    int64_t largest = options->min_bytes;
    for (int64_t bytes = largest; bytes >= 0; bytes = cp_options_next_size(options, bytes))
        largest = bytes;
    CpBench guess = {options, options->operation, .ranks = cp_launcher_find().processes};
    CpBuffers buffers = buffers_for(&guess, largest);
    cp_paging_begin_in(buffers.send.bytes, buffers.receive.bytes, ORDINARY_BYTE);
}

static bool fill(CpDevice *device, const CpBuffer *buffer, CpError *error)
{
    return device->ops->set(device, buffer->start, ORDINARY_BYTE, buffer->bytes, error) &&
           device->ops->wait(device, error);
}

static bool allocate(CpComm *comm, CpBuffer *buffer, CpError *error)
{
    buffer->start = comm->device->gpu < 0 ? cp_paging_take(buffer->bytes) : NULL;
    return buffer->start || (cp_comm_allocate(comm, buffer->bytes, &buffer->start, error) &&
                             fill(comm->device, buffer, error));
}

void cp_buffers_allocate(CpBench *bench)
{
    cp_watchdog_slow_step("allocating buffers");
    CpError error;
    int64_t room;
    cp_bench_require(
        bench, cp_backend_room(bench->launch->backend, &bench->launch->session, &room, &error),
        &error);
    bench->largest_bytes = find_largest_size(bench, room);
    bench->buffers = cp_session_allocate((size_t)bench->local_ranks, sizeof *bench->buffers);
    for (int i = 0; i < bench->local_ranks; i++) {
        CpBuffers *buffers = &bench->buffers[i];
        *buffers = buffers_for(bench, bench->largest_bytes);
        cp_bench_require(bench,
                         allocate(&bench->comms[i], &buffers->send, &error) &&
                             allocate(&bench->comms[i], &buffers->receive, &error),
                         &error);
    }
    cp_paging_end();
    change_registrations(bench, true);
    PMPI_Barrier(MPI_COMM_WORLD);
}

void cp_buffers_reset(const CpBench *bench)
{
    cp_watchdog_slow_step("filling buffers");
    for (int i = 0; i < bench->local_ranks; i++) {
        CpError error;
        CpDevice *device = bench->comms[i].device;
        cp_bench_require(bench,
                         fill(device, &bench->buffers[i].send, &error) &&
                             fill(device, &bench->buffers[i].receive, &error),
                         &error);
    }
    PMPI_Barrier(MPI_COMM_WORLD);
}

void cp_buffers_release(CpBench *bench)
{
    cp_watchdog_slow_step("freeing buffers");
    change_registrations(bench, false);
    bool meanwhile = bench->last && bench->comms->device->gpu < 0;
    if (meanwhile)
        cp_paging_begin_out(bench->buffers);
    for (int i = 0; !meanwhile && i < bench->local_ranks; i++) {
        cp_comm_release(&bench->comms[i], bench->buffers[i].send.start);
        cp_comm_release(&bench->comms[i], bench->buffers[i].receive.start);
    }
    free(bench->buffers);
}
