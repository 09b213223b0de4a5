#include "config.h"
#include "bench/collective/operation.h"

static bool run(const CpCall *c)
{
    bool at_root = c->rank == c->root;
    if (!c->comm->nccl)
        return CP_ON_MPI(c, Scatter, Iscatter, c->send, c->mpi_count, c->mpi_type,
                         at_root && c->in_place ? MPI_IN_PLACE : c->receive, c->mpi_count,
                         c->mpi_type, c->root);
    if (c->nccl_has_exchanges)
        return CP_ON_NEW_NCCL(c, ncclScatter, c->send, c->receive, CP_NCCL_ELEMENTS(c), c->root);
    bool ok = cp_comm_group_start(c->comm, c->error);
    for (int peer = 0; ok && at_root && peer < c->ranks; peer++)
        ok = cp_comm_send(c->comm, c->send + peer * c->bytes, c->bytes, peer, c->error);
    return ok && cp_comm_receive(c->comm, c->receive, c->bytes, c->root, c->error) &&
           cp_comm_group_end(c->comm, c->error);
}

static bool piece(const CpCall *c, int index, CpPiece *piece)
{
    return cp_piece_single(c, index, c->root, c->rank * c->count, piece);
}

const CpOperation cp_scatter = {
    .kind = CP_SCATTER,
    .summary = "Time scatter: each rank gets one of the root's blocks.",
    .nccl_tests_name = "scatter_perf",
    .sends_blocks = true,
    .rooted = true,
    .run = run,
    .piece = piece,
};
