#include "config.h"
#include "bench/collective/operation.h"

static bool run(const CpCall *c)
{
    if (c->comm->nccl)
        return CP_ON_NCCL(c, ncclAllGather, c->send, c->receive, CP_NCCL_ELEMENTS(c));
    return CP_ON_MPI(c, Allgather, Iallgather, cp_mpi_send_buffer(c), c->mpi_count, c->mpi_type,
                     c->receive, c->mpi_count, c->mpi_type);
}

static bool piece(const CpCall *c, int index, CpPiece *piece)
{
    return cp_piece_of_each_rank(c, index, 0, piece);
}

const CpOperation cp_allgather = {
    .kind = CP_ALLGATHER,
    .summary = "Time allgather: every rank gets every rank's block.",
    .nccl_tests_name = "all_gather_perf",
    .receives_blocks = true,
    .run = run,
    .piece = piece,
};
