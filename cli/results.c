#include "config.h"
#include "cli/results.h"

#include "analysis/hostset.h"
#include "analysis/labels.h"
#include "cli/command.h"
#include "parsers/batch.h"

static gboolean lies_in_any(const char *path, char *const *folders)
{
    for (; *folders; folders++) {
        gsize length = strlen(*folders);
        if (length > 0 && g_str_has_prefix(path, *folders) &&
            (path[length] == '/' || path[length - 1] == '/'))
            return TRUE;
    }
    return FALSE;
}

static char *pattern_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *file = cp_labels_file_pattern(path);
    return g_build_filename(folder, file, NULL);
}

static void add_if_dead(const char *path, CpResults *results)
{
    g_autoptr(CpBatch) batch = cp_batch_read(path);
    if (cp_batch_is_whole(batch))
        return; /* a copy of another log */
    CpRun *run = cp_run_new();
    g_autofree char *name = g_path_get_basename(path);
    cp_run_set_text(&run->id, path);
    cp_run_set_text(&run->name, name);
    cp_run_set_text(&run->source, path);
    cp_run_worsen(run, CP_STATUS_FAILED, "unlike the logs beside it, it holds no results");
    g_ptr_array_add(results->runs, run);
}

static void add_dead_logs(char *const *operands, CpResults *results)
{
    g_autoptr(GHashTable) logs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) patterns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < results->runs->len; i++) {
        const CpRun *run = results->runs->pdata[i];
        /* A job lists its runs, and so knows which of them died. */
        if (run->job || !run->source || !lies_in_any(run->source, operands) ||
            !g_hash_table_add(logs, run->source))
            continue;
        g_hash_table_add(patterns, pattern_of(run->source));
        g_hash_table_add(folders, g_path_get_dirname(run->source));
    }
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(folders), (GCompareFunc)strcmp);
    for (const GList *folder = sorted; folder; folder = folder->next) {
        g_autoptr(GDir) listing = g_dir_open(folder->data, 0, NULL);
        for (const char *name; listing && (name = g_dir_read_name(listing));) {
            g_autofree char *path = g_build_filename(folder->data, name, NULL);
            g_autofree char *pattern = pattern_of(path);
            if (!g_hash_table_contains(logs, path) && g_hash_table_contains(patterns, pattern) &&
                g_file_test(path, G_FILE_TEST_IS_REGULAR))
                add_if_dead(path, results);
        }
    }
}

int cp_cli_read_results(CpInputs *inputs, char *const *operands, CpResults *results)
{
    CpSink sink = cp_results_sink(results);
    int status = cp_inputs_read(inputs, operands, &sink);
    g_autoptr(GError) error = NULL;
    if (!cp_hosts_are_within_limits(results, &error)) {
        g_ptr_array_set_size(results->runs, 0);
        return cp_cli_fail(CP_EXIT_USAGE, "%s", error->message);
    }
    add_dead_logs(operands, results);
    return status;
}
