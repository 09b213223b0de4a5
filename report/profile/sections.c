#include "config.h"
#include "report/profile/profile.h"

#include "analysis/hostset.h"
#include "analysis/profile/summary.h"
#include "analysis/profile/traffic.h"
#include "report/profile/filters.h"
#include "report/profile/lanes.h"

static const CpWidget timeline_widget = {.name = "timeline",
                                         .script = "(() => {\n\"use strict\";\n"
#include "report/profile/model.js.inc"
#include "report/profile/painters.js.inc"
#include "report/profile/timeline.js.inc"
#include "report/profile/flame.js.inc"
                                                   "})();\n",
                                         .style =
#include "report/profile/timeline.css.inc"
};

/* The timeline's script registers this one too, as they share their data and their zoom. */
static const CpWidget flame_widget = {.name = "flame", .script = ""};

enum { DEFAULT_ROWS = 100, CHARTED_ROWS = 16, CHARTED_HOSTS = 256, LABEL_LETTERS = 48 };

void cp_profile_view_init(CpProfileView *view)
{
    *view = (CpProfileView){
        .flags =
            {
                {"cpu_filters", 0, "KEYWORD:COLOUR,...",
                 "colour a recording's samples whose stack has the keyword",
                 .list = &view->cpu_filters},
                {"cpu-filters", 0, "LIST", NULL, .list = &view->cpu_filters},
                {"gpu_filters", 0, "KEYWORD:COLOUR,...",
                 "colour a recording's GPU kernels and copies by name", .list = &view->gpu_filters},
                {"gpu-filters", 0, "LIST", NULL, .list = &view->gpu_filters},
                {"with-gui", .help = "open the HTML page in a browser", .set = &view->with_gui},
                {"top", 0, "N", "rows in each table of a profile (default: 10, or 100 in a report)",
                 .integer = &view->rows, .min = 1, .max = 100000},
                {"cpu_top_k", 0, "N", NULL, .integer = &view->rows, .min = 1, .max = 100000},
            },
    };
}

void cp_profile_view_clear(CpProfileView *view)
{
    free((void *)view->cpu_filters.items);
    free((void *)view->gpu_filters.items);
}

static void add_timeline(CpDocument *document, CpProfile *profile, const CpIteration *iteration,
                         json_t *page)
{
    json_object_set_new(page, "seconds",
                        json_real((double)(profile->end_ns - profile->start_ns) / 1e9));
    cp_lanes_add_curves(profile, page);
    cp_lanes_add_samples(profile, page);
    cp_lanes_add_spans(profile, page);
    guint count = iteration ? iteration->marks->len : 0;
    g_autofree guint32 *marks = g_new(guint32, count);
    for (guint i = 0; i < count; i++)
        marks[i] = cp_lanes_tick(profile, cp_iteration_mark_ns(iteration, i));
    json_object_set_new(page, "marks", cp_lanes_pack(marks, count * sizeof *marks));

    cp_section_add_widget(cp_document_add_section(document, "Timeline"), &timeline_widget,
                          json_dumps(page, JSON_COMPACT));
    if (profile->samples > 0)
        cp_section_add_widget(cp_document_add_section(document, "Flame graph"), &flame_widget,
                              g_strdup("{}"));
}

static guint find_column(const CpTable *table, const char *heading)
{
    guint column = 0;
    g_ptr_array_find_with_equal_func(table->headings, heading, g_str_equal, &column);
    return column;
}

/* Bars of the first rows of a table. */
typedef struct {
    const char *table, *title;
    const char *names[2], *layers[3]; /* headings */
    CpAxis axis;
} Bars;

// clang-format off
static const Bars bar_charts[] = {
    {"Functions", "Busiest functions", {"Function"}, {"Share"}, {.label = "CPU time", .unit = "%"}},
    {"Cores", "Busiest cores", {"Host", "Core"}, {"User", "System", "I/O wait"},
     {.label = "Time", .unit = "%", .max = 100}},
    {"GPUs", "Work of each GPU", {"Host", "GPU"}, {"Kernels", "Copies", "NCCL"},
     {.label = "Time", .unit = "s"}},
    {"GPU kernels", "Longest kernels", {"Name"}, {"Time"}, {.label = "Time", .unit = "s"}},
    {"One iteration", "Time of one iteration", {"Part"}, {"Share"}, {.label = "Share", .unit = "%"}},
};
// clang-format on

static void add_bars(CpSection *section, const CpTable *table, const Bars *bars)
{
    CpChart *chart =
        cp_section_add_chart(section, cp_chart_new_bars(bars->title, bars->names[0], bars->axis));
    guint rows = MIN(cp_table_rows(table), CHARTED_ROWS);
    for (guint row = 0; row < rows; row++) {
        const char *name = cp_table_cell(table, row, find_column(table, bars->names[0]))->text;
        g_autofree char *label =
            bars->names[1]
                ? g_strdup_printf(
                      "%s %s %s", name, bars->names[1],
                      cp_table_cell(table, row, find_column(table, bars->names[1]))->text)
                : g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), LABEL_LETTERS));
        cp_chart_add_row(chart, label);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(bars->layers) && bars->layers[i]; i++) {
        CpCurve *layer = cp_chart_add_curve(chart, bars->layers[i]);
        guint column = find_column(table, bars->layers[i]);
        for (guint row = 0; row < rows; row++)
            cp_curve_add(layer, row, cp_table_cell(table, row, column)->value);
    }
}

static void add_traffic_map(CpSection *section, const CpProfile *profile)
{
    g_autoptr(GPtrArray) pairs = cp_traffic_find(profile);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < 2 * pairs->len && names->len < CHARTED_HOSTS; i++) {
        const CpTraffic *traffic = pairs->pdata[i / 2];
        gpointer name = (gpointer)(i % 2 ? traffic->to : traffic->from);
        if (g_hash_table_add(places, name))
            g_ptr_array_add(names, name);
    }
    if (names->len < 2) {
        if (pairs->len == 0)
            cp_section_add_text(section, "No TCP traffic was counted. " CP_TRAFFIC_SCOPE);
        return;
    }
    g_ptr_array_sort(names, cp_names_compare);
    CpChart *chart = cp_section_add_chart(
        section, cp_chart_new_heat("Traffic between hosts", "From", "To",
                                   (CpAxis){.label = "TCP bytes", .unit = "MB"}));
    chart->lower_is_better = TRUE;
    cp_chart_set_note(chart, CP_TRAFFIC_SCOPE);
    for (guint i = 0; i < names->len; i++) {
        cp_chart_add_row(chart, names->pdata[i]);
        cp_chart_add_column(chart, names->pdata[i]);
        g_hash_table_insert(places, names->pdata[i], GUINT_TO_POINTER(i + 1));
    }
    for (guint i = 0; i < pairs->len; i++) {
        const CpTraffic *traffic = pairs->pdata[i];
        guint from = GPOINTER_TO_UINT(g_hash_table_lookup(places, traffic->from));
        guint to = GPOINTER_TO_UINT(g_hash_table_lookup(places, traffic->to));
        if (from && to)
            cp_chart_add_cell(chart, from - 1, to - 1, traffic->bytes / 1e6);
    }
}

static gboolean has_figures(const CpTable *table, const Bars *bars)
{
    for (guint row = 0; row < cp_table_rows(table); row++)
        if (isfinite(cp_table_cell(table, row, find_column(table, bars->layers[0]))->value))
            return TRUE;
    return FALSE;
}

/* Takes the tables over. */
static void add_view(CpSection *section, GPtrArray *tables)
{
    for (gsize b = 0; b < G_N_ELEMENTS(bar_charts); b++) {
        for (guint i = 0; i < tables->len; i++) {
            const CpTable *table = tables->pdata[i];
            if (strcmp(table->title, bar_charts[b].table) == 0 &&
                has_figures(table, &bar_charts[b]))
                add_bars(section, table, &bar_charts[b]);
        }
    }
    while (tables->len > 0)
        cp_section_add_table(section, g_ptr_array_steal_index(tables, 0));
}

static json_t *start_page(const CpProfileView *view, GError **error)
{
    json_auto_t *cpu = cp_filters_parse(&view->cpu_filters, "--cpu_filters", error);
    json_auto_t *gpu = cpu ? cp_filters_parse(&view->gpu_filters, "--gpu_filters", error) : NULL;
    return gpu ? json_pack("{sOsOs[]}", "cpuFilters", cpu, "gpuFilters", gpu, "lanes") : NULL;
}

gboolean cp_profile_view_check(const CpProfileView *view, GError **error)
{
    json_auto_t *page = start_page(view, error);
    return page != NULL;
}

void cp_report_profile(CpDocument *document, CpProfile *profile, const CpProfileView *view)
{
    g_autoptr(CpProfileSummary) summary =
        cp_profile_summarise(profile, view->rows ? (guint)view->rows : DEFAULT_ROWS);
    for (guint i = 0; i < summary->findings->len; i++) {
        const CpFinding *finding = summary->findings->pdata[i];
        if (i == 0 || g_str_equal(finding->kind, "exit") || g_str_equal(finding->kind, "truncated"))
            cp_document_add_verdict(document, finding->severity, "%s", finding->message);
    }
    g_ptr_array_remove_index(summary->findings, 0);
    CpSection *overview = cp_document_add_section(document, "Recording");
    for (guint i = 0; i < summary->facts->len; i += 2)
        cp_section_add_fact(overview, summary->facts->pdata[i], summary->facts->pdata[i + 1]);
    cp_section_add_findings(overview, summary->findings);

    json_auto_t *page = start_page(view, NULL);
    add_timeline(document, profile, summary->iteration, page);
    CpSection *iteration = cp_document_add_section(document, "Iteration");
    add_view(iteration, summary->tables[CP_VIEW_ITERATION]);
    if (!summary->iteration)
        cp_section_add_text(iteration, "Nothing was seen to repeat evenly.");
    add_view(cp_document_add_section(document, "CPU"), summary->tables[CP_VIEW_CPU]);
    add_view(cp_document_add_section(document, "GPU"), summary->tables[CP_VIEW_GPU]);
    add_view(cp_document_add_section(document, "Memory and disks"),
             summary->tables[CP_VIEW_STORAGE]);
    CpSection *network = cp_document_add_section(document, "Network");
    add_traffic_map(network, profile);
    add_view(network, summary->tables[CP_VIEW_NETWORK]);
}
