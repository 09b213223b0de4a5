#include "config.h"
#include "bench/collective/operation.h"

static bool run(const CpCall *c)
{
    return cp_leads_pair(c) == (c->step == 0)
               ? cp_comm_send(c->comm, c->send, c->bytes, cp_partner_of(c), c->error)
               : cp_comm_receive(c->comm, c->receive, c->bytes, cp_partner_of(c), c->error);
}

static int transfers(int64_t bytes)
{
    (void)bytes;
    return 2;
}

const CpOperation cp_latency = {
    .kind = CP_LATENCY,
    .summary = "Time one message between two ranks, as half of a round trip.",
    .of_bytes = true,
    .placement = CP_PLACEMENT_NONE,
    .run = run,
    .piece = cp_piece_of_partner,
    .steps = cp_two_steps,
    .transfers = transfers,
    .unmet_need = cp_pairs_unmet_need,
};
