/* One rank's arguments to one operation, worked out before the timed loop. */
#pragma once
#include "bench/collective/traffic.h"
#include "bench/ranks/over_mpi.h"
#include "bench/ranks/over_nccl.h"

/* An uneven exchange's blocks in one direction, in elements: an entry for each rank. */
typedef struct {
    int64_t *counts, *offsets;
    int *mpi_counts, *mpi_offsets;
} CpBlocks;

typedef struct {
    CpComm *comm;
    CpError *error;
    int rank, ranks, root, step;
    char *send, *receive;
    bool in_place;        /* `send` and `receive` lie in one buffer, where NCCL wants them */
    int64_t count, bytes; /* of one block */
    CpDtype dtype;
    int element_bytes;
    CpReduction reduction;

    /* On MPI, a block is `mpi_count` of `mpi_type`: one of a derived type, if `large`. */
    bool large;
    int mpi_count;
    MPI_Datatype mpi_type, mpi_element;
    MPI_Op mpi_op;

    int nccl_op;
    bool nccl_has_exchanges; /* ncclAlltoAll, ncclGather and ncclScatter */

    const CpTraffic *traffic;
    CpBlocks outgoing, incoming;
} CpCall;

/* Sets the fields from `large` on, by those before; `traffic` is NULL for equal blocks. `span` is
 * the count of the longest buffer in any rank. Free them with cp_call_release. */
bool cp_call_prepare(CpCall *call, const CpTraffic *traffic, int64_t span);
void cp_call_release(CpCall *call);

/* Whether MPI has the type, and the reduction for it. */
bool cp_mpi_has_dtype(CpDtype dtype);
bool cp_mpi_has_reduction(CpReduction reduction, CpDtype dtype);

/* Calls MPI_Blocking(..., communicator), or its non-blocking twin. */
#define CP_ON_MPI(call, Blocking, Nonblocking, ...)                                                \
    cp_mpi_succeeded((call)->comm->nonblocking ? MPI_##Nonblocking(__VA_ARGS__, (call)->comm->mpi, \
                                                                   cp_mpi_request((call)->comm))   \
                                               : MPI_##Blocking(__VA_ARGS__, (call)->comm->mpi),   \
                     "MPI_" #Blocking, (call)->error)

/* Calls function(..., communicator, stream). The second is for those that NCCL 2.28 added. */
#ifdef HAVE_NCCL
#define CP_ON_NCCL(call, function, ...)                                                            \
    CP_NCCL(function(__VA_ARGS__, (call)->comm->nccl, (call)->comm->device->stream), (call)->error)
#define CP_NCCL_ELEMENTS(call) (size_t)(call)->count, (ncclDataType_t)(call)->dtype
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 28, 0)
#define CP_ON_NEW_NCCL CP_ON_NCCL
#endif
#else
#define CP_ON_NCCL(...) false
#endif
#ifndef CP_ON_NEW_NCCL
#define CP_ON_NEW_NCCL(...) false
#endif

static inline const void *cp_mpi_send_buffer(const CpCall *call)
{
    return call->in_place ? MPI_IN_PLACE : call->send;
}

/* MPI reduces only predefined types, so a large count goes in slices. This is the one at `done`. */
static inline int cp_mpi_slice(const CpCall *call, int64_t done)
{
    int64_t left = call->count - done;
    return (int)(left < call->comm->largest_count ? left : call->comm->largest_count);
}

/* MPI_Reduce of one block, in slices if need be. In place at `root` if `send` is `receive`. */
bool cp_mpi_reduce_block(const CpCall *call, const char *send, char *receive, int root);
