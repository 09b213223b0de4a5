#include "config.h"
#include "report/results/survey.h"

#include "analysis/runs.h"
#include "report/results/marks.h"

/* The GPUs or rails of one node are still drawn one by one. */
enum { MAX_PLACES_APART = 8 };

static gboolean is_place(const char *name)
{
    return (cp_dimension_of(name) == CP_DIMENSION_PLACE && !g_str_equal(name, "system")) ||
           g_str_equal(name, "group");
}

gboolean cp_survey_ignores_place(const char *name, gconstpointer unused G_GNUC_UNUSED)
{
    return !is_place(name);
}

GPtrArray *cp_survey_passed(const GPtrArray *series)
{
    GPtrArray *passed = g_ptr_array_new();
    for (guint i = 0; i < series->len; i++)
        if (!cp_labels_get(((const CpSeries *)series->pdata[i])->labels, CP_MARK_ENDING))
            g_ptr_array_add(passed, series->pdata[i]);
    return passed;
}

static void free_benchmark(gpointer data)
{
    CpBenchmark *benchmark = data;
    g_ptr_array_unref(benchmark->runs);
    g_ptr_array_unref(benchmark->series);
    g_ptr_array_unref(benchmark->pooled);
    g_free(benchmark);
}

static CpBenchmark *benchmark_of(CpSurvey *survey, GHashTable *by_name, const CpRun *run)
{
    const char *name = run->benchmark ? run->benchmark : "unnamed benchmark";
    CpBenchmark *benchmark = g_hash_table_lookup(by_name, name);
    if (benchmark)
        return benchmark;
    benchmark = g_new(CpBenchmark, 1);
    *benchmark = (CpBenchmark){name, g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(),
                               .is_pairs = g_str_equal(name, "pairs")};
    g_ptr_array_add(survey->benchmarks, benchmark);
    g_hash_table_insert(by_name, (gpointer)name, benchmark);
    return benchmark;
}

static const char *const endings[] = {
    [CP_STATUS_TRUNCATED] = "CUT SHORT", [CP_STATUS_WRONG] = "WRONG VALUES",
    [CP_STATUS_FAILED] = "FAILED",       [CP_STATUS_TIMEOUT] = "TIMED OUT",
    [CP_STATUS_SKIPPED] = "SKIPPED",
};

const char *cp_survey_ending(const CpRun *run)
{
    return endings[cp_run_verdict(run)];
}

/* Runs that ended differently are never repetitions of each other. */
static void collect(CpSurvey *survey, CpBenchmark *benchmark, const GPtrArray *runs,
                    const char *side)
{
    GPtrArray *by_status[G_N_ELEMENTS(endings)];
    for (gsize status = 0; status < G_N_ELEMENTS(endings); status++)
        by_status[status] = g_ptr_array_new();
    for (guint i = 0; i < runs->len; i++)
        g_ptr_array_add(by_status[cp_run_verdict(runs->pdata[i])], runs->pdata[i]);

    for (gsize status = 0; status < G_N_ELEMENTS(endings); status++) {
        GPtrArray *found = cp_series_collect(
            by_status[status], benchmark->is_pairs ? cp_survey_ignores_place : NULL, NULL);
        for (guint i = 0; i < found->len; i++) {
            CpSeries *series = found->pdata[i];
            if (!cp_labels_get(series->labels, "benchmark"))
                cp_labels_add(series->labels, "benchmark", benchmark->name);
            cp_labels_add(series->labels, CP_MARK_ENDING, endings[status]);
            cp_labels_add(series->labels, CP_MARK_SIDE, side);
            cp_labels_add(series->labels, CP_MARK_POOL,
                          benchmark->is_pairs ? "median of all transfers" : NULL);
            g_ptr_array_add(benchmark->series, series);
        }
        g_ptr_array_extend_and_steal(survey->series, found);
        g_ptr_array_unref(by_status[status]);
    }
}

/* Leaves the runs in their benchmarks. */
static void add_side(CpSurvey *survey, GHashTable *by_name, const CpResults *results,
                     const char *side)
{
    for (guint i = 0; i < survey->benchmarks->len; i++)
        g_ptr_array_set_size(((CpBenchmark *)survey->benchmarks->pdata[i])->runs, 0);
    for (guint i = 0; i < results->runs->len; i++)
        g_ptr_array_add(benchmark_of(survey, by_name, results->runs->pdata[i])->runs,
                        results->runs->pdata[i]);
    for (guint i = 0; i < survey->benchmarks->len; i++) {
        CpBenchmark *benchmark = survey->benchmarks->pdata[i];
        collect(survey, benchmark, benchmark->runs, side);
    }
}

/* In units that are the same for all series that measured this size. */
static double speed_at(const CpSeries *series, gint64 size_bytes)
{
    return 1 / cp_series_point_cost(cp_series_find(series, size_bytes)).median;
}

/* At the largest size that any of them measured. NULL if none has a figure. */
static CpSeries *slowest_of(const GPtrArray *places, const CpSeries *pool)
{
    guint count = pool->points->len;
    while (count > 1 && isnan(speed_at(pool, cp_series_point(pool, count - 1)->size_bytes)))
        count--;
    gint64 size_bytes = cp_series_point(pool, count - 1)->size_bytes;
    CpSeries *slowest = NULL;
    for (guint i = 0; i < places->len; i++)
        if (speed_at(places->pdata[i], size_bytes) <
            (slowest ? speed_at(slowest, size_bytes) : INFINITY))
            slowest = places->pdata[i];
    return slowest;
}

static gboolean is_missing_from(const char *name, gconstpointer labels)
{
    return !cp_labels_get(labels, name);
}

static void keep_pooled(CpSurvey *survey, CpBenchmark *benchmark, CpSeries *series, char *mark)
{
    cp_labels_add(series->labels, CP_MARK_POOL, mark);
    g_free(mark);
    g_ptr_array_add(survey->series, series);
    g_ptr_array_add(benchmark->pooled, series);
}

static void pool_places(CpSurvey *survey, CpBenchmark *benchmark, GPtrArray *places)
{
    if (places->len <= MAX_PLACES_APART) {
        g_ptr_array_extend(benchmark->pooled, places, NULL, NULL);
        return;
    }
    CpSeries *pool = cp_series_pool(places), *slowest = slowest_of(places, pool);
    if (slowest) {
        g_autoptr(GArray) own = cp_labels_filter(slowest->labels, is_missing_from, pool->labels);
        g_autofree char *place = cp_labels_describe(own);
        g_autoptr(GPtrArray) alone = g_ptr_array_new();
        g_ptr_array_add(alone, slowest);
        CpSeries *copy = cp_series_pool(alone);
        g_array_unref(copy->labels);
        copy->labels = cp_labels_filter(pool->labels, NULL, NULL);
        keep_pooled(survey, benchmark, copy, g_strconcat(CP_MARK_SLOWEST_PREFIX, place, NULL));
    }
    keep_pooled(survey, benchmark, pool, g_strdup_printf("median of %u places", places->len));
}

static void pool_benchmark(CpSurvey *survey, CpBenchmark *benchmark)
{
    g_autoptr(GPtrArray) alike =
        cp_series_partition(benchmark->series, cp_survey_ignores_place, NULL);
    for (guint a = 0; a < alike->len; a++) {
        /* A split's figure for the whole run is not that of one more group. */
        const GPtrArray *all = alike->pdata[a];
        g_autoptr(GPtrArray) wholes = g_ptr_array_new(), groups = g_ptr_array_new();
        for (guint i = 0; i < all->len; i++) {
            CpSeries *series = all->pdata[i];
            g_ptr_array_add(cp_labels_get(series->labels, "group") ? groups : wholes, series);
        }
        pool_places(survey, benchmark, wholes);
        pool_places(survey, benchmark, groups);
    }
}

CpSurvey *cp_survey_new(const CpReportRequest *request)
{
    CpSurvey *survey = g_new0(CpSurvey, 1);
    survey->request = request;
    survey->benchmarks = g_ptr_array_new_with_free_func(free_benchmark);
    survey->series = g_ptr_array_new_with_free_func((GDestroyNotify)cp_series_free);

    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    if (request->baseline)
        add_side(survey, by_name, request->baseline, "BASE");
    add_side(survey, by_name, request->results, request->baseline ? "NEW" : NULL);
    survey->varying = cp_series_varying(survey->series);
    for (guint i = 0; i < survey->benchmarks->len; i++)
        pool_benchmark(survey, survey->benchmarks->pdata[i]);
    return survey;
}

void cp_survey_free(CpSurvey *survey)
{
    g_ptr_array_unref(survey->benchmarks);
    g_ptr_array_unref(survey->series);
    g_ptr_array_unref(survey->varying);
    g_free(survey);
}
