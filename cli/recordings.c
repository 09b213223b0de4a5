#include "config.h"
#include "cli/recordings.h"

#include <glib/gstdio.h>

#include "analysis/trace/review.h"
#include "cli/command.h"
#include "parsers/unpack.h"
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
        if (!cp_recording_recognise(*path)) {
            *kept++ = *path;
        } else if (g_file_test(*path, G_FILE_TEST_IS_DIR)) {
            status |= keep(recordings, cp_recording_open(*path, &error), &error);
        } else {
            cp_outfile_guard(*path, TRUE);
            g_ptr_array_add(files, *path);
        }
    }
    *kept = NULL;
    const char *const *names = (const char *const *)files->pdata;
    if (files->len)
        status |= keep(recordings,
                       cp_recording_open_files(names[0], names, NULL, files->len, &error), &error);
    return status;
}

void cp_cli_remove_scratch(CpScratch folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
    g_free(folder);
}

int cp_cli_take_run_recording(char **operands, const char *run, GPtrArray *recordings,
                              CpScratch *scratch)
{
    if (!operands[0] || operands[1])
        return cp_cli_fail(CP_EXIT_USAGE, "--recording needs one tarball or folder of results");
    const char *results = g_steal_pointer(&operands[0]);
    g_autofree char *ending = g_strconcat("/runs/", run, "/recording/", NULL);
    g_autofree char *inside = g_build_filename(results, ending, NULL);
    GError *error = NULL;
    CpRecording *recording = NULL;
    if (g_file_test(results, G_FILE_TEST_IS_DIR))
        recording = cp_recording_open(inside, &error);
    else if ((*scratch = g_dir_make_tmp("commsperf-report-XXXXXX", &error)) &&
             cp_unpack_folder(results, ending, *scratch, &error))
        recording = cp_recording_open(*scratch, &error);
    return keep(recordings, recording, &error);
}

void cp_cli_list_run_recordings(CpDocument *document, const CpResults *results)
{
    g_autoptr(CpTable) table =
        cp_table_new("Runs with a recording", "Run", "Benchmark", "Hosts", "In", NULL);
    g_autofree char *example = NULL;
    for (guint i = 0; i < results->runs->len; i++) {
        const CpRun *run = results->runs->pdata[i];
        const char *name = cp_fields_get(run->fields, "info.recording");
        if (!name || !run->source)
            continue;
        cp_table_add_row(table, CP_SEVERITY_NOTE);
        cp_table_add_text(table, name);
        cp_table_add_text(table, run->benchmark);
        cp_table_add_text(table, run->hosts);
        cp_table_add_text(table, run->source);
        if (!example) {
            g_autofree char *quoted = g_shell_quote(run->source);
            example =
                g_strdup_printf("commsperf report %s --recording %s -o FILE.html", quoted, name);
        }
    }
    if (!example)
        return;
    cp_cli_say("some runs have a recording; see one with: %s", example);
    CpSection *section = cp_document_add_section(document, "Recordings");
    cp_section_add_text(
        section, "These runs were profiled, which may have slowed them. Each has a timeline: %s",
        example);
    cp_section_add_table(section, g_steal_pointer(&table));
}

int cp_cli_draw_recordings(CpDocument *document, const GPtrArray *recordings,
                           const CpResults *benchmarks, const CpProfileView *view)
{
    int status = CP_EXIT_OK;
    for (guint i = 0; i < recordings->len; i++) {
        CpRecording *recording = recordings->pdata[i];
        g_autoptr(GError) error = NULL;
        g_autoptr(CpProfile) profile =
            cp_profile_recognise(recording->path) ? cp_profile_open(recording, &error) : NULL;
        if (profile)
            cp_report_profile(document, profile, view);
        if (error) {
            status = cp_cli_fail(CP_EXIT_USAGE, "%s", error->message);
            cp_document_add_verdict(document, CP_SEVERITY_FAILURE, "A profile was unreadable.");
        }
        /* A profiled program need not use collectives. */
        if ((!profile && !error) || !cp_trace_explain_emptiness(recording))
            cp_report_trace(document, recording, benchmarks);
    }
    return status;
}

typedef enum { EXPORT_CHROME, EXPORT_CSV, EXPORT_NONE } Export;

static Export find_export(const char *target, const char **path)
{
    static const char *const prefixes[] = {"chrome:", "csv:"}, *const endings[] = {".json", ".csv"};
    *path = target;
    for (Export format = 0; format < EXPORT_NONE; format++) {
        if (g_str_has_prefix(target, prefixes[format])) {
            *path += strlen(prefixes[format]);
            return format;
        }
    }
    const char *dot = strrchr(target, '.');
    for (Export format = 0; dot && format < EXPORT_NONE; format++)
        if (g_ascii_strcasecmp(dot, endings[format]) == 0)
            return format;
    return EXPORT_NONE;
}

gboolean cp_cli_is_export(const char *target)
{
    const char *path;
    return find_export(target, &path) != EXPORT_NONE;
}

static gboolean write_traces(CpRecording *recording, FILE *out, GError **error)
{
    g_autoptr(CpClocks) clocks = cp_clocks_join(recording);
    CpChrome *chrome = cp_chrome_begin(out, clocks);
    gboolean has_spans = cp_chrome_add_traces(chrome, recording);
    cp_chrome_end(chrome);
    if (!has_spans)
        g_set_error(error, CP_RECORDING_ERROR, CP_RECORDING_ERROR_INVALID,
                    "%s holds no operation with a start time; Inspector writes those only with "
                    "NCCL_INSPECTOR_DUMP_VERBOSE=1",
                    recording->path);
    return has_spans;
}

int cp_cli_export_recording(const GPtrArray *recordings, const char *target)
{
    const char *path;
    gboolean csv = find_export(target, &path) == EXPORT_CSV;
    CpRecording *recording = recordings->len == 1 ? recordings->pdata[0] : NULL;
    gboolean is_profile = recording && cp_profile_recognise(recording->path);
    if (csv && !is_profile)
        return cp_cli_fail(CP_EXIT_USAGE,
                           "%s: that is for one profile; 'commsperf convert' writes the records of "
                           "benchmarks and traces",
                           path);
    if (!recording)
        return cp_cli_fail(CP_EXIT_USAGE, "%s: a Chrome trace is made from one recording, not %u",
                           path, recordings->len);
    g_autoptr(GError) error = NULL;
    g_autoptr(CpProfile) profile = is_profile ? cp_profile_open(recording, &error) : NULL;
    if (error)
        return cp_cli_fail(CP_EXIT_USAGE, "%s", error->message);
    g_autoptr(CpOutfile) file = cp_outfile_open(path, &error);
    if (!file)
        return cp_cli_fail(CP_EXIT_FAILURE, "%s", error->message);
    for (guint i = 0; i < recording->problems->len; i++)
        cp_cli_say("%s", (const char *)recording->problems->pdata[i]);
    for (guint i = 0; profile && i < profile->notes->len; i++) {
        const CpProfileNote *note = profile->notes->pdata[i];
        if (note->hosts->len == 0)
            cp_cli_say("%s", note->text);
    }

    if (profile)
        (csv ? cp_profile_write_csv : cp_profile_write_chrome)(profile, cp_outfile_stream(file));
    if ((!profile && !write_traces(recording, cp_outfile_stream(file), &error)) ||
        !cp_outfile_commit(file, &error))
        return cp_cli_fail(CP_EXIT_FAILURE, "%s", error->message);
    return CP_EXIT_OK;
}
