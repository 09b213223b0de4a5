#include "config.h"
#include "analysis/trace/replay.h"

#include <math.h>

#include "core/collective.h"
#include "core/dtype.h"
#include "core/stats.h"

enum { MAX_TESTS = 200 };

typedef struct {
    const CpTally *first;
    const char *dtype, *op;
    GArray *sizes; /* of gint64 */
    gint64 calls;
} Test;

/* Every send has its receive, so the sends stand for both. */
static CpCollectiveKind find_benchmark(const CpTally *tally)
{
    CpCollectiveKind kind =
        strcmp(tally->name, "send") == 0 ? CP_SENDRECV : cp_collective_find(tally->name);
    gboolean has_library =
        strcmp(tally->backend, "mpi") == 0 || strcmp(tally->backend, "nccl") == 0;
    return has_library && tally->ranks != 1 && (tally->size_bytes > 0 || kind == CP_BARRIER)
               ? kind
               : CP_COLLECTIVE_UNKNOWN;
}

/* Where the trace has no type, one whose elements make up the size. */
static const char *choose_dtype(const CpTally *tally, CpCollectiveKind kind)
{
    CpDtype dtype = tally->dtype ? cp_dtype_find(tally->dtype) : CP_DTYPE_UNKNOWN;
    gint64 blocks = cp_collective_blocks(kind, (int)MAX(tally->ranks, 1));
    if (dtype == CP_DTYPE_UNKNOWN)
        dtype = tally->size_bytes % (blocks * cp_dtype_bytes(CP_FLOAT)) ? CP_UINT8 : CP_FLOAT;
    return kind == CP_BARRIER ? NULL : cp_dtype_name(dtype);
}

static const char *choose_op(const CpTally *tally)
{
    static const char *const others[] = {"prod", "min", "max", NULL};
    return tally->op && g_strv_contains(others, tally->op) ? tally->op : NULL;
}

static void free_test(gpointer data)
{
    g_array_unref(((Test *)data)->sizes);
    g_free(data);
}

static Test *find_test(GPtrArray *tests, const CpTally *tally)
{
    CpCollectiveKind kind = find_benchmark(tally);
    Test like = {tally, choose_dtype(tally, kind), choose_op(tally), NULL, 0};
    for (guint i = 0; i < tests->len; i++) {
        Test *test = tests->pdata[i];
        if (test->dtype == like.dtype && test->op == like.op &&
            test->first->backend == tally->backend && test->first->ranks == tally->ranks &&
            test->first->nodes == tally->nodes && find_benchmark(test->first) == kind)
            return test;
    }
    if (tests->len == MAX_TESTS)
        return NULL;
    like.sizes = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_ptr_array_add(tests, g_memdup2(&like, sizeof like));
    return tests->pdata[tests->len - 1];
}

static gboolean add_size(Test *test, const CpTally *tally, gint64 max_sizes)
{
    guint place = 0;
    while (place < test->sizes->len &&
           g_array_index(test->sizes, gint64, place) < tally->size_bytes)
        place++;
    if (place == test->sizes->len ||
        g_array_index(test->sizes, gint64, place) != tally->size_bytes) {
        if (test->sizes->len >= max_sizes)
            return FALSE;
        g_array_insert_val(test->sizes, place, tally->size_bytes);
    }
    test->calls += tally->calls;
    return TRUE;
}

/* Everything in it is a number or one of our own names, so nothing needs quoting. */
static void write_test(GString *yaml, const Test *test, gboolean any_scale)
{
    const CpTally *tally = test->first;
    const char *benchmark = cp_collective_name(find_benchmark(tally));
    g_string_append_printf(yaml, "  - name: %s_%s", tally->backend, benchmark);
    const char *const parts[] = {test->dtype, test->op};
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i])
            g_string_append_printf(yaml, "_%s", parts[i]);
    if (tally->ranks > 0)
        g_string_append_printf(yaml, "_%d", (int)tally->ranks);
    if (tally->nodes > 1)
        g_string_append_printf(yaml, "_on_%d", (int)tally->nodes);
    g_string_append_printf(yaml,
                           "  # calls in the trace: %" G_GINT64_FORMAT "\n"
                           "    benchmark: %s\n    library_name: %s\n",
                           test->calls, benchmark, tally->backend);
    if (!any_scale && tally->nodes > 0 && tally->ranks >= tally->nodes)
        g_string_append_printf(yaml, "    nodes: %d\n    ranks_per_node: %d\n", (int)tally->nodes,
                               (int)((tally->ranks + tally->nodes - 1) / tally->nodes));
    if (!test->dtype)
        return;
    g_string_append(yaml, "    sweep_args:\n      \"--sizes\": \"");
    for (guint i = 0; i < test->sizes->len; i++)
        g_string_append_printf(yaml, "%s%" G_GINT64_FORMAT, i ? "," : "",
                               g_array_index(test->sizes, gint64, i));
    g_string_append_printf(yaml, "\"\n      \"-d\": %s\n", test->dtype);
    if (test->op)
        g_string_append_printf(yaml, "      \"-o\": %s\n", test->op);
}

char *cp_replay_write_testset(const GArray *tallies, const CpReplayOptions *options,
                              CpFindings *notes)
{
    g_autoptr(GPtrArray) by_time = cp_tallies_by_time(tallies);
    g_autoptr(GPtrArray) tests = g_ptr_array_new_with_free_func(free_test);
    g_autoptr(GHashTable) mentioned = g_hash_table_new(NULL, NULL);
    double all_us = 0, cut_us = 0;
    guint cut = 0;
    for (guint i = 0; i < by_time->len; i++) {
        const CpTally *tally = by_time->pdata[i];
        if (find_benchmark(tally) == CP_COLLECTIVE_UNKNOWN) {
            if (tally->kind == CP_TRACE_COLLECTIVE && tally->ranks != 1 && tally->size_bytes != 0 &&
                g_hash_table_add(mentioned, (gpointer)tally->name))
                cp_findings_add(notes, CP_SEVERITY_NOTE, "replay", tally->name, "left out %s: %s",
                                tally->name,
                                cp_collective_find(tally->name) == CP_COLLECTIVE_UNKNOWN
                                    ? "there is no such benchmark"
                                    : "its size is unknown without all the ranks' traces");
            continue;
        }
        Test *test = find_test(tests, tally);
        all_us += fmax(tally->total_us, 0);
        if (!test || !add_size(test, tally, options->max_sizes)) {
            cut++;
            cut_us += fmax(tally->total_us, 0);
        }
    }
    if (cut)
        cp_findings_add(notes, CP_SEVERITY_NOTE, "replay", "sizes",
                        "left out %u sizes, which took %.1f%% of the time; see --max-sizes", cut,
                        all_us > 0 ? 100 * cut_us / all_us : 0);
    if (tests->len == 0)
        return NULL;
    GString *yaml = g_string_new(
        "description: the collectives of a traced job, the most costly first\ntest:\n");
    for (guint i = 0; i < tests->len; i++)
        write_test(yaml, tests->pdata[i], options->any_scale);
    return g_string_free(yaml, FALSE);
}

static char *name_work(const char *benchmark, const char *backend, gint64 ranks, gint64 nodes,
                       gint64 size_bytes, const char *dtype)
{
    return g_strdup_printf(
        "%s %s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s", benchmark,
        backend, ranks, nodes, MAX(size_bytes, 0), dtype ? dtype : "");
}

static void add_time(GHashTable *times, char *work, double time_us)
{
    GArray *found = g_hash_table_lookup(times, work);
    if (found)
        g_free(work);
    else
        g_hash_table_insert(times, work, found = g_array_new(FALSE, FALSE, sizeof(double)));
    g_array_append_val(found, time_us);
}

/* Other tools count sizes in other ways. Each row is also listed without its type and nodes. */
static void index_run(GHashTable *times, const CpRun *run)
{
    if (run->status != CP_STATUS_OK || !run->benchmark || !run->backend ||
        (g_strcmp0(run->tool, "commsperf") != 0 && g_strcmp0(run->tool, "nccl-tests") != 0))
        return;
    const char *backend = strcmp(run->backend, "cuda-mpi") == 0 ? "mpi" : run->backend;
    for (gsize i = 0; i < cp_rows_count(run->rows); i++) {
        const CpMeasurement *row = cp_rows_at(run->rows, i);
        if (!(row->time_us > 0) || row->group || g_strcmp0(row->placement, "in-place") == 0)
            continue;
        for (int form = 0; form < 4; form++)
            add_time(times,
                     name_work(run->benchmark, backend, run->ranks,
                               form & 1 ? CP_NO_INTEGER : run->nodes, row->size_bytes,
                               form & 2 ? NULL : row->dtype),
                     row->time_us);
    }
}

GArray *cp_replay_match(const GArray *tallies, const CpResults *benchmarks)
{
    g_autoptr(GHashTable) times =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (guint i = 0; benchmarks && i < benchmarks->runs->len; i++)
        index_run(times, benchmarks->runs->pdata[i]);
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < tallies->len; i++) {
        const CpTally *tally = &g_array_index(tallies, CpTally, i);
        CpCollectiveKind kind = find_benchmark(tally);
        const GArray *found = NULL;
        for (int any_type = 0; any_type < 2 && !found && kind != CP_COLLECTIVE_UNKNOWN;
             any_type++) {
            g_autofree char *work =
                name_work(cp_collective_name(kind), tally->backend, tally->ranks, tally->nodes,
                          tally->size_bytes, any_type ? NULL : tally->dtype);
            found = g_hash_table_lookup(times, work);
        }
        double time_us = found ? cp_stats_median((double *)found->data, found->len) : NAN;
        g_array_append_val(matches, time_us);
    }
    return matches;
}

CpTable *cp_replay_tabulate(const GArray *tallies, const GArray *benchmark_us)
{
    CpTable *table = cp_table_new("The job beside the benchmark", "Operation", "Ranks", "Size",
                                  "Type", "Job µs", "Benchmark µs", "Job GB/s", "Without waiting",
                                  "Benchmark GB/s", "Job gets %", NULL);
    g_autoptr(GPtrArray) by_time = cp_tallies_by_time(tallies);
    for (guint i = 0; i < by_time->len; i++) {
        const CpTally *tally = by_time->pdata[i];
        double time_us =
            g_array_index(benchmark_us, double, tally - (const CpTally *)tallies->data);
        if (isnan(time_us))
            continue;
        cp_table_add_row(table, CP_SEVERITY_NOTE);
        cp_trace_add_operation_cells(table, tallies, tally);
        cp_table_add_number(table, tally->median_us);
        cp_table_add_number(table, time_us);
        cp_table_add_number(table, cp_tally_busbw_gb_s(tally, tally->median_us));
        cp_table_add_number(table, cp_tally_busbw_gb_s(tally, tally->unhindered_us));
        cp_table_add_number(table, cp_tally_busbw_gb_s(tally, time_us));
        cp_table_add_number(table, tally->median_us > 0 ? 100 * time_us / tally->median_us : NAN);
    }
    cp_table_set_note(table, "Bandwidths are bus bandwidths. 'Without waiting' is the job's, from "
                             "the last rank's arrival.");
    return table;
}
