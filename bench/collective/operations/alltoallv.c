#include "config.h"
#include "bench/collective/operation.h"

static bool run(const CpCall *c)
{
    const CpBlocks *out = &c->outgoing, *in = &c->incoming;
    if (!c->comm->nccl && !c->large)
        return CP_ON_MPI(c, Alltoallv, Ialltoallv, c->send, out->mpi_counts, out->mpi_offsets,
                         c->mpi_element, c->receive, in->mpi_counts, in->mpi_offsets,
                         c->mpi_element);
    int width = c->element_bytes;
    bool ok = cp_comm_group_start(c->comm, c->error);
    for (int peer = 0; ok && peer < c->ranks; peer++)
        ok = (!in->counts[peer] || cp_comm_receive(c->comm, c->receive + in->offsets[peer] * width,
                                                   in->counts[peer] * width, peer, c->error)) &&
             (!out->counts[peer] || cp_comm_send(c->comm, c->send + out->offsets[peer] * width,
                                                 out->counts[peer] * width, peer, c->error));
    return ok && cp_comm_group_end(c->comm, c->error);
}

static bool piece(const CpCall *c, int source, CpPiece *piece)
{
    if (source == c->ranks)
        return false;
    *piece = (CpPiece){c->incoming.offsets[source], c->incoming.counts[source], source, 0};
    for (int earlier = 0; earlier < c->rank; earlier++)
        piece->first +=
            cp_traffic_bytes(c->traffic, source, earlier, c->ranks, c->bytes) / c->element_bytes;
    return true;
}

const CpOperation cp_alltoallv = {
    .kind = CP_ALLTOALLV,
    .summary = "Time alltoallv: an alltoall of uneven blocks, as in mixture-of-experts.",
    .nccl_tests_name = "alltoallv_perf",
    .sends_blocks = true,
    .receives_blocks = true,
    .uneven = true,
    .placement = CP_PLACEMENT_STAGED,
    .run = run,
    .piece = piece,
};
