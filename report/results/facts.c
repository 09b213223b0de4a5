/* What ran, when, and on what. */
#include "config.h"
#include "report/results/summary.h"

#include "analysis/hostset.h"
#include "analysis/runs.h"
#include "report/results/marks.h"
#include "report/ruler.h"

enum { MAX_VALUES = 6, MAX_BENCHMARKS = 24, MAX_HOSTLIST_LENGTH = 160 };

typedef const char *ValueOf(gconstpointer item, const char *key);

static const char *value_of_run(gconstpointer run, const char *key)
{
    const CpColumn *column = cp_column_find(cp_run_columns, key);
    return column ? CP_CELL_TEXT(run, column) : cp_fields_get(((const CpRun *)run)->fields, key);
}

static const char *value_of_node(gconstpointer node, const char *key)
{
    return cp_fields_get(((const CpNode *)node)->facts, key);
}

/* In order of appearance. */
static GPtrArray *distinct_values(const GPtrArray *items, ValueOf *value_of, const char *key)
{
    GPtrArray *values = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; key && i < items->len; i++) {
        const char *value = value_of(items->pdata[i], key);
        if (value && *value && g_hash_table_add(seen, (gpointer)value))
            g_ptr_array_add(values, (gpointer)value);
    }
    return values;
}

typedef struct {
    const char *name, *prefix;
    const char *of_runs, *of_nodes; /* where the values are; the nodes count if no run has one */
} Fact;

/* Appends "PREFIX a, b and 3 more" as one more clause, if there is a value. */
static void append_values(GString *text, const CpResults *results, const Fact *fact, guint limit)
{
    g_autoptr(GPtrArray) of_runs = distinct_values(results->runs, value_of_run, fact->of_runs);
    g_autoptr(GPtrArray) of_nodes = distinct_values(results->nodes, value_of_node, fact->of_nodes);
    const GPtrArray *values = of_runs->len > 0 ? of_runs : of_nodes;
    if (values->len > 0)
        g_string_append_printf(text, "%s%s", text->len ? "; " : "", fact->prefix);
    for (guint i = 0; i < MIN(values->len, limit); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)values->pdata[i]);
    if (values->len > limit)
        g_string_append_printf(text, " and %u more", values->len - limit);
}

/* Also empties `text`. */
static void add_fact(CpSection *section, const char *name, GString *text)
{
    cp_section_add_fact(section, name, text->len ? text->str : NULL);
    g_string_truncate(text, 0);
}

typedef struct {
    gint64 least, most;
} Range;

static void widen(Range *range, gint64 value)
{
    if (value <= 0)
        return;
    range->least = range->least ? MIN(range->least, value) : value;
    range->most = MAX(range->most, value);
}

static void append_range(GString *text, Range range, CpScale scale, const char *noun)
{
    if (range.most == 0)
        return;
    g_string_append(text, text->len ? "; " : "");
    if (range.least < range.most)
        g_string_append_printf(text, "%s to ", cp_value_format(scale, (double)range.least).text);
    g_string_append(text, cp_value_format(scale, (double)range.most).text);
    if (noun)
        g_string_append_printf(text, " %s%s", noun, cp_plural((gsize)range.most));
}

static void add_extent(CpSection *section, const GPtrArray *runs, GString *text)
{
    Range nodes = {0}, ranks = {0}, sizes = {0};
    gsize rows = 0;
    guint checked = 0;
    for (guint r = 0; r < runs->len; r++) {
        const CpRun *run = runs->pdata[r];
        widen(&nodes, run->nodes);
        widen(&ranks, run->ranks);
        checked += cp_run_is_checked(run) != FALSE;
        for (gsize i = 0; i < cp_rows_count(run->rows); i++) {
            const CpMeasurement *row = cp_rows_at(run->rows, i);
            widen(&sizes, row->skipped ? 0 : row->size_bytes);
            rows += !row->skipped;
        }
    }
    g_string_printf(text, "%u, with %zu measurement%s; ", runs->len, rows, cp_plural(rows));
    if (checked == 0 || checked == runs->len)
        g_string_append(text, checked ? "values were checked" : "values were not checked");
    else
        g_string_append_printf(text, "values were checked in %u of them", checked);
    add_fact(section, "Runs", text);

    append_range(text, nodes, CP_SCALE_COUNT, "node");
    append_range(text, ranks, CP_SCALE_COUNT, "rank");
    append_range(text, sizes, CP_SCALE_BYTES, NULL);
    add_fact(section, "Scale", text);
}

static void append_period(GString *text, const GPtrArray *runs)
{
    const char *first = NULL, *last = NULL;
    for (guint i = 0; i < runs->len; i++) {
        const char *started = ((const CpRun *)runs->pdata[i])->started;
        if (!started || strlen(started) < strlen("2027-01-02T18:00"))
            continue;
        first = !first || strcmp(started, first) < 0 ? started : first;
        last = !last || strcmp(started, last) > 0 ? started : last;
    }
    if (!first)
        return;
    g_string_printf(text, "%.10s %.5s", first, first + 11);
    if (strncmp(first, last, 16) != 0)
        g_string_append_printf(text, " to %.10s %.5s", last, last + 11);
    g_string_append(text, " UTC");
}

static void append_hosts(GString *text, const GPtrArray *runs)
{
    g_autoptr(GPtrArray) lists = distinct_values(runs, value_of_run, "hosts");
    g_autoptr(GHashTable) hosts = cp_host_set_new();
    for (guint i = 0; i < lists->len; i++)
        cp_host_set_add(hosts, lists->pdata[i]);
    g_autofree char *list = cp_host_set_join(hosts);
    if (!list)
        return;
    g_string_append_printf(text, "%.*s%s", MAX_HOSTLIST_LENGTH, list,
                           strlen(list) > MAX_HOSTLIST_LENGTH ? "…" : "");
    if (g_hash_table_size(hosts) > 1)
        g_string_append_printf(text, " (%u hosts)", g_hash_table_size(hosts));
}

void cp_summary_add_facts(CpSection *section, const CpResults *results)
{
    /* Rows that follow each other with one name make one fact. */
    static const Fact facts[] = {
        {"System", "", "system", NULL},
        {"GPUs", "", "info.gpu", "gpu.model"},
        {"CPUs", "", "info.cpu", "cpu.model"},
        {"Network", "", "info.network", NULL},
        {"Network", "", "info.nics", NULL},
        {"Software", "NCCL ", "info.nccl_version", NULL},
        {"Software", "CUDA ", "info.cuda_version", NULL},
        {"Software", "driver ", "info.driver_version", "gpu.driver"},
        {"Software", "", "info.mpi_version", NULL},
        {"Software", "", NULL, "os"},
        {"Software", "Linux ", "info.kernel", "kernel"},
        {"Software", "measured by ", "tool", NULL},
    };
    const GPtrArray *runs = results->runs;
    g_autoptr(GString) text = g_string_new(NULL);
    append_values(text, results, &(Fact){.prefix = "", .of_runs = "benchmark"}, MAX_BENCHMARKS);
    add_fact(section, "Benchmarks", text);
    add_extent(section, runs, text);
    append_period(text, runs);
    add_fact(section, "Started", text);
    append_hosts(text, runs);
    add_fact(section, "Hosts", text);
    for (gsize i = 0; i < G_N_ELEMENTS(facts); i++) {
        append_values(text, results, &facts[i], MAX_VALUES);
        if (i + 1 == G_N_ELEMENTS(facts) || !g_str_equal(facts[i].name, facts[i + 1].name))
            add_fact(section, facts[i].name, text);
    }
}
