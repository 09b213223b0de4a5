#include "config.h"
#include "bench/collective/operation.h"

static bool run(const CpCall *c)
{
    if (!c->comm->nccl)
        return CP_ON_MPI(c, Alltoall, Ialltoall, cp_mpi_send_buffer(c), c->mpi_count, c->mpi_type,
                         c->receive, c->mpi_count, c->mpi_type);
    if (c->nccl_has_exchanges)
        return CP_ON_NEW_NCCL(c, ncclAlltoAll, c->send, c->receive, CP_NCCL_ELEMENTS(c));
    bool ok = cp_comm_group_start(c->comm, c->error);
    for (int peer = 0; ok && peer < c->ranks; peer++)
        ok = cp_comm_send(c->comm, c->send + peer * c->bytes, c->bytes, peer, c->error) &&
             cp_comm_receive(c->comm, c->receive + peer * c->bytes, c->bytes, peer, c->error);
    return ok && cp_comm_group_end(c->comm, c->error);
}

static bool piece(const CpCall *c, int index, CpPiece *piece)
{
    return cp_piece_of_each_rank(c, index, c->rank * c->count, piece);
}

const CpOperation cp_alltoall = {
    .kind = CP_ALLTOALL,
    .summary = "Time alltoall: every rank sends a block to every rank.",
    .nccl_tests_name = "alltoall_perf",
    .sends_blocks = true,
    .receives_blocks = true,
    .placement = CP_PLACEMENT_NATIVE_ON_MPI,
    .run = run,
    .piece = piece,
};
