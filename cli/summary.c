#include "config.h"
#include "cli/summary.h"

#include <math.h>

/* One run's figures for one direction of copying, or for all of its rows. */
typedef struct {
    gint64 small_bytes, peak_bytes;
    double latency_us, busbw_gb_s;
} Figures;

/* Repetitions, and the runs on each node or GPU, share a line. */
typedef struct {
    const CpRun *first;
    char *label;
    GArray *figures;
    guint runs, failed;
    CpStatus status;
} Line;

typedef struct {
    GPtrArray *lines;
    GHashTable *by_key;
    GHashTable *varying; /* "NAME\nFIELD" for each field that differs among a test's runs */
} Summary;

static void free_line(gpointer data)
{
    Line *line = data;
    g_free(line->label);
    g_array_unref(line->figures);
    g_free(line);
}

static const char *name_of(const CpRun *run)
{
    return run->name ? run->name : "";
}

static GHashTable *find_varying_fields(const CpResults *results)
{
    GHashTable *varying = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) first_values =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < results->runs->len; i++) {
        const CpRun *run = results->runs->pdata[i];
        for (guint k = 0; k < run->fields->len; k++) {
            const CpField *field = cp_fields_at(run->fields, k);
            if (g_str_has_prefix(field->name, "info."))
                continue;
            g_autofree char *key = g_strconcat(name_of(run), "\n", field->name, NULL);
            const char *first = g_hash_table_lookup(first_values, key);
            if (!first)
                g_hash_table_insert(first_values, g_steal_pointer(&key), field->value);
            else if (strcmp(first, field->value) != 0)
                g_hash_table_add(varying, g_steal_pointer(&key));
        }
    }
    return varying;
}

static Line *find_line(Summary *summary, const CpRun *run, const char *direction)
{
    g_autoptr(GString) label = g_string_new(name_of(run));
    if (run->benchmark && strcmp(run->benchmark, label->str) != 0)
        g_string_append_printf(label, ": %s", run->benchmark);
    if (run->tool && strcmp(run->tool, "commsperf") != 0)
        g_string_append_printf(label, " (%s)", run->tool);
    if (direction)
        g_string_append_printf(label, " %s", direction);
    for (guint i = 0; i < run->fields->len; i++) {
        const CpField *field = cp_fields_at(run->fields, i);
        g_autofree char *key = g_strconcat(name_of(run), "\n", field->name, NULL);
        if (g_hash_table_contains(summary->varying, key))
            g_string_append_printf(label, " %s=%s", strchr(field->name, '.') + 1, field->value);
    }
    g_autofree char *key =
        g_strdup_printf("%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s",
                        run->backend ? run->backend : "", run->nodes, run->ranks, label->str);
    Line *line = g_hash_table_lookup(summary->by_key, key);
    if (!line) {
        line = g_new(Line, 1);
        *line = (Line){run, g_strdup(label->str), g_array_new(FALSE, FALSE, sizeof(Figures)),
                       .status = run->status};
        g_ptr_array_add(summary->lines, line);
        g_hash_table_insert(summary->by_key, g_steal_pointer(&key), line);
    }
    line->runs++;
    line->failed += cp_status_is_failure(run->status);
    if (cp_status_is_failure(run->status) || (!line->failed && run->status == CP_STATUS_OK))
        line->status = run->status;
    return line;
}

static gboolean is_copy(const CpRun *run)
{
    return g_strcmp0(run->benchmark, "memcpy") == 0 || g_strcmp0(run->benchmark, "multicopy") == 0;
}

/* One lucky group of a split is not the run's figure, nor is multicopy's yardstick. */
static gboolean counts(const CpRun *run, const CpMeasurement *row)
{
    return !row->skipped &&
           (is_copy(run) ? g_strcmp0(row->method, "plain") != 0 : !row->group || row->peer);
}

/* A copy's peak is a cache's, so its figure is that of the largest size, with the best method. */
static void add_row(Figures *figures, const CpMeasurement *row, gboolean copy)
{
    gint64 bytes = MAX(row->size_bytes, 0);
    if (row->time_us > 0 &&
        (isnan(figures->latency_us) || bytes < figures->small_bytes ||
         (bytes == figures->small_bytes && row->time_us < figures->latency_us))) {
        figures->latency_us = row->time_us;
        figures->small_bytes = bytes;
    }
    gboolean faster = !(row->busbw_gb_s <= figures->busbw_gb_s);
    if (row->busbw_gb_s > 0 &&
        (copy && bytes != figures->peak_bytes ? bytes > figures->peak_bytes : faster)) {
        figures->busbw_gb_s = row->busbw_gb_s;
        figures->peak_bytes = bytes;
    }
}

static void add_run(Summary *summary, const CpRun *run)
{
    g_autoptr(GPtrArray) directions = g_ptr_array_new();
    g_autoptr(GArray) figures = g_array_new(FALSE, FALSE, sizeof(Figures));
    gsize rows = run->status == CP_STATUS_OK ? cp_rows_count(run->rows) : 0;
    for (gsize i = 0; i < rows; i++) {
        const CpMeasurement *row = cp_rows_at(run->rows, i);
        const char *direction = is_copy(run) ? row->direction : NULL;
        if (!counts(run, row))
            continue;
        guint place;
        if (!g_ptr_array_find(directions, direction, &place)) {
            place = directions->len;
            g_ptr_array_add(directions, (gpointer)direction);
            g_array_append_val(figures, ((Figures){-1, -1, NAN, NAN}));
        }
        add_row(&g_array_index(figures, Figures, place), row, is_copy(run));
    }
    for (guint i = 0; i < directions->len; i++)
        g_array_append_val(find_line(summary, run, directions->pdata[i])->figures,
                           g_array_index(figures, Figures, i));
    if (directions->len == 0)
        find_line(summary, run, NULL);
}

static int by_latency(gconstpointer a, gconstpointer b)
{
    double left = ((const Figures *)a)->latency_us, right = ((const Figures *)b)->latency_us;
    return (left < right) - (left > right);
}

static int by_bandwidth(gconstpointer a, gconstpointer b)
{
    double left = ((const Figures *)a)->busbw_gb_s, right = ((const Figures *)b)->busbw_gb_s;
    return (left > right) - (left < right);
}

/* Of two in the middle, the slower. */
static Figures median(GArray *figures, GCompareFunc slowest_first)
{
    g_array_sort(figures, slowest_first);
    return figures->len ? g_array_index(figures, Figures, (figures->len - 1) / 2)
                        : (Figures){-1, -1, NAN, NAN};
}

static void add_count(CpTable *table, gint64 count)
{
    if (count == CP_NO_INTEGER)
        cp_table_add_text(table, NULL);
    else
        cp_table_add_cell(table, (double)count, "%" G_GINT64_FORMAT, count);
}

static void add_line(CpTable *table, const Line *line)
{
    Figures latency = median(line->figures, by_latency),
            bandwidth = median(line->figures, by_bandwidth);
    const char *status = cp_status_name(line->status);
    g_autofree char *some = g_strdup_printf("%u %s", line->failed, status);
    cp_table_add_row(table, line->failed ? CP_SEVERITY_FAILURE : CP_SEVERITY_NOTE);
    cp_table_add_text(table, line->label);
    cp_table_add_text(table, line->first->backend);
    add_count(table, line->first->nodes);
    add_count(table, line->first->ranks);
    add_count(table, line->runs);
    cp_table_add_number(table, latency.latency_us);
    cp_table_add_size(table, latency.small_bytes);
    cp_table_add_number(table, bandwidth.busbw_gb_s);
    cp_table_add_size(table, bandwidth.peak_bytes);
    cp_table_add_text(table, line->failed && line->failed < line->runs ? some : status);
}

CpTable *cp_summary_table(const CpResults *results)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(free_line);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) varying = find_varying_fields(results);
    Summary summary = {lines, by_key, varying};
    for (guint i = 0; i < results->runs->len; i++)
        add_run(&summary, results->runs->pdata[i]);

    CpTable *table = cp_table_new("Results", "test", "backend", "nodes", "ranks", "runs",
                                  "latency us", "at", "busbw GB/s", "at", "status", NULL);
    for (guint i = 0; i < lines->len; i++)
        add_line(table, lines->pdata[i]);
    cp_table_set_note(
        table,
        "busbw is the peak; for copies, that of the largest size. Several runs give their median.");
    return table;
}
