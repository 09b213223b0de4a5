#include "config.h"
#include "bench/collective/operation.h"

static bool run(const CpCall *c)
{
    if (c->comm->nccl)
        return CP_ON_NCCL(c, ncclReduce, c->send, c->receive, CP_NCCL_ELEMENTS(c), c->nccl_op,
                          c->root);
    return cp_mpi_reduce_block(c, c->send, c->receive, c->root);
}

static bool piece(const CpCall *c, int index, CpPiece *piece)
{
    return c->rank == c->root && cp_piece_single(c, index, CP_PATTERN_RESULT, 0, piece);
}

const CpOperation cp_reduce = {
    .kind = CP_REDUCE,
    .summary = "Time reduce: the root gets the reduction of all ranks' buffers.",
    .nccl_tests_name = "reduce_perf",
    .reduces = true,
    .rooted = true,
    .run = run,
    .piece = piece,
};
