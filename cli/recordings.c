#include "config.h"
#include "cli/recordings.h"

#include "cli/command.h"
#include "recording/chrome.h"
#include "report/trace/sections.h"
#include "results/outfile.h"

GPtrArray *cp_cli_recordings_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)cp_recording_free);
}

static int keep(GPtrArray *recordings, CpRecording *recording, GError **error)
{
    if (recording) {
        g_ptr_array_add(recordings, recording);
        return CP_EXIT_OK;
    }
    cp_cli_say("%s", (*error)->message);
    g_clear_error(error);
    return CP_EXIT_USAGE;
}

int cp_cli_take_recordings(char **operands, GPtrArray *recordings)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    GError *error = NULL;
    int status = CP_EXIT_OK;
    char **kept = operands;
    for (char **path = operands; *path; path++) {
        if (!cp_recording_recognise(*path))
            *kept++ = *path;
        else if (g_file_test(*path, G_FILE_TEST_IS_DIR))
            status |= keep(recordings, cp_recording_open(*path, &error), &error);
        else
            g_ptr_array_add(files, *path);
    }
    *kept = NULL;
    const char *const *names = (const char *const *)files->pdata;
    if (files->len)
        status |= keep(recordings,
                       cp_recording_open_files(names[0], names, NULL, files->len, &error), &error);
    return status;
}

void cp_cli_draw_recordings(CpDocument *document, const GPtrArray *recordings,
                            const CpResults *benchmarks)
{
    for (guint i = 0; i < recordings->len; i++)
        cp_report_trace(document, recordings->pdata[i], benchmarks);
}

const char *cp_cli_chrome_path(const char *target)
{
    if (g_str_has_prefix(target, "chrome:"))
        return target + strlen("chrome:");
    const char *ending = strrchr(target, '.');
    return ending && g_ascii_strcasecmp(ending, ".json") == 0 ? target : NULL;
}

int cp_cli_export_chrome(const GPtrArray *recordings, const char *path)
{
    if (recordings->len != 1)
        return cp_cli_fail(CP_EXIT_USAGE, "%s: a Chrome trace is made from one recording, not %u",
                           path, recordings->len);
    g_autoptr(GError) error = NULL;
    g_autoptr(CpOutfile) file = cp_outfile_open(path, &error);
    if (!file)
        return cp_cli_fail(CP_EXIT_FAILURE, "%s", error->message);
    CpRecording *recording = recordings->pdata[0];
    for (guint i = 0; i < recording->problems->len; i++)
        cp_cli_say("%s", (const char *)recording->problems->pdata[i]);

    g_autoptr(CpClocks) clocks = cp_clocks_join(recording);
    CpChrome *chrome = cp_chrome_begin(cp_outfile_stream(file), clocks);
    gboolean has_spans = cp_chrome_add_traces(chrome, recording);
    cp_chrome_end(chrome);
    if (!has_spans)
        return cp_cli_fail(CP_EXIT_FAILURE,
                           "%s holds no operation with a start time; Inspector writes those only "
                           "with NCCL_INSPECTOR_DUMP_VERBOSE=1",
                           recording->path);
    if (!cp_outfile_commit(file, &error))
        return cp_cli_fail(CP_EXIT_FAILURE, "%s", error->message);
    return CP_EXIT_OK;
}
