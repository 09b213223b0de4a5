#include "config.h"
#include "bench/collective/operation.h"

static bool run(const CpCall *c)
{
    return cp_window_exchange(c, true, true);
}

static double both_directions(int ranks)
{
    (void)ranks;
    return 2;
}

const CpOperation cp_bibandwidth = {
    .kind = CP_BIBANDWIDTH,
    .summary = "Time streams of messages in both directions between two ranks.",
    .of_bytes = true,
    .placement = CP_PLACEMENT_NONE,
    .run = run,
    .piece = cp_piece_of_partner,
    .transfers = cp_window_of,
    .bandwidth_factor = both_directions,
    .unmet_need = cp_pairs_unmet_need,
};
