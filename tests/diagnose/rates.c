/* Usage: rates NODES RAILS TRIALS [all]
 * How often diagnose finds a part that is 20% slow under 5% noise, and how often it errs. */
#include "config.h"

#include "analysis/finding.h"
#include "core/clock.h"
#include "core/random.h"
#include "tests/diagnose/simulate.h"

static double slow_node(const CpSimulation *s, int from, int to, G_GNUC_UNUSED int rail)
{
    return from == s->faulty[0] || to == s->faulty[0] ? 0.8 : 1;
}

static double slow_nic(const CpSimulation *s, int from, int to, int rail)
{
    return rail == s->faulty[1] ? slow_node(s, from, to, rail) : 1;
}

static double slow_rail(const CpSimulation *s, G_GNUC_UNUSED int from, G_GNUC_UNUSED int to,
                        int rail)
{
    return rail == s->faulty[1] ? 0.8 : 1;
}

static void try_fault(const char *title, CpSimulation simulation, int trials)
{
    int found = 0, false_alarms = 0, left_open = 0;
    gint64 spent_ns = 0;
    CpRandom random = {g_str_hash(title)};
    for (int trial = 0; trial < trials; trial++) {
        simulation.seed = cp_random_next(&random);
        simulation.faulty[0] = (int)cp_random_below(&random, (guint64)simulation.nodes);
        simulation.faulty[1] = (int)cp_random_below(&random, (guint64)simulation.rails);
        g_autofree char *culprit = simulation.share == slow_rail
                                       ? g_strdup_printf("rail %d", simulation.faulty[1])
                                       : g_strdup_printf("node n%d", simulation.faulty[0]);
        g_autoptr(CpResults) results = cp_simulate(&simulation);
        spent_ns -= cp_clock_now_ns();
        g_autofree char *suspects = cp_suspects_of(results);
        spent_ns += cp_clock_now_ns();
        g_auto(GStrv) each = g_strsplit(suspects, ", ", -1);
        guint named = simulation.share && g_strv_contains((const char *const *)each, culprit);
        found += (int)named;
        false_alarms += g_strv_length(each) > named;
        left_open += !*suspects && !cp_passes_diagnosis(results);
    }
    printf("%5d nodes, %d rails, %-9s  found %4d, false alarms %3d, left open %3d of %d, %.3f s "
           "each\n",
           simulation.nodes, simulation.rails, title, found, false_alarms, left_open, trials,
           (double)spent_ns / 1e9 / trials);
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: rates NODES RAILS TRIALS [all]\n", stderr);
        return 2;
    }
    CpSimulation simulation = {.nodes = atoi(argv[1]),
                               .rails = atoi(argv[2]),
                               .mode = argc > 4 ? CP_PAIRS_ALL : CP_PAIRS_SCREEN,
                               .noise = 0.05};
    int trials = atoi(argv[3]);
    try_fault("healthy", simulation, trials);
    simulation.share = slow_node;
    try_fault("slow node", simulation, trials);
    if (simulation.rails > 1) {
        simulation.share = slow_nic;
        try_fault("slow NIC", simulation, trials);
        simulation.share = slow_rail;
        try_fault("slow rail", simulation, trials);
    }
    return 0;
}
