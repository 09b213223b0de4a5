#include "config.h"
#include "tests/diagnose/simulate.h"

#include <math.h>

#include "analysis/diagnose/diagnose.h"
#include "bench/pairs/tour.h"
#include "core/random.h"

enum { MESSAGE_BYTES = 1 << 20 };
#define HEALTHY_US 20.0

typedef struct {
    const CpSimulation *simulation;
    CpRandom random;
    CpRun *run;
    GStrv names;
    CpTour *tour;
} Cluster;

static double normal(CpRandom *random)
{
    double radius = sqrt(-2 * log(cp_random_unit(random)));
    return radius * cos(2 * G_PI * cp_random_unit(random));
}

static void transfer(Cluster *cluster, int from, int to)
{
    const CpSimulation *simulation = cluster->simulation;
    CpMeasurement row = cp_measurement_empty();
    row.host = cluster->names[from];
    row.peer = cluster->names[to];
    row.method = "bandwidth";
    row.size_bytes = MESSAGE_BYTES;
    for (int rail = 0; rail < simulation->rails; rail++) {
        double share = simulation->share ? simulation->share(simulation, from, to, rail) : 1;
        share *= 1 + simulation->noise * normal(&cluster->random);
        row.group = (char[]){(char)('0' + rail), '\0'};
        row.time_us = HEALTHY_US / share;
        cp_rows_add(cluster->run->rows, &row);
        cp_tour_note(cluster->tour, from, row.time_us);
    }
}

CpResults *cp_simulate(const CpSimulation *simulation)
{
    int nodes = simulation->nodes;
    g_auto(GStrv) names = g_new0(char *, nodes + 1);
    for (int node = 0; node < nodes; node++)
        names[node] = g_strdup_printf("n%d", node);
    g_autofree int *partners = g_new(int, nodes);
    Cluster cluster = {simulation,
                       {simulation->seed},
                       cp_run_new(),
                       names,
                       cp_tour_new(simulation->mode, nodes, false)};

    while (cp_tour_next(cluster.tour, partners))
        for (int node = 0; node < nodes; node++)
            if (partners[node] != CP_IDLE)
                transfer(&cluster, node, partners[node]);
    cp_tour_free(cluster.tour);
    cluster.run->benchmark = g_strdup("pairs");
    cluster.run->status = CP_STATUS_OK;
    CpResults *results = cp_results_new();
    g_ptr_array_add(results->runs, cluster.run);
    return results;
}

char *cp_suspects_of(const CpResults *results)
{
    g_autoptr(GPtrArray) findings = cp_findings_new();
    cp_diagnose(results, CP_DIAGNOSE_TOLERANCE_PERCENT, findings);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < findings->len; i++) {
        const CpFinding *finding = findings->pdata[i];
        if (finding->severity == CP_SEVERITY_FAILURE)
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", finding->kind,
                                   finding->subject);
    }
    return g_string_free(text, FALSE);
}

char *cp_simulate_suspects(const CpSimulation *simulation)
{
    g_autoptr(CpResults) results = cp_simulate(simulation);
    return cp_suspects_of(results);
}

gboolean cp_passes_diagnosis(const CpResults *results)
{
    g_autoptr(CpOutcome) outcome = cp_outcome_new("");
    cp_diagnose(results, CP_DIAGNOSE_TOLERANCE_PERCENT, outcome->findings);
    cp_diagnose_sum_up(outcome);
    return cp_outcome_passed(outcome);
}
