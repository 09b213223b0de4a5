#include "config.h"
#include "bench/collective/operation.h"

static bool run(const CpCall *c)
{
    if (c->comm->nccl)
        return CP_ON_NCCL(c, ncclAllReduce, c->send, c->receive, CP_NCCL_ELEMENTS(c), c->nccl_op);
    int64_t done = 0;
    do {
        int64_t at = done * c->element_bytes;
        if (!CP_ON_MPI(c, Allreduce, Iallreduce, c->in_place ? MPI_IN_PLACE : c->send + at,
                       c->receive + at, cp_mpi_slice(c, done), c->mpi_element, c->mpi_op))
            return false;
    } while ((done += c->comm->largest_count) < c->count);
    return true;
}

static bool piece(const CpCall *c, int index, CpPiece *piece)
{
    return cp_piece_single(c, index, CP_PATTERN_RESULT, 0, piece);
}

const CpOperation cp_allreduce = {
    .kind = CP_ALLREDUCE,
    .summary = "Time allreduce: every rank gets the reduction of all ranks' buffers.",
    .nccl_tests_name = "all_reduce_perf",
    .reduces = true,
    .run = run,
    .piece = piece,
};
