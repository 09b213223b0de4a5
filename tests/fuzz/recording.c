/* Traces of all three formats, through every analysis. A form feed separates the files. */
#include "config.h"

#include "analysis/trace/replay.h"
#include "recording/chrome.h"
#include "report/trace/sections.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_FILES = 4 };

static void check_chrome(CpRecording *recording)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    g_autoptr(CpClocks) clocks = cp_clocks_join(recording);
    CpChrome *chrome = cp_chrome_begin(out, clocks);
    cp_chrome_add_traces(chrome, recording);
    cp_chrome_end(chrome);
    fclose(out);
    json_auto_t *parsed = json_loadb(text, length, 0, NULL);
    g_assert_nonnull(parsed);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[MAX_FILES] = {"a", "b", "c", "d"};
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t at = 0; at < size && files->len < MAX_FILES;) {
        const uint8_t *end = memchr(data + at, '\f', size - at);
        size_t length = end ? (size_t)(end - data) - at : size - at;
        g_ptr_array_add(files, g_bytes_new(data + at, length));
        at += length + 1;
    }
    g_autoptr(CpRecording) recording =
        cp_recording_open_files("job", names, (GBytes **)files->pdata, files->len, NULL);
    if (!recording)
        return 0;
    g_autoptr(CpDocument) document = cp_document_new("");
    g_autoptr(GArray) tallies = cp_tallies_collect(recording);
    g_autoptr(GPtrArray) notes = cp_findings_new();
    cp_report_trace(document, recording, NULL);
    g_free(cp_replay_write_testset(tallies, &(CpReplayOptions){.max_sizes = 2}, notes));
    check_chrome(recording);
    return 0;
}
