#include "config.h"
#include "bench/collective/operation.h"

/* In step k, ranks that differ in bit k swap the 2^k blocks that each has so far. */
static bool run(const CpCall *c)
{
    if (c->step == 0 && !c->in_place &&
        !cp_comm_copy(c->comm, c->receive + c->rank * c->bytes, c->send, c->bytes, c->error))
        return false;
    int blocks = 1 << c->step, peer = c->rank ^ blocks;
    return c->ranks == 1 || (cp_comm_group_start(c->comm, c->error) &&
                             cp_comm_receive(c->comm, c->receive + (peer & -blocks) * c->bytes,
                                             blocks * c->bytes, peer, c->error) &&
                             cp_comm_send(c->comm, c->receive + (c->rank & -blocks) * c->bytes,
                                          blocks * c->bytes, peer, c->error) &&
                             cp_comm_group_end(c->comm, c->error));
}

static bool piece(const CpCall *c, int index, CpPiece *piece)
{
    return cp_piece_of_each_rank(c, index, 0, piece);
}

static int steps(int ranks)
{
    return ranks > 1 ? __builtin_ctz((unsigned)ranks) : 1;
}

static double bandwidth_factor(int ranks)
{
    return (double)(ranks - 1) / ranks;
}

static const char *unmet_need(int ranks)
{
    return ranks & (ranks - 1) ? "a number of ranks that is a power of two" : NULL;
}

const CpOperation cp_hypercube = {
    .kind = CP_HYPERCUBE,
    .summary = "Time an allgather made of exchanges along the edges of a hypercube.",
    .nccl_tests_name = "hypercube_perf",
    .receives_blocks = true,
    .run = run,
    .piece = piece,
    .steps = steps,
    .bandwidth_factor = bandwidth_factor,
    .unmet_need = unmet_need,
};
