/* Evidence from one run of commsperf-pairs. */
#include "config.h"

#include <math.h>

#include "analysis/diagnose/evidence.h"
#include "analysis/diagnose/faults.h"
#include "analysis/hostset.h"
#include "core/hostlist.h"
#include "core/stats.h"

/* Latency grows with the count of switches on the path, so less than this is only distance. */
#define LATENCY_TOLERANCE log(3)
/* Ranks that compete for cores get unequal shares of them, whatever their network does. */
#define DISTURBED_TOLERANCE log(2.5)

typedef struct {
    const char *name;
    gboolean is_latency;
    gint64 size_bytes;
    CpMatrix *matrix;
} Rail;

typedef struct {
    CpEvidence *evidence;
    GArray *rails;     /* of Rail: each once for bandwidth and once for latency */
    GHashTable *known; /* a set of copies of those */
    guint bandwidth_rails;
    double tolerance;
} Pairs;

static Rail *rail_at(const Pairs *pairs, guint index)
{
    return &g_array_index(pairs->rails, Rail, index);
}

static void clear_rail(gpointer rail)
{
    cp_matrix_free(((Rail *)rail)->matrix);
}

static guint hash_rail(gconstpointer data)
{
    const Rail *rail = data;
    return g_direct_hash(rail->name) * 31 + g_int64_hash(&rail->size_bytes);
}

static gboolean are_one_rail(gconstpointer a, gconstpointer b)
{
    const Rail *left = a, *right = b;
    return left->name == right->name && left->is_latency == right->is_latency &&
           left->size_bytes == right->size_bytes;
}

static void add_row(Pairs *pairs, const CpMeasurement *row)
{
    if (!row->host || !row->peer || row->host == row->peer || !(row->time_us > 0))
        return;
    Rail wanted = {row->group, g_strcmp0(row->method, "latency") == 0, row->size_bytes, NULL};
    const Rail *known = g_hash_table_lookup(pairs->known, &wanted);
    wanted.matrix = known ? known->matrix : cp_matrix_new();
    if (!known) {
        g_hash_table_add(pairs->known, g_memdup2(&wanted, sizeof wanted));
        g_array_append_val(pairs->rails, wanted);
        pairs->bandwidth_rails += !wanted.is_latency;
    }
    cp_matrix_add(wanted.matrix, row->host, row->peer, row->time_us);
}

static double gb_s(const Rail *rail, double speed)
{
    return (double)rail->size_bytes * exp(speed) / 1e3;
}

/* "bandwidth on rail 3 is 40% lower (30 against 50 GB/s)" */
static char *describe_slowdown(const Pairs *pairs, const Rail *rail, double speed, double healthy)
{
    g_autofree char *where = pairs->bandwidth_rails > 1 && rail->name
                                 ? g_strconcat(" on rail ", rail->name, NULL)
                                 : g_strdup("");
    if (rail->is_latency)
        return g_strdup_printf("latency%s is %.1f times the usual (%.4g against %.4g us)", where,
                               exp(healthy - speed), exp(-speed), exp(-healthy));
    return g_strdup_printf("bandwidth%s is %.0f%% lower (%.3g against %.3g GB/s)", where,
                           cp_evidence_percent_slower(speed, healthy), gb_s(rail, speed),
                           gb_s(rail, healthy));
}

static json_t *accuse_link(const Pairs *pairs, const CpFault *fault, const char *slowdown)
{
    const char *from = fault->hosts->pdata[fault->way == CP_WAY_RECEIVING];
    const char *to = fault->hosts->pdata[fault->way != CP_WAY_RECEIVING];
    g_autofree char *subject =
        g_strconcat(from, fault->way == CP_WAY_BOTH ? "<->" : "->", to, NULL);
    if (fault->kind == CP_FAULT_ONCE)
        return cp_evidence_add(pairs->evidence, CP_SEVERITY_WARNING, "inconclusive", subject,
                               "%s, but in one measurement only; run commsperf-pairs on both again",
                               slowdown);
    json_t *facts = cp_evidence_add(
        pairs->evidence, CP_SEVERITY_FAILURE, "link", subject,
        "%s, and both are fast with others; leaving out either avoids it", slowdown);
    cp_evidence_list(facts, "hosts", from);
    cp_evidence_list(facts, "hosts", to);
    cp_evidence_list(facts, "exclude", to);
    return facts;
}

static void report_fault(const Pairs *pairs, const Rail *rail, const CpFault *fault,
                         gboolean has_main_group)
{
    static const char *const ways[] = {"", "sending ", "receiving "};
    double healthy = rail->matrix->healthy;
    g_autofree char *slowdown = describe_slowdown(pairs, rail, fault->speed, healthy);
    gboolean is_link = fault->kind == CP_FAULT_LINK || fault->kind == CP_FAULT_ONCE;
    g_autofree char *hosts = is_link ? NULL : cp_hosts_join(fault->hosts);
    json_t *facts = NULL;
    switch (fault->kind) {
    case CP_FAULT_HOST:
        facts = cp_evidence_add(pairs->evidence, CP_SEVERITY_FAILURE, "node", hosts,
                                "%s%s with %u partners that are each fast elsewhere",
                                ways[fault->way], slowdown, fault->partners);
        break;
    case CP_FAULT_GROUP:
        facts = cp_evidence_add(pairs->evidence, CP_SEVERITY_FAILURE, "group", hosts,
                                "fine among themselves, but with other nodes (%u pairs) %s, which "
                                "points to a switch or its uplinks",
                                fault->partners, slowdown);
        if (has_main_group)
            cp_evidence_list(facts, "exclude", hosts);
        break;
    case CP_FAULT_LINK:
    case CP_FAULT_ONCE:
        facts = accuse_link(pairs, fault, slowdown);
        break;
    case CP_FAULT_UNCLEAR:
        facts = cp_evidence_add(pairs->evidence, CP_SEVERITY_WARNING, "inconclusive", hosts,
                                "%s, but too few of its partners are known to be good; run "
                                "commsperf-pairs --pairs all",
                                slowdown);
        break;
    }
    /* Among very many pairs, one figure is always somewhat low. */
    if (fault->kind == CP_FAULT_UNCLEAR ||
        (fault->kind == CP_FAULT_ONCE &&
         healthy - fault->speed > CP_EVIDENCE_GLARING * pairs->tolerance))
        cp_evidence_leave_open(facts);
    if (!rail->is_latency)
        cp_evidence_slowdown(facts, fault->speed, healthy);
    if (rail->name)
        cp_evidence_list(facts, "rails", rail->name);
}

static double tolerance_on(const Pairs *pairs, const Rail *rail)
{
    return pairs->tolerance + (rail->is_latency ? LATENCY_TOLERANCE : 0);
}

/* Rails are alike in noise, so together they know it better than a small matrix does alone. */
static void finish_rails(const Pairs *pairs)
{
    g_autofree double *noises = g_new(double, pairs->rails->len);
    guint count = 0;
    for (guint i = 0; i < pairs->rails->len; i++) {
        const Rail *rail = rail_at(pairs, i);
        cp_matrix_finish(rail->matrix, tolerance_on(pairs, rail));
        if (!rail->is_latency)
            noises[count++] = rail->matrix->noise;
    }
    double usual = cp_stats_median(noises, count);
    for (guint i = 0; i < pairs->rails->len; i++)
        if (!rail_at(pairs, i)->is_latency && rail_at(pairs, i)->matrix->noise < 2 * usual)
            rail_at(pairs, i)->matrix->noise = usual;
}

static void judge_within_rail(const Pairs *pairs, const Rail *rail)
{
    g_autoptr(GArray) faults =
        cp_faults_find(rail->matrix, tolerance_on(pairs, rail), pairs->rails->len);

    guint grouped = 0;
    for (guint i = 0; i < faults->len; i++)
        if (g_array_index(faults, CpFault, i).kind == CP_FAULT_GROUP)
            grouped += g_array_index(faults, CpFault, i).hosts->len;
    for (guint i = 0; i < faults->len; i++) {
        const CpFault *fault = &g_array_index(faults, CpFault, i);
        if (!rail->is_latency || fault->kind == CP_FAULT_HOST)
            report_fault(pairs, rail, fault, 2 * grouped < rail->matrix->hosts->len);
    }
}

/* The healthy speed of the usual rail, and how far chance moves one rail's from it. */
static double usual_level(const Pairs *pairs, double *error)
{
    g_autofree double *levels = g_new(double, pairs->bandwidth_rails);
    guint count = 0;
    *error = 0;
    for (guint i = 0; i < pairs->rails->len; i++) {
        const CpMatrix *matrix = rail_at(pairs, i)->matrix;
        if (rail_at(pairs, i)->is_latency)
            continue;
        levels[count++] = matrix->healthy;
        *error += 1.5 * matrix->noise / sqrt((double)matrix->pairs) / pairs->bandwidth_rails;
    }
    cp_stats_sort(levels, count);
    double usual = levels[count / 2];
    if (count >= 5)
        *error = fmax(*error, CP_STATS_MAD_TO_SIGMA * cp_stats_mad(levels, count, usual));
    return usual;
}

static void judge_whole_rails(const Pairs *pairs, double usual, double error)
{
    double limit = fmax(pairs->tolerance, cp_faults_chance_limit(pairs->bandwidth_rails) * error);
    for (guint i = 0; i < pairs->rails->len; i++) {
        const Rail *rail = rail_at(pairs, i);
        if (rail->is_latency || !rail->name || rail->matrix->healthy >= usual - limit)
            continue;
        guint hosts = rail->matrix->hosts->len;
        g_autofree char *slowdown = describe_slowdown(pairs, rail, rail->matrix->healthy, usual);
        json_t *facts = cp_evidence_add(
            pairs->evidence, CP_SEVERITY_FAILURE, "rail", rail->name,
            "%s than on the other rails, between all %u nodes, which points to %s", slowdown, hosts,
            hosts > 2 ? "its switch or a setting" : "the NIC or cable at either end");
        cp_evidence_slowdown(facts, rail->matrix->healthy, usual);
    }
}

/* Says what was measured and what it could have shown, so that "no suspect" has a meaning. */
static void describe_reach(const Pairs *pairs, const CpRun *run, const Rail *rail, double usual)
{
    const CpMatrix *matrix = rail->matrix;
    double reach = cp_evidence_percent_slower(
        cp_faults_host_limit(matrix, pairs->tolerance, pairs->rails->len), matrix->healthy);
    if (matrix->hosts->len < 3) {
        cp_evidence_add(pairs->evidence, CP_SEVERITY_WARNING, "inconclusive", "",
                        "two nodes (%.3g GB/s) cannot show which of them is slow",
                        gb_s(rail, usual));
        return;
    }
    cp_evidence_add(pairs->evidence, CP_SEVERITY_NOTE, "pairs", "",
                    "%u nodes, %u rail%s, %zu pairs on each: usually %.3g GB/s, with %.1f%% noise",
                    matrix->hosts->len, pairs->bandwidth_rails,
                    pairs->bandwidth_rails == 1 ? "" : "s", matrix->pairs, gb_s(rail, usual),
                    100 * matrix->noise);
    gboolean blunt = reach > 2 * cp_evidence_percent_slower(0, pairs->tolerance) || run->warnings;
    cp_evidence_add(pairs->evidence, blunt ? CP_SEVERITY_WARNING : CP_SEVERITY_NOTE,
                    blunt ? "inconclusive" : "pairs", "",
                    "a node less than %.0f%% slower would not show%s%s", reach,
                    run->warnings ? ", since " : "", run->warnings ? run->warnings : "");
}

/* A node without figures is not slow, and must not pass for that. */
static void report_unmeasured(const Pairs *pairs, const CpRun *run)
{
    char **hosts = run->hosts ? cp_hostlist_expand(run->hosts, NULL) : NULL;
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    for (char **host = hosts; host && *host; host++) {
        const char *name = g_intern_string(*host);
        gboolean measured = TRUE;
        for (guint i = 0; measured && i < pairs->rails->len; i++)
            measured = rail_at(pairs, i)->is_latency ||
                       g_hash_table_contains(rail_at(pairs, i)->matrix->numbers, name);
        if (!measured)
            g_ptr_array_add(missing, *host);
    }
    if (missing->len > 0) {
        g_autofree char *names = cp_hosts_join(missing);
        cp_evidence_leave_open(
            cp_evidence_add(pairs->evidence, CP_SEVERITY_WARNING, "inconclusive", names,
                            "in the run, but not measured%s; run commsperf-pairs again",
                            pairs->bandwidth_rails > 1 ? " on every rail" : ""));
    }
    cp_hostlist_free(hosts);
}

gboolean cp_evidence_from_pairs(CpEvidence *evidence, const CpRun *run, double tolerance)
{
    g_autoptr(GArray) rails = g_array_new(FALSE, FALSE, sizeof(Rail));
    g_array_set_clear_func(rails, clear_rail);
    g_autoptr(GHashTable) known = g_hash_table_new_full(hash_rail, are_one_rail, g_free, NULL);
    Pairs pairs = {evidence, rails, known, 0,
                   cp_evidence_is_disturbed(run) ? fmax(tolerance, DISTURBED_TOLERANCE)
                                                 : tolerance};
    for (gsize i = 0; i < cp_rows_count(run->rows); i++)
        add_row(&pairs, cp_rows_at(run->rows, i));

    finish_rails(&pairs);

    const Rail *first = NULL;
    for (int is_latency = FALSE; is_latency <= TRUE; is_latency++) {
        for (guint i = 0; i < rails->len; i++) {
            if (rail_at(&pairs, i)->is_latency != is_latency)
                continue;
            judge_within_rail(&pairs, rail_at(&pairs, i));
            first = first || is_latency ? first : rail_at(&pairs, i);
        }
    }
    if (!first)
        return FALSE;
    double error, usual = usual_level(&pairs, &error);
    judge_whole_rails(&pairs, usual, error);
    describe_reach(&pairs, run, first, usual);
    report_unmeasured(&pairs, run);
    return first->matrix->hosts->len > 2 || pairs.bandwidth_rails > 2;
}
