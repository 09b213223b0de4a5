#include "config.h"
#include "bench/collective/operation.h"

/* A window of messages, and then one byte back to say that they have arrived. */
static bool run(const CpCall *c)
{
    bool sender = cp_leads_pair(c);
    if (c->step == 0)
        return cp_window_exchange(c, sender, !sender);
    char *reply = c->comm->device->scratch;
    return sender ? cp_comm_receive(c->comm, reply, 1, cp_partner_of(c), c->error)
                  : cp_comm_send(c->comm, reply, 1, cp_partner_of(c), c->error);
}

static bool piece(const CpCall *c, int index, CpPiece *piece)
{
    return !cp_leads_pair(c) && cp_piece_of_partner(c, index, piece);
}

const CpOperation cp_bandwidth = {
    .kind = CP_BANDWIDTH,
    .summary = "Time a stream of messages from one rank to another.",
    .of_bytes = true,
    .placement = CP_PLACEMENT_NONE,
    .run = run,
    .piece = piece,
    .steps = cp_two_steps,
    .transfers = cp_window_of,
    .unmet_need = cp_pairs_unmet_need,
};
