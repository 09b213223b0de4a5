#include "config.h"
#include "bench/collective/operation.h"

static bool run(const CpCall *c)
{
    if (c->comm->nccl)
        return CP_ON_NCCL(c, ncclReduceScatter, c->send, c->receive, CP_NCCL_ELEMENTS(c),
                          c->nccl_op);
    if (!c->large)
        return CP_ON_MPI(c, Reduce_scatter_block, Ireduce_scatter_block, cp_mpi_send_buffer(c),
                         c->in_place ? c->send : c->receive, c->mpi_count, c->mpi_type, c->mpi_op);
    for (int owner = 0; owner < c->ranks; owner++)
        if (!cp_mpi_reduce_block(c, c->send + owner * c->bytes, c->receive, owner))
            return false;
    return true;
}

static bool piece(const CpCall *c, int index, CpPiece *piece)
{
    bool more = cp_piece_single(c, index, CP_PATTERN_RESULT, c->rank * c->count, piece);
    /* In place, MPI leaves the result at the start of the buffer, not in the rank's own block. */
    if (c->in_place && !c->comm->nccl && !c->large)
        piece->offset = -piece->first;
    return more;
}

const CpOperation cp_reduce_scatter = {
    .kind = CP_REDUCE_SCATTER,
    .summary = "Time reduce_scatter: each rank gets one block of the reduction of all buffers.",
    .nccl_tests_name = "reduce_scatter_perf",
    .sends_blocks = true,
    .reduces = true,
    .run = run,
    .piece = piece,
};
