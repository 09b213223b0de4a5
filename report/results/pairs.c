/* Heat maps of measurements between two ends: hosts on a rail, or the GPUs of a node. */
#include "config.h"
#include "report/results/views.h"

#include "analysis/diagnose/matrix.h"
#include "analysis/hostset.h"
#include "report/results/layout.h"
#include "report/results/marks.h"
#include "report/results/metric.h"
#include "report/ruler.h"

/* The colours span at least this share of the median, so that noise does not look like a fault. */
#define LEAST_SPAN 0.3
#define TOLERANCE 0.1

typedef struct {
    const char *group, *direction, *method, *residence; /* interned */
    gboolean is_latency; /* the last of the members that tell maps apart */
    gint64 size_bytes;
    CpMatrix *matrix;
    CpChart *chart; /* NULL if it is not drawn */
} Map;

static void free_map(gpointer data)
{
    cp_matrix_free(((Map *)data)->matrix);
    g_free(data);
}

static guint hash_map(gconstpointer data)
{
    const Map *map = data;
    return (guint)((guintptr)map->group * 29791 + (guintptr)map->direction * 961 +
                   (guintptr)map->method * 31 + (guintptr)map->residence);
}

static gboolean are_one_map(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, offsetof(Map, is_latency) + sizeof(gboolean)) == 0;
}

/* `known` is a set of `maps`. */
static Map *map_of(GPtrArray *maps, GHashTable *known, const CpMeasurement *row,
                   gboolean is_latency)
{
    Map wanted = {row->group,     row->direction, row->method,
                  row->residence, is_latency,     .size_bytes = row->size_bytes};
    Map *map = g_hash_table_lookup(known, &wanted);
    if (map)
        return map;
    wanted.matrix = cp_matrix_new();
    map = g_memdup2(&wanted, sizeof wanted);
    g_ptr_array_add(maps, map);
    g_hash_table_add(known, map);
    return map;
}

/* Of a sweep, a map shows the largest size. */
static void add_row(GPtrArray *maps, GHashTable *known, const CpMeasurement *row,
                    gboolean between_hosts)
{
    const char *from = between_hosts || !row->device ? row->host : row->device;
    double gb_s = row->algbw_gb_s;
    if (isnan(gb_s) && row->size_bytes > 0 && g_strcmp0(row->method, "bandwidth") == 0)
        gb_s = (double)row->size_bytes / row->time_us / 1e3;
    gboolean is_latency = isnan(gb_s) || g_strcmp0(row->method, "latency") == 0;
    double cost = is_latency ? row->time_us : 1 / gb_s;
    if (!from || !row->peer || from == row->peer || row->skipped || !(cost > 0))
        return;

    Map *map = map_of(maps, known, row, is_latency);
    if (row->size_bytes > map->size_bytes) {
        cp_matrix_free(map->matrix);
        map->matrix = cp_matrix_new();
        map->size_bytes = row->size_bytes;
    }
    if (row->size_bytes == map->size_bytes)
        cp_matrix_add(map->matrix, from, row->peer, fmin(cost, 1e30));
}

/* Adds the hosts in natural order, and gives the place of each of the matrix's. */
static guint *add_hosts(CpChart *chart, const CpMatrix *matrix)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy(matrix->hosts, NULL, NULL);
    g_ptr_array_sort(sorted, cp_names_compare);
    guint *places = g_new(guint, sorted->len);
    for (guint i = 0; i < sorted->len; i++) {
        cp_chart_add_row(chart, sorted->pdata[i]);
        cp_chart_add_column(chart, sorted->pdata[i]);
        places[GPOINTER_TO_UINT(g_hash_table_lookup(matrix->numbers, sorted->pdata[i]))] = i;
    }
    return places;
}

static double value_of(const Map *map, double speed)
{
    return exp(map->is_latency ? -speed : speed);
}

static void fill_chart(CpChart *chart, const Map *map)
{
    const CpMatrix *matrix = map->matrix;
    g_autofree guint *places = add_hosts(chart, matrix);
    CpHeatCell worst = {.value = INFINITY};
    for (guint host = 0; host < matrix->hosts->len; host++) {
        guint count;
        const CpLink *links = cp_matrix_links(matrix, host, &count);
        for (const CpLink *link = links; link < links + count; link++) {
            cp_chart_add_cell(chart, places[host], places[link->partner], value_of(map, link->out));
            if (link->out < worst.value)
                worst = (CpHeatCell){places[host], places[link->partner], link->out};
        }
    }
    double usual = value_of(map, matrix->healthy);
    chart->lower_is_better = map->is_latency;
    chart->y.min = map->is_latency ? usual : usual * (1 - LEAST_SPAN);
    chart->y.max = map->is_latency ? usual * (1 + LEAST_SPAN) : usual;
    cp_chart_set_note(
        chart,
        "Usual: %s %s. Worst: %s %s, from %s to %s. Dark is slow, and white was not measured. A "
        "pair that was measured again shows its best.",
        cp_value_format(CP_SCALE_LINEAR, usual).text, chart->y.unit,
        cp_value_format(CP_SCALE_LINEAR, value_of(map, worst.value)).text, chart->y.unit,
        (const char *)chart->rows->pdata[worst.row],
        (const char *)chart->rows->pdata[worst.column]);
}

/* With a scale of its own, a rail that is slow throughout would look like the healthy ones. */
static void share_colours(const GPtrArray *maps, gboolean is_latency)
{
    double min = INFINITY, max = -INFINITY;
    for (guint i = 0; i < maps->len; i++) {
        const Map *map = maps->pdata[i];
        if (map->is_latency != is_latency)
            continue;
        CpRuler colours;
        cp_ruler_fit_y(&colours, map->chart);
        min = fmin(min, colours.min);
        max = fmax(max, colours.max);
    }
    for (guint i = 0; i < maps->len; i++) {
        const Map *map = maps->pdata[i];
        if (map->is_latency == is_latency) {
            map->chart->y.min = min;
            map->chart->y.max = max;
        }
    }
}

static char *title_of(const CpBenchmark *benchmark, guint run_index, const char *ending,
                      const Map *map)
{
    const CpRun *run = benchmark->runs->pdata[run_index];
    g_autofree char *number = g_strdup_printf("run %u", run_index + 1);
    GString *title = g_string_new(benchmark->name);
    gboolean is_rail = benchmark->is_pairs;
    if (map->group)
        g_string_append_printf(title, ", %s %s", is_rail ? "rail" : "group", map->group);
    CpValueText size = cp_value_format(CP_SCALE_BYTES, (double)map->size_bytes);
    gboolean is_one_of_several = benchmark->runs->len > 1;
    const char *parts[] = {
        map->direction,
        is_rail ? NULL : map->method,
        map->residence,
        map->size_bytes > 0 ? size.text : NULL,
        is_one_of_several && is_rail ? number : NULL,
        is_one_of_several && is_rail ? run->backend : NULL,
        is_one_of_several ? run->name : NULL,
        is_one_of_several ? (is_rail ? run->started : run->hosts) : NULL,
        ending,
    };
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i])
            g_string_append_printf(title, ", %s", parts[i]);
    g_string_append_printf(title, ": %s of each pair", map->is_latency ? "latency" : "bandwidth");
    return g_string_free(title, FALSE);
}

/* Copies between GPUs and their host have a peer too, but make no matrix. */
static gboolean has_two_way_link(const CpMatrix *matrix)
{
    for (guint host = 0; host < matrix->hosts->len; host++) {
        guint count;
        const CpLink *links = cp_matrix_links(matrix, host, &count);
        for (guint i = 0; i < count; i++)
            if (!isnan(links[i].out) && !isnan(links[i].in))
                return TRUE;
    }
    return FALSE;
}

static int compare_maps(gconstpointer a, gconstpointer b)
{
    return (*(const Map *const *)a)->is_latency - (*(const Map *const *)b)->is_latency;
}

void cp_view_pairs(CpSection *section, const CpSurvey *survey, const CpBenchmark *benchmark)
{
    for (guint r = 0; r < benchmark->runs->len; r++) {
        const CpRun *run = benchmark->runs->pdata[r];
        g_autoptr(GPtrArray) maps = g_ptr_array_new_with_free_func(free_map);
        g_autoptr(GHashTable) known = g_hash_table_new(hash_map, are_one_map);
        for (gsize i = 0; i < cp_rows_count(run->rows); i++)
            add_row(maps, known, cp_rows_at(run->rows, i), benchmark->is_pairs);
        g_ptr_array_sort(maps, compare_maps);
        const char *ending = maps->len ? cp_survey_ending(run) : NULL;

        for (guint i = 0; i < maps->len; i++) {
            Map *map = maps->pdata[i];
            cp_matrix_finish(map->matrix, TOLERANCE);
            if (!benchmark->is_pairs && !has_two_way_link(map->matrix))
                continue;
            g_autofree char *title = title_of(benchmark, r, ending, map);
            CpAxis value = map->is_latency ? (CpAxis){"Latency", .unit = "µs"}
                                           : (CpAxis){"Bandwidth", .unit = "GB/s"};
            map->chart = cp_chart_new_heat(title, "From", "To", value);
            fill_chart(cp_section_add_chart(section, map->chart), map);
            g_autoptr(GArray) labels = cp_labels_of_run(run);
            cp_layout_tag(survey, map->chart->tags, labels);
        }
        if (benchmark->is_pairs) {
            share_colours(maps, FALSE);
            share_colours(maps, TRUE);
        }
    }
}
