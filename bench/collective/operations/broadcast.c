#include "config.h"
#include "bench/collective/operation.h"

static bool run(const CpCall *c)
{
    if (c->comm->nccl)
        return CP_ON_NCCL(c, ncclBroadcast, c->send, c->receive, CP_NCCL_ELEMENTS(c), c->root);
    return CP_ON_MPI(c, Bcast, Ibcast, c->rank == c->root ? c->send : c->receive, c->mpi_count,
                     c->mpi_type, c->root);
}

/* MPI's root has only the buffer that it sends. */
static bool piece(const CpCall *c, int index, CpPiece *piece)
{
    return (c->comm->nccl || c->in_place || c->rank != c->root) &&
           cp_piece_single(c, index, c->root, 0, piece);
}

const CpOperation cp_broadcast = {
    .kind = CP_BROADCAST,
    .summary = "Time broadcast: every rank gets the root's buffer.",
    .nccl_tests_name = "broadcast_perf",
    .rooted = true,
    .run = run,
    .piece = piece,
};
