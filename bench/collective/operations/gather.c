#include "config.h"
#include "bench/collective/operation.h"

static bool run(const CpCall *c)
{
    bool at_root = c->rank == c->root;
    if (!c->comm->nccl)
        return CP_ON_MPI(c, Gather, Igather, at_root ? cp_mpi_send_buffer(c) : c->send,
                         c->mpi_count, c->mpi_type, c->receive, c->mpi_count, c->mpi_type, c->root);
    if (c->nccl_has_exchanges)
        return CP_ON_NEW_NCCL(c, ncclGather, c->send, c->receive, CP_NCCL_ELEMENTS(c), c->root);
    bool ok = cp_comm_group_start(c->comm, c->error) &&
              cp_comm_send(c->comm, c->send, c->bytes, c->root, c->error);
    for (int peer = 0; ok && at_root && peer < c->ranks; peer++)
        ok = cp_comm_receive(c->comm, c->receive + peer * c->bytes, c->bytes, peer, c->error);
    return ok && cp_comm_group_end(c->comm, c->error);
}

static bool piece(const CpCall *c, int index, CpPiece *piece)
{
    return c->rank == c->root && cp_piece_of_each_rank(c, index, 0, piece);
}

const CpOperation cp_gather = {
    .kind = CP_GATHER,
    .summary = "Time gather: the root gets every rank's block.",
    .nccl_tests_name = "gather_perf",
    .receives_blocks = true,
    .rooted = true,
    .run = run,
    .piece = piece,
};
