#include "config.h"
#include "analysis/series.h"

#include <math.h>

#include "analysis/runs.h"
#include "core/stats.h"

enum { MAX_ROW_DIMENSIONS = 16 };

/* A series, found without building its labels. */
typedef struct {
    const CpLabels *of_run;
    gint64 of_row[MAX_ROW_DIMENSIONS]; /* an integer cell, or the address of an interned text */
} RowKey;

typedef struct {
    CpDimensionFilter counts;
    gconstpointer data;
    const CpColumn *columns[MAX_ROW_DIMENSIONS];
    guint column_count;
    GHashTable *run_labels; /* a set, so that equal labels have one address */
    GHashTable *by_key, *by_labels;
    GPtrArray *series;
} Collector;

static guint hash_key(gconstpointer data)
{
    const RowKey *key = data;
    guint64 hash = (guintptr)key->of_run;
    for (guint i = 0; i < MAX_ROW_DIMENSIONS; i++)
        hash = hash * 1000003 + (guint64)key->of_row[i];
    return (guint)(hash ^ (hash >> 32));
}

static gboolean keys_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(RowKey)) == 0;
}

static CpSeries *series_new(CpLabels *labels)
{
    CpSeries *series = g_new(CpSeries, 1);
    *series =
        (CpSeries){labels, g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(CpSeriesPoint)),
                   g_array_new(FALSE, FALSE, sizeof(CpSample)), FALSE};
    return series;
}

void cp_series_free(CpSeries *series)
{
    if (!series)
        return;
    g_array_unref(series->labels);
    g_ptr_array_unref(series->runs);
    g_array_unref(series->points);
    g_array_unref(series->samples);
    g_free(series);
}

static CpLabels *labels_of_row(const Collector *collector, const CpLabels *of_run,
                               const CpMeasurement *row)
{
    CpLabels *labels = cp_labels_filter(of_run, NULL, NULL);
    for (guint i = 0; i < collector->column_count; i++)
        cp_labels_add_cell(labels, collector->columns[i], row);
    return labels;
}

static CpSeries *series_of_row(Collector *collector, const CpLabels *of_run,
                               const CpMeasurement *row)
{
    RowKey key = {.of_run = of_run};
    for (guint i = 0; i < collector->column_count; i++) {
        const CpColumn *column = collector->columns[i];
        key.of_row[i] = column->type == CP_COLUMN_TEXT ? (gintptr)CP_CELL_TEXT(row, column)
                                                       : CP_CELL_INTEGER(row, column);
    }
    CpSeries *series = g_hash_table_lookup(collector->by_key, &key);
    if (series)
        return series;

    /* Different cells can still make equal labels, since fillers are dropped. */
    g_autoptr(GArray) labels = labels_of_row(collector, of_run, row);
    series = g_hash_table_lookup(collector->by_labels, labels);
    if (!series) {
        series = series_new(g_steal_pointer(&labels));
        g_ptr_array_add(collector->series, series);
        g_hash_table_insert(collector->by_labels, series->labels, series);
    }
    g_hash_table_insert(collector->by_key, g_memdup2(&key, sizeof key), series);
    return series;
}

static void collect_run(Collector *collector, CpRun *run)
{
    g_autoptr(GArray) all = cp_labels_of_run(run);
    g_autoptr(GArray) kept = cp_labels_filter(all, collector->counts, collector->data);
    const CpLabels *of_run = g_hash_table_lookup(collector->run_labels, kept);
    if (!of_run) {
        of_run = kept;
        g_hash_table_add(collector->run_labels, g_steal_pointer(&kept));
    }
    gboolean checked = cp_run_is_checked(run);
    for (guint i = 0; i < cp_rows_count(run->rows); i++) {
        const CpMeasurement *row = cp_rows_at(run->rows, i);
        if (!row->skipped && isnan(row->time_us) && isnan(row->algbw_gb_s) &&
            isnan(row->busbw_gb_s))
            continue;
        CpSeries *series = series_of_row(collector, of_run, row);
        if (series->runs->len == 0 || series->runs->pdata[series->runs->len - 1] != run)
            g_ptr_array_add(series->runs, run);
        series->checked |= checked;
        CpSample sample = {
            .run = run,
            .size_bytes = row->size_bytes,
            .elapsed_s = row->elapsed_s,
            .time_us = row->time_us,
            .algbw_gb_s = row->algbw_gb_s,
            .busbw_gb_s = row->busbw_gb_s,
            .time_low_us = (float)row->time_low_us,
            .time_high_us = (float)row->time_high_us,
            .time_mean_us = (float)row->time_mean_us,
            .row = i,
            .skipped = row->skipped,
        };
        g_array_append_val(series->samples, sample);
    }
}

static int compare_sizes(gconstpointer a, gconstpointer b)
{
    gint64 left = ((const CpSample *)a)->size_bytes, right = ((const CpSample *)b)->size_bytes;
    return (left > right) - (left < right);
}

CpSpread cp_spread_of(double *values, gsize count)
{
    double median = cp_stats_median(values, count);
    return count < 2 ? (CpSpread){median, NAN, NAN}
                     : (CpSpread){median, values[0], values[count - 1]};
}

static CpSpread spread_of(const CpSeriesPoint *point, gsize figure_offset, GArray *scratch)
{
    g_array_set_size(scratch, point->count);
    double *values = &g_array_index(scratch, double, 0);
    gsize count = 0;
    for (guint i = 0; i < point->count; i++) {
        double value = G_STRUCT_MEMBER(double, &point->samples[i], figure_offset);
        if (!point->samples[i].skipped && isfinite(value))
            values[count++] = value;
    }
    return cp_spread_of(values, count);
}

static void take_own_interval(CpSeriesPoint *point)
{
    const CpSample *only = point->samples;
    point->time_us.low = only->time_low_us;
    point->time_us.high = only->time_high_us;
    CpSpread *rates[] = {&point->algbw_gb_s, &point->busbw_gb_s};
    for (gsize i = 0; i < G_N_ELEMENTS(rates) && only->time_low_us > 0; i++) {
        rates[i]->low = rates[i]->median * only->time_us / only->time_high_us;
        rates[i]->high = rates[i]->median * only->time_us / only->time_low_us;
    }
}

static void make_points(CpSeries *series, GArray *scratch)
{
    g_array_sort(series->samples, compare_sizes); /* stable */
    const CpSample *samples = (const CpSample *)series->samples->data;
    for (guint first = 0, end = 0; first < series->samples->len; first = end) {
        while (end < series->samples->len && samples[end].size_bytes == samples[first].size_bytes)
            end++;
        CpSeriesPoint point = {.size_bytes = samples[first].size_bytes,
                               .samples = &samples[first],
                               .count = end - first};
        point.time_us = spread_of(&point, offsetof(CpSample, time_us), scratch);
        point.algbw_gb_s = spread_of(&point, offsetof(CpSample, algbw_gb_s), scratch);
        point.busbw_gb_s = spread_of(&point, offsetof(CpSample, busbw_gb_s), scratch);
        if (point.count == 1)
            take_own_interval(&point);
        g_array_append_val(series->points, point);
    }
}

GPtrArray *cp_series_collect(const GPtrArray *runs, CpDimensionFilter counts, gconstpointer data)
{
    g_autoptr(GHashTable) run_labels = cp_labels_table_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL);
    g_autoptr(GHashTable) by_labels = g_hash_table_new(cp_labels_hash, cp_labels_equal);
    Collector collector = {
        .counts = counts,
        .data = data,
        .run_labels = run_labels,
        .by_key = by_key,
        .by_labels = by_labels,
        .series = g_ptr_array_new_with_free_func((GDestroyNotify)cp_series_free),
    };
    for (const CpColumn *column = cp_measurement_columns; column->name; column++) {
        if (cp_dimension_of(column->name) == CP_DIMENSION_NONE ||
            (counts && !counts(column->name, data)))
            continue;
        g_assert(collector.column_count < MAX_ROW_DIMENSIONS);
        collector.columns[collector.column_count++] = column;
    }
    for (guint i = 0; i < runs->len; i++)
        collect_run(&collector, runs->pdata[i]);

    g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < collector.series->len; i++)
        make_points(collector.series->pdata[i], scratch);
    return collector.series;
}

CpSpread cp_series_point_cost(const CpSeriesPoint *point)
{
    if (!point)
        return (CpSpread){NAN, NAN, NAN};
    if (!isnan(point->time_us.median))
        return point->time_us;
    CpSpread rate = isnan(point->algbw_gb_s.median) ? point->busbw_gb_s : point->algbw_gb_s;
    return (CpSpread){1 / rate.median, 1 / rate.high, 1 / rate.low};
}

const CpSeriesPoint *cp_series_find(const CpSeries *series, gint64 size_bytes)
{
    guint low = 0, high = series->points->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        const CpSeriesPoint *point = cp_series_point(series, middle);
        if (point->size_bytes == size_bytes)
            return point;
        if (point->size_bytes < size_bytes)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static gint64 fact_of(const CpSeries *series, const char *name)
{
    const char *text = cp_fields_get(((const CpRun *)series->runs->pdata[0])->fields, name);
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

void cp_series_communicator(const CpSeries *series, gint64 *nodes, gint64 *ranks)
{
    const char *mask = cp_labels_variable(series->labels, "NCCL_TESTS_SPLIT_MASK");
    gboolean split = cp_labels_integer(series->labels, "info.groups", 1) > 1 ||
                     (mask && g_ascii_strtoll(mask, NULL, 16) != 0);
    *nodes =
        split ? fact_of(series, "info.group_nodes") : cp_labels_integer(series->labels, "nodes", 0);
    *ranks =
        split ? fact_of(series, "info.group_ranks") : cp_labels_integer(series->labels, "ranks", 0);
}

GPtrArray *cp_series_partition(const GPtrArray *series, CpDimensionFilter counts,
                               gconstpointer data)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_labels = cp_labels_table_new();
    for (guint i = 0; i < series->len; i++) {
        CpSeries *one = series->pdata[i];
        cp_labels_group(by_labels, groups, cp_labels_filter(one->labels, counts, data), one);
    }
    return groups;
}

static gboolean has_label(const CpLabels *labels, const CpLabel *label)
{
    for (guint i = 0; i < labels->len; i++)
        if (cp_labels_at(labels, i)->name == label->name)
            return cp_labels_at(labels, i)->value == label->value;
    return FALSE;
}

CpLabels *cp_series_common(const GPtrArray *series)
{
    if (series->len == 0)
        return cp_labels_new();
    CpLabels *common = cp_labels_filter(((const CpSeries *)series->pdata[0])->labels, NULL, NULL);
    for (guint i = 1; i < series->len; i++)
        for (guint j = common->len; j-- > 0;)
            if (!has_label(((const CpSeries *)series->pdata[i])->labels, cp_labels_at(common, j)))
                g_array_remove_index(common, j);
    return common;
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return cp_labels_compare_names(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *cp_series_varying(const GPtrArray *series)
{
    g_autoptr(GArray) common = cp_series_common(series);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < common->len; i++)
        g_hash_table_add(seen, (gpointer)cp_labels_at(common, i)->name);

    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < series->len; i++) {
        const CpLabels *labels = ((const CpSeries *)series->pdata[i])->labels;
        for (guint j = 0; j < labels->len; j++)
            if (g_hash_table_add(seen, (gpointer)cp_labels_at(labels, j)->name))
                g_ptr_array_add(names, (gpointer)cp_labels_at(labels, j)->name);
    }
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    names->len--;
    return names;
}

CpSeries *cp_series_pool(const GPtrArray *series)
{
    if (series->len == 1) {
        const CpSeries *only = series->pdata[0];
        CpSeries shared = {cp_series_common(series), g_ptr_array_ref(only->runs),
                           g_array_ref(only->points), g_array_ref(only->samples), only->checked};
        return g_memdup2(&shared, sizeof shared);
    }
    CpSeries *pool = series_new(cp_series_common(series));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < series->len; i++) {
        const CpSeries *one = series->pdata[i];
        g_array_append_vals(pool->samples, one->samples->data, one->samples->len);
        pool->checked |= one->checked;
        for (guint j = 0; j < one->runs->len; j++)
            if (g_hash_table_add(seen, one->runs->pdata[j]))
                g_ptr_array_add(pool->runs, one->runs->pdata[j]);
    }
    g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(double));
    make_points(pool, scratch);
    return pool;
}
