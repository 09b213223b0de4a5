/* Evidence from the same measurement made in several places: each node's own collectives, each
 * GPU's copies, the groups of a split, or other tools' logs of different nodes. */
#include "config.h"

#include <math.h>

#include "analysis/diagnose/evidence.h"
#include "analysis/diagnose/faults.h"
#include "analysis/series.h"
#include "core/bytes.h"
#include "core/stats.h"

typedef struct {
    const CpSeries *series;
    const char *hosts, *gpu;
    double speed, speed_high; /* logarithms: the median, and the top of its interval */
} Place;

static gboolean says_what_ran(const char *name, G_GNUC_UNUSED gconstpointer unused)
{
    CpDimension dimension = cp_dimension_of(name);
    return (dimension == CP_DIMENSION_OPERATION || dimension == CP_DIMENSION_SETTING) &&
           strcmp(name, "group") != 0 && strcmp(name, "param.device") != 0;
}

static int compare_sizes(gconstpointer a, gconstpointer b)
{
    gint64 x = *(const gint64 *)a, y = *(const gint64 *)b;
    return (x > y) - (x < y);
}

/* The largest size that most of them measured. */
static gint64 common_size(const GPtrArray *peers)
{
    g_autoptr(GArray) largest = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < peers->len; i++) {
        const CpSeries *series = peers->pdata[i];
        guint points = series->points->len;
        while (points > 0 && !(cp_series_point(series, points - 1)->time_us.median > 0))
            points--;
        if (points > 0)
            g_array_append_val(largest, cp_series_point(series, points - 1)->size_bytes);
    }
    g_array_sort(largest, compare_sizes);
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
        if (!point || !(point->time_us.median > 0) || (!host && !run->hosts))
            continue;
        Place place = {
            series, host ? host : run->hosts, gpu ? gpu : cp_labels_get(series->labels, "device"),
            -log(point->time_us.median), -log(fmin(point->time_us.median, point->time_us.low))};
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

static void accuse(CpEvidence *evidence, const Place *place, gint64 size_bytes, double usual,
                   guint others, gboolean crowded)
{
    const CpRun *run = place->series->runs->pdata[0];
    g_autoptr(GArray) labels = cp_labels_filter(place->series->labels, says_what_ran, NULL);
    g_autofree char *what = cp_labels_describe(labels), *part = describe_part(place);
    gboolean one_host = !strpbrk(place->hosts, ",["),
             disturbed = crowded || cp_evidence_is_disturbed(run);
    json_t *facts = cp_evidence_add(
        evidence, disturbed ? CP_SEVERITY_WARNING : CP_SEVERITY_FAILURE,
        disturbed  ? "inconclusive"
        : one_host ? "node"
                   : "group",
        place->hosts, "%.0f%% slower%s than in %u other places (%s: %.4g against %.4g us at %s)%s",
        cp_evidence_percent_slower(place->speed, usual), part, others, what, exp(-place->speed),
        exp(-usual), cp_bytes_format(MAX(size_bytes, 0)).text,
        disturbed ? ", but its ranks had to share cores" : "");
    cp_evidence_slowdown(facts, place->speed, usual);
    if (place->gpu)
        cp_evidence_list(facts, "gpus", place->gpu);
}

static gboolean judge(CpEvidence *evidence, const GPtrArray *peers, double tolerance, guint tests,
                      gboolean crowded)
{
    gint64 size_bytes = common_size(peers);
    g_autoptr(GArray) places = find_places(peers, size_bytes);
    guint count = places->len;
    if (count < 3)
        return FALSE;

    g_autofree double *speeds = g_new(double, count), *margins = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        const Place *place = &g_array_index(places, Place, i);
        speeds[i] = place->speed;
        margins[i] = place->speed_high - place->speed;
    }
    double usual = cp_stats_median(speeds, count);
    double noise = fmax(CP_STATS_MAD_TO_SIGMA * cp_stats_mad(speeds, count, usual),
                        cp_stats_median(margins, count) / 2);
    /* A few places can agree by luck, and then make the noise look smaller than it is. */
    double chance = cp_faults_chance_limit(tests) * noise * (1 + 6.0 / count);
    for (guint i = 0; i < count; i++) {
        const Place *place = &g_array_index(places, Place, i);
        if (place->speed < usual - fmax(tolerance, chance) && place->speed_high < usual - tolerance)
            accuse(evidence, place, size_bytes, usual, count - 1, crowded);
    }
    return TRUE;
}

gboolean cp_evidence_from_peers(CpEvidence *evidence, const GPtrArray *runs, double tolerance,
                                gboolean crowded)
{
    /* Run by run, since the runs of a node's GPUs can have the same labels. */
    g_autoptr(GPtrArray) series = g_ptr_array_new_with_free_func((GDestroyNotify)cp_series_free);
    for (guint i = 0; i < runs->len; i++) {
        g_autoptr(GPtrArray) one = g_ptr_array_new();
        g_ptr_array_add(one, runs->pdata[i]);
        g_ptr_array_extend_and_steal(series, cp_series_collect(one, NULL, NULL));
    }
    g_autoptr(GPtrArray) groups = cp_series_partition(series, says_what_ran, NULL);
    guint compared = 0;
    for (guint i = 0; i < groups->len; i++)
        compared += (guint)judge(evidence, groups->pdata[i], tolerance, series->len, crowded);
    if (compared)
        cp_evidence_add(evidence, CP_SEVERITY_NOTE, "peers", "",
                        "%u measurement%s compared between nodes, GPUs or groups", compared,
                        compared == 1 ? " was" : "s were");
    return compared > 0;
}
