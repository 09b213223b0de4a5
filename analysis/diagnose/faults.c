#include "config.h"
#include "analysis/diagnose/faults.h"

#include <math.h>

#include "analysis/diagnose/islands.h"
#include "core/stats.h"

typedef struct {
    const CpMatrix *matrix;
    double tolerance;
    guint matrices;
    CpIslands *islands;
    gboolean *cut_off; /* by island: it is a group fault */
    gboolean *blamed;  /* by host */
    guint *fast_links; /* by host: to how many partners it is fast both ways */
    GArray *speeds;    /* scratch, of double */
    GArray *faults;
} Search;

double cp_faults_chance_limit(double tests)
{
    /* The normal tail is below exp(-z^2/2) / 6 for z above 2.3. */
    return sqrt(2 * log(tests * 1000 / 6));
}

/* The speed below which the median of `samples` values is slow, among `tests` such medians. */
static double slow_limit(const Search *search, double samples, double tests)
{
    double error = search->matrix->noise * (samples > 2 ? 1.2 : 1) / sqrt(samples);
    /* The level and the noise are themselves estimates, and poor ones from a few pairs. */
    double doubt = 1 + 3 / (double)search->matrix->pairs;
    double chance = cp_faults_chance_limit(tests * search->matrices) * error * doubt;
    return search->matrix->healthy - fmax(search->tolerance, chance);
}

double cp_faults_host_limit(const CpMatrix *matrix, double tolerance, guint matrices)
{
    Search search = {.matrix = matrix, .tolerance = tolerance, .matrices = matrices};
    guint hosts = matrix->hosts->len;
    return slow_limit(&search, 4.0 * (double)matrix->pairs / hosts, 3.0 * hosts);
}

/* A first sorting of one value, halfway to where one value alone would be convincing. */
static double looks_slow_limit(const Search *search)
{
    return search->matrix->healthy - fmax(search->tolerance, 2 * search->matrix->noise);
}

static gboolean is_fast(const Search *search, const CpLink *link)
{
    return fminf(link->out, link->in) >= looks_slow_limit(search);
}

static void note_speeds(Search *search, const CpLink *link, CpWay way)
{
    double out = link->out, in = link->in;
    if (way != CP_WAY_RECEIVING && !isnan(out))
        g_array_append_val(search->speeds, out);
    if (way != CP_WAY_SENDING && !isnan(in))
        g_array_append_val(search->speeds, in);
}

/* Takes the noted speeds. Returns their median if that is slow, and otherwise NAN. */
static double take_slow_median(Search *search, double tests)
{
    double *speeds = (double *)(void *)search->speeds->data;
    guint count = search->speeds->len, slow = 0;
    double limit = count ? slow_limit(search, count, tests) : 0;
    for (guint i = 0; i < count; i++)
        slow += speeds[i] < limit;
    double median = 2 * slow > count ? cp_stats_median(speeds, count) : NAN;
    g_array_set_size(search->speeds, 0);
    return median;
}

static GPtrArray *add_fault(Search *search, CpFault fault, guint host)
{
    fault.hosts = g_ptr_array_new();
    g_ptr_array_add(fault.hosts, search->matrix->hosts->pdata[host]);
    g_array_append_val(search->faults, fault);
    return fault.hosts;
}

static void find_group(Search *search, guint island)
{
    const CpIslands *islands = search->islands;
    const guint *members = islands->members + islands->starts[island];
    guint size = cp_islands_size(islands, island), crossings = 0;
    if (size < 2 || 2 * size > search->matrix->hosts->len)
        return;
    for (guint i = 0; i < size; i++) {
        guint count;
        const CpLink *links = cp_matrix_links(search->matrix, members[i], &count);
        for (const CpLink *link = links; link < links + count; link++) {
            /* A lone host is slow with everybody, which says nothing of this group. */
            guint other = islands->of_host[link->partner];
            if (other != island && cp_islands_size(islands, other) >= 2) {
                note_speeds(search, link, CP_WAY_BOTH);
                crossings++;
            }
        }
    }
    double speed = take_slow_median(search, (double)search->matrix->pairs);
    if (isnan(speed) || crossings < 3)
        return;
    search->cut_off[island] = TRUE;
    CpFault fault = {.kind = CP_FAULT_GROUP, .speed = speed, .partners = crossings};
    GPtrArray *hosts = add_fault(search, fault, members[0]);
    for (guint i = 1; i < size; i++)
        g_ptr_array_add(hosts, search->matrix->hosts->pdata[members[i]]);
}

/* Whether a group or the partner already accounts for this link. */
static gboolean is_explained(const Search *search, guint host, const CpLink *link)
{
    guint own = search->islands->of_host[host], other = search->islands->of_host[link->partner];
    gboolean between_groups = own != other && (search->cut_off[own] || search->cut_off[other]) &&
                              cp_islands_size(search->islands, own) >= 2;
    return between_groups || search->blamed[link->partner];
}

/* Judges a host by its witnesses: the partners that are fast with somebody else. */
static gboolean blame_host(Search *search, guint host, CpWay way)
{
    guint count, witnesses = 0;
    const CpLink *links = cp_matrix_links(search->matrix, host, &count);
    for (const CpLink *link = links; link < links + count; link++) {
        if (!is_explained(search, host, link) &&
            search->fast_links[link->partner] > (guint)is_fast(search, link)) {
            guint before = search->speeds->len;
            note_speeds(search, link, way);
            witnesses += search->speeds->len > before;
        }
    }
    double speed = take_slow_median(search, 3.0 * search->matrix->hosts->len);
    if (isnan(speed) || witnesses < 2)
        return FALSE;
    add_fault(search, (CpFault){CP_FAULT_HOST, NULL, speed, way, witnesses}, host);
    return search->blamed[host] = TRUE;
}

/* Hosts without a fast link go first, so that their partners are judged without them. */
static void find_hosts(Search *search, gboolean with_fast_links)
{
    for (guint host = 0; host < search->matrix->hosts->len; host++) {
        if ((search->fast_links[host] > 0) != with_fast_links)
            continue;
        if (!blame_host(search, host, CP_WAY_BOTH) && !blame_host(search, host, CP_WAY_SENDING))
            blame_host(search, host, CP_WAY_RECEIVING);
    }
}

static void find_link(Search *search, guint host, const CpLink *link)
{
    double tests = 3.0 * (double)search->matrix->pairs;
    CpFault fault = {CP_FAULT_LINK, NULL, cp_link_speed(link), CP_WAY_BOTH, 1};
    gboolean slow_both_ways = link->out < looks_slow_limit(search) &&
                              link->in < looks_slow_limit(search) &&
                              fault.speed < slow_limit(search, 2, tests);
    if (!slow_both_ways) {
        /* One value may be a hiccup, so one direction counts only if it was measured again. */
        fault.speed = fminf(link->out, link->in);
        fault.way = fault.speed == link->out ? CP_WAY_SENDING : CP_WAY_RECEIVING;
        fault.kind = link->samples <= 2 ? CP_FAULT_ONCE : CP_FAULT_LINK;
        if (fault.speed >= slow_limit(search, 1, tests))
            return;
    }
    g_ptr_array_add(add_fault(search, fault, host), search->matrix->hosts->pdata[link->partner]);
}

static void find_rest(Search *search, guint host)
{
    guint count;
    const CpLink *links = cp_matrix_links(search->matrix, host, &count);
    if (search->fast_links[host] == 0) {
        for (guint i = 0; i < count; i++)
            note_speeds(search, &links[i], CP_WAY_BOTH);
        double speed = take_slow_median(search, search->matrix->hosts->len);
        if (!isnan(speed))
            add_fault(search, (CpFault){CP_FAULT_UNCLEAR, NULL, speed, CP_WAY_BOTH, count}, host);
        return;
    }
    for (const CpLink *link = links; link < links + count; link++)
        if (link->partner > host && !is_fast(search, link) && search->fast_links[link->partner] &&
            !is_explained(search, host, link))
            find_link(search, host, link);
}

static void clear_fault(gpointer fault)
{
    g_ptr_array_unref(((CpFault *)fault)->hosts);
}

GArray *cp_faults_find(const CpMatrix *matrix, double tolerance, guint matrices)
{
    guint hosts = matrix->hosts->len;
    g_autofree gboolean *cut_off = g_new0(gboolean, hosts), *blamed = g_new0(gboolean, hosts);
    g_autofree guint *fast_links = g_new0(guint, hosts);
    g_autoptr(GArray) speeds = g_array_new(FALSE, FALSE, sizeof(double));
    Search search = {matrix,     tolerance, matrices,
                     NULL,       cut_off,   blamed,
                     fast_links, speeds,    g_array_new(FALSE, FALSE, sizeof(CpFault))};
    g_array_set_clear_func(search.faults, clear_fault);

    for (guint host = 0; host < hosts; host++) {
        guint count;
        const CpLink *links = cp_matrix_links(matrix, host, &count);
        for (guint i = 0; i < count; i++)
            fast_links[host] += (guint)is_fast(&search, &links[i]);
    }
    g_autoptr(CpIslands) islands = cp_islands_find(matrix, looks_slow_limit(&search));
    search.islands = islands;

    for (guint island = 0; island < islands->count; island++)
        find_group(&search, island);
    find_hosts(&search, FALSE);
    find_hosts(&search, TRUE);
    for (guint host = 0; host < hosts; host++)
        if (!blamed[host])
            find_rest(&search, host);
    return search.faults;
}
