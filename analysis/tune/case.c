#include "config.h"
#include "analysis/tune/case.h"

#include <math.h>

#include "analysis/runs.h"
#include "analysis/sizes.h"
#include "analysis/tune/library.h"
#include "core/collective.h"

typedef struct {
    const CpLibrary *library;
    double tolerance_percent;
    GHashTable *spoilt; /* a set of labels; see spoilt_key */
    CpFindings *findings;
} Collector;

gboolean cp_library_is_setting(const char *name, gconstpointer library)
{
    return g_str_has_prefix(name, ((const CpLibrary *)library)->prefix) &&
           !g_str_has_prefix(name, "env.NCCL_DEBUG") && !g_str_has_prefix(name, "env.NCCL_TESTS_");
}

static void free_candidate(gpointer data)
{
    CpCandidate *candidate = data;
    g_array_unref(candidate->settings);
    g_array_unref(candidate->chosen);
    g_free(candidate->shifts);
    g_free(candidate->standings);
    g_free(candidate);
}

static void free_case(gpointer data)
{
    CpCase *tuned = data;
    g_free(tuned->title);
    g_ptr_array_unref(tuned->series);
    g_array_unref(tuned->sizes);
    g_free(tuned->default_us);
    g_ptr_array_unref(tuned->candidates);
    g_hash_table_unref(tuned->by_chosen);
    g_free(tuned);
}

/* Wrong values spoil the settings everywhere, since a variable reaches every collective; another
 * failure, for its collective at its count of nodes. */
static CpLabels *spoilt_key(const CpLibrary *library, const CpLabels *labels, gboolean everywhere)
{
    CpLabels *key = cp_labels_filter(labels, cp_library_is_setting, library);
    cp_labels_add(key, "benchmark", everywhere ? NULL : cp_labels_get(labels, "benchmark"));
    cp_labels_add(key, "nodes", everywhere ? NULL : cp_labels_get(labels, "nodes"));
    return key;
}

static void note_failure(Collector *collector, const CpRun *run)
{
    CpStatus status = cp_run_verdict(run);
    if (!cp_status_is_failure(status))
        return;
    g_autoptr(GArray) labels = cp_labels_of_run(run);
    gboolean wrong = status == CP_STATUS_WRONG;
    if (status == CP_STATUS_TRUNCATED && !run->started && cp_rows_count(run->rows) == 0)
        return; /* the job ended before its turn */
    if (!g_hash_table_add(collector->spoilt, spoilt_key(collector->library, labels, wrong)))
        return;
    g_autoptr(GArray) settings =
        cp_labels_filter(labels, cp_library_is_setting, collector->library);
    g_autofree char *described = cp_labels_describe(settings);
    g_autofree char *ending = cp_run_describe_ending(run);
    /* A sweep tries algorithms that the hardware may lack, so only their results must be right. */
    cp_findings_add(collector->findings,
                    wrong || settings->len == 0 ? CP_SEVERITY_FAILURE : CP_SEVERITY_WARNING,
                    wrong ? "wrong_values" : "failed_run", run->benchmark, "With %s%s, %s.",
                    settings->len ? described : "the defaults",
                    settings->len ? ", which therefore cannot win" : "", ending);
}

static gboolean is_spoilt(const Collector *collector, const CpSeries *series)
{
    g_autoptr(GArray) here = spoilt_key(collector->library, series->labels, FALSE);
    g_autoptr(GArray) everywhere = spoilt_key(collector->library, series->labels, TRUE);
    return g_hash_table_contains(collector->spoilt, here) ||
           g_hash_table_contains(collector->spoilt, everywhere);
}

static gboolean names_case(const char *name, gconstpointer library)
{
    return g_str_equal(name, "benchmark") || g_str_equal(name, "ranks") ||
           g_str_equal(name, "info.groups") ||
           (g_str_equal(name, "nodes") && ((const CpLibrary *)library)->counts_nodes);
}

/* What a rule cannot tell apart, although the times do. */
static gboolean names_variant(const char *name, gconstpointer library)
{
    CpDimension dimension = cp_dimension_of(name);
    return dimension == CP_DIMENSION_OPERATION || g_str_equal(name, "system") ||
           (dimension == CP_DIMENSION_SETTING && !g_str_equal(name, "name") &&
            !cp_library_is_setting(name, library));
}

static const CpLabels *labels_of(const GPtrArray *series)
{
    return ((const CpSeries *)series->pdata[0])->labels;
}

/* Of the groups that pick no algorithm, the one with the fewest settings; NULL if all pick one. */
static const GPtrArray *find_default(const CpLibrary *library, const GPtrArray *groups)
{
    const GPtrArray *found = NULL;
    guint fewest = G_MAXUINT;
    for (guint g = 0; g < groups->len; g++) {
        g_autoptr(GArray) settings =
            cp_labels_filter(labels_of(groups->pdata[g]), cp_library_is_setting, library);
        gboolean overrides = FALSE;
        for (guint i = 0; i < settings->len; i++)
            overrides |= library->overrides(cp_labels_at(settings, i));
        if (!overrides && settings->len < fewest) {
            found = groups->pdata[g];
            fewest = settings->len;
        }
    }
    return found;
}

/* One pooled series for each variant. */
static GPtrArray *variants_of(const CpLibrary *library, const GPtrArray *group)
{
    g_autoptr(GPtrArray) variants = cp_series_partition(group, names_variant, library);
    GPtrArray *pools = g_ptr_array_new_with_free_func((GDestroyNotify)cp_series_free);
    for (guint i = 0; i < variants->len; i++)
        g_ptr_array_add(pools, cp_series_pool(variants->pdata[i]));
    return pools;
}

/* Each of `pools`, borrowed, under the labels that name its variant. */
static GHashTable *index_variants(const CpLibrary *library, const GPtrArray *pools)
{
    GHashTable *index = cp_labels_table_new();
    for (guint i = 0; i < pools->len; i++) {
        CpSeries *pool = pools->pdata[i];
        g_hash_table_insert(index, cp_labels_filter(pool->labels, names_variant, library), pool);
    }
    return index;
}

/* The libraries count a whole buffer as nccl-tests does; OSU and IMB print one rank's block. */
static gint64 library_size(const CpSeries *series, gint64 size_bytes)
{
    const CpRun *run = series->runs->pdata[0];
    CpCollectiveKind kind = cp_collective_find(run->benchmark);
    gboolean per_rank = g_strcmp0(run->tool, "imb") == 0 ||
                        (g_strcmp0(run->tool, "osu") == 0 && kind != CP_REDUCE_SCATTER);
    gint64 bytes;
    if (__builtin_mul_overflow(MAX(size_bytes, 0),
                               per_rank ? cp_collective_blocks(kind, (int)run->ranks) : 1, &bytes))
        return G_MAXINT64;
    return bytes;
}

static void list_sizes(CpCase *tuned, const GPtrArray *defaults)
{
    for (guint v = 0; v < defaults->len; v++) {
        const CpSeries *series = defaults->pdata[v];
        for (guint i = 0; i < series->points->len; i++) {
            const CpSeriesPoint *point = cp_series_point(series, i);
            gint64 bytes = library_size(series, point->size_bytes);
            if (point->size_bytes != 0 && point->time_us.median > 0)
                g_array_append_val(tuned->sizes, bytes);
        }
    }
    g_array_sort(tuned->sizes, cp_sizes_compare);
    guint kept = 0;
    for (guint i = 0; i < tuned->sizes->len; i++)
        if (kept == 0 || cp_case_size(tuned, i) != cp_case_size(tuned, kept - 1))
            g_array_index(tuned->sizes, gint64, kept++) = cp_case_size(tuned, i);
    g_array_set_size(tuned->sizes, kept);
}

gssize cp_case_find_size(const CpCase *tuned, const CpSeries *series, gint64 size_bytes)
{
    gint64 bytes = library_size(series, size_bytes);
    const gint64 *sizes = (const gint64 *)tuned->sizes->data;
    const gint64 *found = bsearch(&bytes, sizes, tuned->sizes->len, sizeof bytes, cp_sizes_compare);
    return found ? found - sizes : -1;
}

static void note_default_times(CpCase *tuned, const GPtrArray *defaults)
{
    tuned->default_us = g_new(double, tuned->sizes->len);
    for (guint s = 0; s < tuned->sizes->len; s++)
        tuned->default_us[s] = INFINITY;
    for (guint v = 0; v < defaults->len; v++) {
        const CpSeries *series = defaults->pdata[v];
        for (guint i = 0; i < series->points->len; i++) {
            const CpSeriesPoint *point = cp_series_point(series, i);
            gssize s = cp_case_find_size(tuned, series, point->size_bytes);
            if (s >= 0)
                tuned->default_us[s] = fmin(tuned->default_us[s], point->time_us.median);
        }
    }
}

static CpStanding standing_of(const CpChange *change, guint index)
{
    double shift = change->shifts[index].estimate;
    /* One figure against one figure may be a hiccup of the default's. */
    if (change->count == 1 && !isfinite(change->shifts[index].error) && shift < 0)
        return CP_STANDING_UNPROVEN;
    if (change->verdicts[index] >= CP_VERDICT_FASTER)
        return change->verdicts[index] == CP_VERDICT_FASTER ? CP_STANDING_WINS : CP_STANDING_LOSES;
    return shift >= change->tolerance        ? CP_STANDING_DOUBTFUL
           : shift <= -2 * change->tolerance ? CP_STANDING_UNPROVEN
                                             : CP_STANDING_HARMLESS;
}

/* Harm in any variant counts; without harm, the best does. */
static CpStanding combine(CpStanding a, CpStanding b)
{
    return MIN(a, b) < CP_STANDING_HARMLESS ? MIN(a, b) : MAX(a, b);
}

static void hold_against(const CpCase *tuned, const CpChange *change, const CpSeries *base,
                         CpCandidate *candidate, guint *terms)
{
    for (guint i = 0; i < change->count; i++) {
        gssize s =
            cp_case_find_size(tuned, base, cp_launches_size(change->launches, i)->size_bytes);
        if (s < 0)
            continue;
        candidate->shifts[s] += change->shifts[i].estimate;
        candidate->standings[s] = terms[s]++
                                      ? combine(candidate->standings[s], standing_of(change, i))
                                      : standing_of(change, i);
    }
}

static CpCandidate *judge_candidate(const Collector *collector, const CpCase *tuned,
                                    GHashTable *defaults, const GPtrArray *group, double risk)
{
    const CpLibrary *library = collector->library;
    CpCandidate *candidate = g_new0(CpCandidate, 1);
    candidate->settings = cp_labels_filter(labels_of(group), cp_library_is_setting, library);
    candidate->chosen = cp_labels_new();
    for (guint i = 0; i < candidate->settings->len; i++) {
        const CpLabel *setting = cp_labels_at(candidate->settings, i);
        if (cp_labels_get(tuned->plain, setting->name) != setting->value)
            cp_labels_add(candidate->chosen, setting->name, setting->value);
    }
    for (guint i = 0; i < group->len; i++) {
        const CpSeries *series = group->pdata[i];
        candidate->barred |= is_spoilt(collector, series);
        candidate->unchecked |= !series->checked;
    }

    candidate->shifts = g_new0(double, tuned->sizes->len);
    candidate->standings = g_new0(CpStanding, tuned->sizes->len);
    g_autofree guint *terms = g_new0(guint, tuned->sizes->len);
    g_autoptr(GPtrArray) pools = variants_of(library, group);
    const CpChangeRules rules = {collector->tolerance_percent, risk / pools->len};
    for (guint v = 0; v < pools->len; v++) {
        g_autoptr(GArray) variant =
            cp_labels_filter(((const CpSeries *)pools->pdata[v])->labels, names_variant, library);
        const CpSeries *base = g_hash_table_lookup(defaults, variant);
        g_autoptr(CpChange) change =
            base ? cp_change_new(base, pools->pdata[v], CP_ASPECT_TIME, &rules) : NULL;
        if (change)
            hold_against(tuned, change, base, candidate, terms);
    }
    gboolean compared = FALSE;
    for (guint s = 0; s < tuned->sizes->len; s++) {
        candidate->shifts[s] /= MAX(terms[s], 1);
        compared |= terms[s] > 0;
    }
    if (!compared) {
        g_autofree char *settings = cp_labels_describe(candidate->chosen);
        cp_findings_add(collector->findings, CP_SEVERITY_WARNING, "unusable", tuned->title,
                        "%s: %s cannot win: no run of the default has its sizes, flags and other "
                        "variables.",
                        tuned->title, settings);
    }
    library->examine(tuned, candidate, collector->findings);
    return candidate;
}

static CpCase *case_new(const Collector *collector, GPtrArray *series)
{
    const CpSeries *first = series->pdata[0];
    CpCase *tuned = g_new0(CpCase, 1);
    tuned->benchmark = cp_labels_get(first->labels, "benchmark");
    gint64 nodes;
    cp_series_communicator(first, &nodes, &tuned->ranks);
    tuned->nodes = collector->library->counts_nodes ? nodes : CP_NO_INTEGER;
    g_autoptr(GArray) key = cp_labels_filter(first->labels, names_case, collector->library);
    tuned->title = cp_labels_title(key, (const char *const[]){"info.groups", NULL});
    tuned->series = g_ptr_array_ref(series);
    tuned->sizes = g_array_new(FALSE, FALSE, sizeof(gint64));
    tuned->candidates = g_ptr_array_new_with_free_func(free_candidate);
    tuned->by_chosen = cp_labels_table_new();
    tuned->tolerance = log1p(collector->tolerance_percent / 100);
    return tuned;
}

/* Returns why the case cannot be tuned, or NULL. */
static const char *fill_case(const Collector *collector, CpCase *tuned, const GPtrArray *groups)
{
    const GPtrArray *plain = find_default(collector->library, groups);
    if (!plain)
        return "no run with the default settings passed";
    if (!tuned->benchmark)
        return "the input does not name its collective; add --assume benchmark=NAME";
    if (tuned->ranks < 2 || (collector->library->counts_nodes && tuned->nodes < 1))
        return "the input does not show two ranks or more, and their nodes; see --assume";
    tuned->plain = labels_of(plain);
    g_autoptr(GPtrArray) defaults = variants_of(collector->library, plain);
    list_sizes(tuned, defaults);
    if (tuned->sizes->len == 0)
        return "the default has no times";
    note_default_times(tuned, defaults);
    g_autoptr(GHashTable) variants = index_variants(collector->library, defaults);
    for (guint g = 0; g < groups->len; g++) {
        if (groups->pdata[g] == plain)
            continue;
        CpCandidate *candidate = judge_candidate(collector, tuned, variants, groups->pdata[g],
                                                 CP_RISK / (groups->len - 1));
        g_ptr_array_add(tuned->candidates, candidate);
        if (!g_hash_table_contains(tuned->by_chosen, candidate->chosen))
            g_hash_table_insert(tuned->by_chosen, g_array_ref(candidate->chosen), candidate);
    }
    return NULL;
}

static int compare_cases(gconstpointer a, gconstpointer b)
{
    const CpCase *left = *(const CpCase *const *)a, *right = *(const CpCase *const *)b;
    int order = strcmp(left->benchmark, right->benchmark);
    order = order ? order : cp_sizes_compare(&left->ranks, &right->ranks);
    return order ? order : cp_sizes_compare(&left->nodes, &right->nodes);
}

GPtrArray *cp_cases_collect(const CpLibrary *library, const GPtrArray *series,
                            const GPtrArray *runs, double tolerance_percent, CpFindings *findings)
{
    g_autoptr(GHashTable) spoilt = cp_labels_table_new();
    Collector collector = {library, tolerance_percent, spoilt, findings};
    for (guint i = 0; i < runs->len; i++)
        note_failure(&collector, runs->pdata[i]);

    GPtrArray *cases = g_ptr_array_new_with_free_func(free_case);
    g_autoptr(GPtrArray) parts = cp_series_partition(series, names_case, library);
    for (guint i = 0; i < parts->len; i++) {
        g_autoptr(GPtrArray) groups =
            cp_series_partition(parts->pdata[i], cp_library_is_setting, library);
        CpCase *tuned = case_new(&collector, parts->pdata[i]);
        gboolean swept = groups->len > 1 || !find_default(library, groups);
        const char *obstacle = swept ? fill_case(&collector, tuned, groups) : NULL;
        if (obstacle)
            cp_findings_add(findings, CP_SEVERITY_WARNING, "not_tuned", tuned->title,
                            "%s is not tuned: %s.", tuned->title, obstacle);
        if (swept && !obstacle)
            g_ptr_array_add(cases, tuned);
        else
            free_case(tuned);
    }
    g_ptr_array_sort(cases, compare_cases);
    /* A split's groups can have the shape of another launch, and a file holds each shape once. */
    for (guint i = cases->len; i-- > 1;)
        if (compare_cases(&cases->pdata[i - 1], &cases->pdata[i]) == 0) {
            const CpCase *twin = cases->pdata[i], *kept = cases->pdata[i - 1];
            cp_findings_add(findings, CP_SEVERITY_WARNING, "not_tuned", twin->title,
                            "%s is not tuned: its communicators have the size of those in %s.",
                            twin->title, kept->title);
            g_ptr_array_remove_index(cases, i);
        }
    return cases;
}
