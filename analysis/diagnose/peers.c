/* Evidence from the same measurement made in several places: each node's own collectives, each
 * GPU's copies, the groups of a split, or other tools' logs of different nodes. */
#include "config.h"

#include <math.h>

#include "analysis/diagnose/evidence.h"
#include "analysis/diagnose/faults.h"
#include "analysis/hostset.h"
#include "analysis/series.h"
#include "analysis/sizes.h"
#include "core/bytes.h"
#include "core/hostlist.h"
#include "core/stats.h"

enum { LEAST_PLACES = 3 };

static const char *const versions[] = {"info.nccl_version", "info.cuda_version",
                                       "info.driver_version", "info.mpi_version"};

typedef struct {
    const CpSeries *series;
    const char *hosts, *gpu;
    double speed, speed_high; /* logarithms: the median, and the top of its interval */
    gboolean is_rate;         /* the speed is a bandwidth, for want of a time */
    gboolean is_slow;
} Place;

/* The furthest that any place fell behind without being accused. */
typedef struct {
    const char *hosts;
    double speed, fast;
    gboolean is_grave; /* in some measurement, more than noise lies between the places */
} Doubt;

static gboolean says_what_ran(const char *name, G_GNUC_UNUSED gconstpointer unused)
{
    CpDimension dimension = cp_dimension_of(name);
    return (dimension == CP_DIMENSION_OPERATION || dimension == CP_DIMENSION_SETTING) &&
           strcmp(name, "group") != 0 && strcmp(name, "param.device") != 0;
}

static gboolean has_cost(const CpSeriesPoint *point)
{
    return isfinite(log(cp_series_point_cost(point).median));
}

/* The largest size that most of them measured. */
static gint64 common_size(const GPtrArray *peers)
{
    g_autoptr(GArray) largest = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < peers->len; i++) {
        const CpSeries *series = peers->pdata[i];
        guint points = series->points->len;
        while (points > 0 && !has_cost(cp_series_point(series, points - 1)))
            points--;
        if (points > 0)
            g_array_append_val(largest, cp_series_point(series, points - 1)->size_bytes);
    }
    g_array_sort(largest, cp_sizes_compare);
    return largest->len ? g_array_index(largest, gint64, largest->len / 4) : CP_NO_INTEGER;
}

/* "GPU 3 to 5", "group 2" or "": what a place is within its hosts. */
static char *describe_part(const Place *place)
{
    const char *group = cp_labels_get(place->series->labels, "group");
    const char *peer = cp_labels_get(place->series->labels, "peer");
    GString *text = g_string_new(NULL);
    if (place->gpu)
        g_string_append_printf(text, " on GPU %s", place->gpu);
    if (peer)
        g_string_append_printf(text, " to %s", peer);
    if (group)
        g_string_append_printf(text, " in group %s", group);
    return g_string_free(text, FALSE);
}

/* One entry for each place, with the best of its repetitions. */
static GArray *find_places(const GPtrArray *peers, gint64 size_bytes)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_autoptr(GHashTable) positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < peers->len; i++) {
        const CpSeries *series = peers->pdata[i];
        const CpRun *run = series->runs->pdata[0];
        const CpSeriesPoint *point = cp_series_find(series, size_bytes);
        const char *host = cp_labels_get(series->labels, "host");
        const char *gpu = cp_fields_get(run->fields, "info.gpu_index");
        if (!has_cost(point) || (!host && !run->hosts))
            continue;
        CpSpread cost = cp_series_point_cost(point);
        Place place = {series,
                       host ? host : run->hosts,
                       gpu ? gpu : cp_labels_get(series->labels, "device"),
                       -log(cost.median),
                       -log(cost.low > 0 ? fmin(cost.median, cost.low) : cost.median),
                       isnan(point->time_us.median),
                       FALSE};
        g_autofree char *part = describe_part(&place);
        char *key = g_strconcat(place.hosts, part, NULL);
        guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, key));
        if (position == 0)
            position = g_array_append_val(places, place)->len;
        else if (place.speed > g_array_index(places, Place, position - 1).speed)
            g_array_index(places, Place, position - 1) = place;
        g_hash_table_insert(positions, key, GUINT_TO_POINTER(position));
    }
    return places;
}

static gboolean is_one_host(const Place *place)
{
    return !strpbrk(place->hosts, ",[");
}

/* The hosts of the places that are not slow. */
static CpHostSet *cleared_hosts(const GArray *places)
{
    CpHostSet *cleared = cp_host_set_new();
    for (guint i = 0; i < places->len; i++)
        if (!g_array_index(places, Place, i).is_slow)
            cp_host_set_add(cleared, g_array_index(places, Place, i).hosts);
    return cleared;
}

static void exclude_uncleared(json_t *facts, const Place *place, GHashTable *cleared)
{
    char **hosts = cp_hostlist_expand(place->hosts, NULL);
    for (char **host = hosts; host && *host; host++)
        if (!g_hash_table_contains(cleared, *host))
            cp_evidence_list(facts, "exclude", *host);
    cp_hostlist_free(hosts);
}

/* "125 against 100 us at 1 GiB" */
static char *describe_figures(const Place *place, gint64 size_bytes, double usual)
{
    gboolean in_ms = !place->is_rate && exp(-place->speed) >= 1000;
    double sign = place->is_rate ? 1 : -1, unit = in_ms ? 1000 : 1;
    return g_strdup_printf(
        "%.4g against %.4g %s%s%s", exp(sign * place->speed) / unit, exp(sign * usual) / unit,
        place->is_rate ? "GB/s"
        : in_ms        ? "ms"
                       : "us",
        size_bytes < 0 ? "" : " at ", size_bytes < 0 ? "" : cp_bytes_format(size_bytes).text);
}

static void accuse(CpEvidence *evidence, const Place *place, gint64 size_bytes, double usual,
                   guint others, gboolean crowded, GHashTable *cleared)
{
    const CpRun *run = place->series->runs->pdata[0];
    g_autoptr(GArray) labels = cp_labels_filter(place->series->labels, says_what_ran, NULL);
    g_autofree char *what = cp_labels_describe(labels), *part = describe_part(place);
    gboolean disturbed = crowded || cp_evidence_is_disturbed(run);
    g_autofree char *figures = describe_figures(place, size_bytes, usual);
    json_t *facts =
        cp_evidence_add(evidence, disturbed ? CP_SEVERITY_WARNING : CP_SEVERITY_FAILURE,
                        disturbed            ? "inconclusive"
                        : is_one_host(place) ? "node"
                                             : "group",
                        place->hosts, "%.0f%% slower%s than in %u other places (%s: %s)%s",
                        cp_evidence_percent_slower(place->speed, usual), part, others, what,
                        figures, disturbed ? ", but its ranks had to share cores" : "");
    cp_evidence_slowdown(facts, place->speed, usual);
    if (place->gpu)
        cp_evidence_list(facts, "gpus", place->gpu);
    if (!disturbed)
        exclude_uncleared(facts, place, cleared);
}

/* Other tools' logs come without facts about their nodes, but do name their versions. */
static void compare_version(CpEvidence *evidence, const GArray *places, const char *name)
{
    g_autoptr(GPtrArray) series = g_ptr_array_new();
    for (guint i = 0; i < places->len; i++)
        g_ptr_array_add(series, (gpointer)g_array_index(places, Place, i).series);
    g_autoptr(GPtrArray) parts =
        cp_series_partition(series, cp_dimension_is_among, (const char *const[]){name, NULL});
    for (guint p = 0; p < parts->len; p++) {
        const GPtrArray *part = parts->pdata[p];
        const char *usual = cp_labels_get(((const CpSeries *)part->pdata[0])->labels, name);
        for (guint i = 0; usual && 2 * part->len > places->len && i < places->len; i++) {
            const Place *place = &g_array_index(places, Place, i);
            const char *value = cp_labels_get(place->series->labels, name);
            if (value && value != usual)
                cp_evidence_add(evidence, CP_SEVERITY_WARNING,
                                is_one_host(place) ? "node" : "group", place->hosts,
                                "it ran with %s %s, and most others with %s",
                                cp_labels_short_name(name), value, usual);
        }
    }
}

/* Whether a step of more than `least` parts the speeds from `slow` to `fast` into two camps. */
static gboolean has_step(const double *sorted, guint count, double slow, double fast, double least)
{
    for (guint i = 1; i < count && sorted[i - 1] < fast; i++)
        if (sorted[i] > slow && sorted[i] - sorted[i - 1] > least)
            return TRUE;
    return FALSE;
}

static void note_doubt(Doubt *doubt, const Place *place, const double *sorted, guint count,
                       double tolerance)
{
    double fast = cp_stats_sorted_quantile(sorted, count, 0.9), lag = fast - place->speed_high;
    if (lag > doubt->fast - doubt->speed)
        *doubt = (Doubt){place->hosts, place->speed_high, fast, doubt->is_grave};
    doubt->is_grave |= lag > 2 * tolerance &&
                       !cp_evidence_is_disturbed(place->series->runs->pdata[0]) &&
                       (lag > CP_EVIDENCE_GLARING * tolerance ||
                        has_step(sorted, count, place->speed, fast, 2 * tolerance));
}

static gboolean judge(CpEvidence *evidence, const GPtrArray *peers, double tolerance, guint tests,
                      gboolean crowded, Doubt *doubt)
{
    gint64 size_bytes = common_size(peers);
    g_autoptr(GArray) places = find_places(peers, size_bytes);
    guint count = places->len;
    if (count < LEAST_PLACES)
        return FALSE;

    g_autofree double *speeds = g_new(double, count), *margins = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        const Place *place = &g_array_index(places, Place, i);
        speeds[i] = place->speed;
        margins[i] = place->speed_high - place->speed;
    }
    cp_stats_sort(speeds, count);
    g_autofree double *scratch = g_memdup2(speeds, count * sizeof *speeds);
    double usual = cp_stats_sorted_quantile(speeds, count, 0.5);
    double noise = fmax(CP_STATS_MAD_TO_SIGMA * cp_stats_mad(scratch, count, usual),
                        cp_stats_median(margins, count) / 2);
    /* A few places can agree by luck, and then make the noise look smaller than it is. */
    double chance = cp_faults_chance_limit(tests) * noise * (1 + 6.0 / count);
    const Place *hindmost = NULL; /* of those that are not accused */
    guint slow = 0;
    for (guint i = 0; i < count; i++) {
        Place *place = &g_array_index(places, Place, i);
        place->is_slow =
            place->speed < usual - fmax(tolerance, chance) && place->speed_high < usual - tolerance;
        slow += (guint)place->is_slow;
        if (!place->is_slow && (!hindmost || place->speed_high < hindmost->speed_high))
            hindmost = place;
    }
    if (hindmost)
        note_doubt(doubt, hindmost, speeds, count, tolerance);
    g_autoptr(GHashTable) cleared = slow ? cleared_hosts(places) : NULL;
    for (guint i = 0; i < count; i++)
        if (g_array_index(places, Place, i).is_slow)
            accuse(evidence, &g_array_index(places, Place, i), size_bytes, usual, count - 1,
                   crowded, cleared);
    for (gsize i = 0; i < G_N_ELEMENTS(versions); i++)
        compare_version(evidence, places, versions[i]);
    return TRUE;
}

/* Arrays of the runs that agree in what ran, in order of appearance. */
static GPtrArray *sort_runs(const GPtrArray *runs)
{
    GPtrArray *kinds = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_labels = cp_labels_table_new();
    for (guint i = 0; i < runs->len; i++) {
        g_autoptr(GArray) all = cp_labels_of_run(runs->pdata[i]);
        cp_labels_group(by_labels, kinds, cp_labels_filter(all, says_what_ran, NULL),
                        runs->pdata[i]);
    }
    return kinds;
}

/* Adds the series of `runs` to `kept` if they come from enough places, and returns their count.
 * Run by run, since the runs of a node's GPUs can have the same labels. */
static guint collect_kind(GPtrArray *kept, const GPtrArray *runs)
{
    g_autoptr(GPtrArray) series = g_ptr_array_new_with_free_func((GDestroyNotify)cp_series_free);
    for (guint i = 0; i < runs->len; i++) {
        g_autoptr(GPtrArray) one = g_ptr_array_new();
        g_ptr_array_add(one, runs->pdata[i]);
        g_ptr_array_extend_and_steal(series, cp_series_collect(one, NULL, NULL));
    }
    g_autoptr(GPtrArray) groups = cp_series_partition(series, says_what_ran, NULL);
    guint count = series->len;
    for (guint i = 0; i < groups->len && series; i++) {
        g_autoptr(GArray) places = find_places(groups->pdata[i], common_size(groups->pdata[i]));
        if (places->len >= LEAST_PLACES)
            g_ptr_array_extend_and_steal(kept, g_steal_pointer(&series));
    }
    return count;
}

gboolean cp_evidence_from_peers(CpEvidence *evidence, const GPtrArray *runs, double tolerance,
                                gboolean crowded)
{
    g_autoptr(GPtrArray) kinds = sort_runs(runs);
    g_autoptr(GPtrArray) series = g_ptr_array_new_with_free_func((GDestroyNotify)cp_series_free);
    guint tests = 0, compared = 0;
    for (guint i = 0; i < kinds->len; i++)
        tests += collect_kind(series, kinds->pdata[i]);
    g_autoptr(GPtrArray) groups = cp_series_partition(series, says_what_ran, NULL);
    Doubt doubt = {0};
    for (guint i = 0; i < groups->len; i++)
        compared += (guint)judge(evidence, groups->pdata[i], tolerance, tests, crowded, &doubt);
    if (!crowded && doubt.fast - doubt.speed > 2 * tolerance) {
        json_t *facts = cp_evidence_add(
            evidence, CP_SEVERITY_WARNING, "inconclusive", doubt.hosts,
            "%.0f%% slower than the fastest places in one measurement, but the places "
            "differ too widely to single any out; repeat it, or run 'commsperf check'",
            cp_evidence_percent_slower(doubt.speed, doubt.fast));
        if (doubt.is_grave)
            cp_evidence_leave_open(facts);
    }
    if (compared)
        cp_evidence_add(evidence, CP_SEVERITY_NOTE, "peers", "",
                        "%u measurement%s compared between nodes, GPUs or groups", compared,
                        compared == 1 ? " was" : "s were");
    return compared > 0;
}
