#include "config.h"
#include "bench/pairs/tour.h"

#include <math.h>
#include <stdlib.h>

#include "core/stats.h"

/* A pair with a transfer below this share of the usual bandwidth is followed up. */
#define SLOW_SHARE 0.88
/* Where ranks share cores, nearly every pair would be, and only a gross fault can be told. */
#define CROWDED_SLOW_SHARE 0.5

struct CpTour {
    CpPairsMode mode;
    int nodes, scheduled, round;
    double slow_share;
    /* For each pair of the scheduled rounds. */
    CpNodePair *pairs;
    double *worst_us, *mean_us;
    int *transfers;
    int count;
    int *pair_of_node; /* in this round */
};

CpTour *cp_tour_new(CpPairsMode mode, int nodes, bool crowded)
{
    CpTour *tour = malloc(sizeof *tour);
    if (!tour)
        return NULL;
    int rounds = cp_schedule_rounds(mode, nodes);
    size_t pairs = (size_t)rounds * (size_t)(nodes / 2) + 1;
    *tour = (CpTour){.mode = mode,
                     .nodes = nodes,
                     .scheduled = rounds,
                     .slow_share = crowded ? CROWDED_SLOW_SHARE : SLOW_SHARE,
                     .pairs = calloc(pairs, sizeof *tour->pairs),
                     .worst_us = calloc(pairs, sizeof *tour->worst_us),
                     .mean_us = calloc(pairs, sizeof *tour->mean_us),
                     .transfers = calloc(pairs, sizeof *tour->transfers),
                     .pair_of_node = calloc((size_t)nodes, sizeof *tour->pair_of_node)};
    if (tour->pairs && tour->worst_us && tour->mean_us && tour->transfers && tour->pair_of_node)
        return tour;
    cp_tour_free(tour);
    return NULL;
}

void cp_tour_free(CpTour *tour)
{
    if (!tour)
        return;
    free(tour->pairs);
    free(tour->worst_us);
    free(tour->mean_us);
    free(tour->transfers);
    free(tour->pair_of_node);
    free(tour);
}

static void enter_pairs(CpTour *tour, const int *partners)
{
    for (int node = 0; node < tour->nodes; node++) {
        if (partners[node] > node) {
            tour->pair_of_node[node] = tour->pair_of_node[partners[node]] = tour->count;
            tour->pairs[tour->count++] = (CpNodePair){node, partners[node]};
        }
    }
}

/* The usual time is below the median, which is a slow one when two nodes of six are bad. */
static void keep_slow_pairs(CpTour *tour)
{
    cp_stats_sort(tour->mean_us, (size_t)tour->count);
    double usual_us = cp_stats_sorted_quantile(tour->mean_us, (size_t)tour->count, 0.25);
    int slow = 0;
    for (int i = 0; i < tour->count; i++)
        if (tour->worst_us[i] * tour->slow_share > usual_us)
            tour->pairs[slow++] = tour->pairs[i];
    tour->count = slow;
}

bool cp_tour_next(CpTour *tour, int *partners)
{
    int round = tour->round++, follow_up = round - tour->scheduled;
    if (follow_up < 0) {
        cp_schedule_round(tour->mode, tour->nodes, round, partners);
        enter_pairs(tour, partners);
        return true;
    }
    if (follow_up == 0)
        keep_slow_pairs(tour);
    if (tour->count == 0 || follow_up >= CP_SCHEDULE_FOLLOW_UPS)
        return false;
    cp_schedule_follow_up(tour->nodes, tour->pairs, tour->count, follow_up, partners);
    return true;
}

void cp_tour_note(CpTour *tour, int sender, double time_us)
{
    if (tour->round > tour->scheduled)
        return;
    int pair = tour->pair_of_node[sender];
    tour->worst_us[pair] = fmax(tour->worst_us[pair], time_us);
    tour->mean_us[pair] += (time_us - tour->mean_us[pair]) / ++tour->transfers[pair];
}
