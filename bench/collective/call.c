#include "config.h"
#include "bench/collective/call.h"

#include <stdlib.h>

#include "bench/ranks/session.h"

/* A type that MPI lacks can still be moved, as an integer of its width. */
static MPI_Datatype mpi_element_of(CpDtype dtype)
{
    const MPI_Datatype types[CP_DTYPE_COUNT] = {
        [CP_INT8] = MPI_INT8_T,       [CP_UINT8] = MPI_UINT8_T,  [CP_INT32] = MPI_INT32_T,
        [CP_UINT32] = MPI_UINT32_T,   [CP_INT64] = MPI_INT64_T,  [CP_UINT64] = MPI_UINT64_T,
        [CP_HALF] = MPI_UINT16_T,     [CP_FLOAT] = MPI_FLOAT,    [CP_DOUBLE] = MPI_DOUBLE,
        [CP_BFLOAT16] = MPI_UINT16_T, [CP_F8E4M3] = MPI_UINT8_T, [CP_F8E5M2] = MPI_UINT8_T};
    return types[dtype];
}

static MPI_Op mpi_op_of(CpReduction reduction)
{
    const MPI_Op ops[CP_REDUCTION_COUNT + 1] = {
        MPI_SUM, MPI_PROD, MPI_MAX,  MPI_MIN, MPI_OP_NULL, MPI_OP_NULL, MPI_BAND,
        MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR,    MPI_OP_NULL};
    return ops[reduction];
}

bool cp_mpi_has_dtype(CpDtype dtype)
{
    return dtype != CP_HALF && dtype <= CP_DOUBLE;
}

bool cp_mpi_has_reduction(CpReduction reduction, CpDtype dtype)
{
    return cp_mpi_has_dtype(dtype) && mpi_op_of(reduction) != MPI_OP_NULL &&
           (reduction < CP_BAND || dtype <= CP_UINT64);
}

static CpBlocks lay_out_blocks(const CpCall *call, bool outgoing)
{
    size_t ranks = (size_t)call->ranks;
    CpBlocks blocks = {.counts = cp_session_allocate(2 * ranks, sizeof(int64_t)),
                       .mpi_counts = cp_session_allocate(2 * ranks, sizeof(int))};
    blocks.offsets = blocks.counts + ranks;
    blocks.mpi_offsets = blocks.mpi_counts + ranks;
    int64_t offset = 0;
    for (int peer = 0; peer < call->ranks; peer++) {
        int64_t count = cp_traffic_bytes(call->traffic, outgoing ? call->rank : peer,
                                         outgoing ? peer : call->rank, call->ranks, call->bytes) /
                        call->element_bytes;
        blocks.counts[peer] = count;
        blocks.offsets[peer] = offset;
        blocks.mpi_counts[peer] = call->large ? 0 : (int)count;
        blocks.mpi_offsets[peer] = call->large ? 0 : (int)offset;
        offset += count;
    }
    return blocks;
}

#ifdef HAVE_NCCL
static bool prepare_for_nccl(CpCall *call)
{
    call->nccl_has_exchanges = cp_nccl_version() >= NCCL_VERSION(2, 28, 0);
    ncclRedOp_t op = (ncclRedOp_t)call->reduction;
    uint64_t factor = 0;
    cp_element_store(&factor, call->element_bytes, 0,
                     cp_format_encode(cp_format_of(call->dtype), CP_MULSUM_FACTOR));
    bool ok = call->reduction != CP_MULSUM ||
              CP_NCCL(ncclRedOpCreatePreMulSum(&op, &factor, (ncclDataType_t)call->dtype,
                                               ncclScalarHostImmediate, call->comm->nccl),
                      call->error);
    call->nccl_op = (int)op;
    return ok;
}
#endif

bool cp_call_prepare(CpCall *call, const CpTraffic *traffic, int64_t span)
{
    /* By the span, because MPI's algorithms multiply counts by ranks in an int. */
    call->large = !call->comm->nccl && span > call->comm->largest_count;
    call->mpi_op = mpi_op_of(call->reduction);
    call->mpi_element = mpi_element_of(call->dtype);
    call->mpi_count = call->large ? 1 : (int)(call->count & INT_MAX);
    call->mpi_type = call->large ? cp_mpi_block_type(call->comm, call->count, call->mpi_element)
                                 : call->mpi_element;
    call->traffic = traffic;
    if (traffic) {
        call->outgoing = lay_out_blocks(call, true);
        call->incoming = lay_out_blocks(call, false);
    }
#ifdef HAVE_NCCL
    if (call->comm->nccl)
        return prepare_for_nccl(call);
#endif
    return true;
}

void cp_call_release(CpCall *call)
{
    if (call->large)
        PMPI_Type_free(&call->mpi_type);
    free(call->outgoing.counts);
    free(call->outgoing.mpi_counts);
    free(call->incoming.counts);
    free(call->incoming.mpi_counts);
#ifdef HAVE_NCCL
    if (call->comm->nccl && call->reduction == CP_MULSUM)
        ncclRedOpDestroy((ncclRedOp_t)call->nccl_op, call->comm->nccl);
#endif
}

bool cp_mpi_reduce_block(const CpCall *call, const char *send, char *receive, int root)
{
    bool at_root = call->rank == root;
    int64_t done = 0;
    do {
        int64_t at = done * call->element_bytes;
        if (!CP_ON_MPI(call, Reduce, Ireduce, at_root && send == receive ? MPI_IN_PLACE : send + at,
                       at_root ? receive + at : NULL, cp_mpi_slice(call, done), call->mpi_element,
                       call->mpi_op, root))
            return false;
    } while ((done += call->comm->largest_count) < call->count);
    return true;
}
