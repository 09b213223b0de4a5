#include "config.h"
#include "tests/diagnose/simulate.h"

#include <math.h>

#include "analysis/diagnose/diagnose.h"
#include "core/random.h"

enum { MESSAGE_BYTES = 1 << 20 };
#define HEALTHY_US 20.0

typedef struct {
    const CpSimulation *simulation;
    CpRandom random;
    CpRun *run;
    GStrv names;
    GArray *slow; /* of CpNodePair */
} Cluster;

static double normal(CpRandom *random)
{
    double radius = sqrt(-2 * log(cp_random_unit(random)));
    return radius * cos(2 * G_PI * cp_random_unit(random));
}

/* Returns whether any rail looked slow. */
static gboolean transfer(Cluster *cluster, int from, int to)
{
    const CpSimulation *simulation = cluster->simulation;
    CpMeasurement row = cp_measurement_empty();
    row.host = cluster->names[from];
    row.peer = cluster->names[to];
    row.method = "bandwidth";
    row.size_bytes = MESSAGE_BYTES;
    gboolean slow = FALSE;
    for (int rail = 0; rail < simulation->rails; rail++) {
        double share = simulation->share ? simulation->share(simulation, from, to, rail) : 1;
        share *= 1 + simulation->noise * normal(&cluster->random);
        row.group = (char[]){(char)('0' + rail), '\0'};
        row.time_us = HEALTHY_US / share;
        cp_rows_add(cluster->run->rows, &row);
        slow |= share < CP_SCHEDULE_SLOW_SHARE;
    }
    return slow;
}

static void play(Cluster *cluster, const int *partners, gboolean notes_slow)
{
    for (int a = 0; a < cluster->simulation->nodes; a++) {
        CpNodePair pair = {a, partners[a]};
        if (pair.b < a)
            continue;
        gboolean slow = transfer(cluster, pair.a, pair.b);
        if ((transfer(cluster, pair.b, pair.a) || slow) && notes_slow)
            g_array_append_val(cluster->slow, pair);
    }
}

CpResults *cp_simulate(const CpSimulation *simulation)
{
    int nodes = simulation->nodes;
    g_auto(GStrv) names = g_new0(char *, nodes + 1);
    for (int node = 0; node < nodes; node++)
        names[node] = g_strdup_printf("n%d", node);
    g_autoptr(GArray) slow = g_array_new(FALSE, FALSE, sizeof(CpNodePair));
    g_autofree int *partners = g_new(int, nodes);
    Cluster cluster = {simulation, {simulation->seed}, cp_run_new(), names, slow};

    for (int round = 0; round < cp_schedule_rounds(simulation->mode, nodes); round++) {
        cp_schedule_round(simulation->mode, nodes, round, partners);
        play(&cluster, partners, TRUE);
    }
    for (int round = 0; round < CP_SCHEDULE_FOLLOW_UPS; round++) {
        cp_schedule_follow_up(nodes, (CpNodePair *)(void *)slow->data, (int)slow->len, round,
                              partners);
        play(&cluster, partners, FALSE);
    }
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
