#include "config.h"
#include "bench/collective/operation.h"

static int previous(const CpCall *c)
{
    return (c->rank + c->ranks - 1) % c->ranks;
}

static bool run(const CpCall *c)
{
    return cp_comm_group_start(c->comm, c->error) &&
           cp_comm_receive(c->comm, c->receive, c->bytes, previous(c), c->error) &&
           cp_comm_send(c->comm, c->send, c->bytes, (c->rank + 1) % c->ranks, c->error) &&
           cp_comm_group_end(c->comm, c->error);
}

static bool piece(const CpCall *c, int index, CpPiece *piece)
{
    return cp_piece_single(c, index, previous(c), 0, piece);
}

const CpOperation cp_sendrecv = {
    .kind = CP_SENDRECV,
    .summary = "Time sendrecv: each rank sends its buffer to the next, in a ring.",
    .nccl_tests_name = "sendrecv_perf",
    .placement = CP_PLACEMENT_STAGED,
    .run = run,
    .piece = piece,
};
