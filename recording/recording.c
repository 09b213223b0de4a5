/* Finds a recording's files, and streams their lines to the reader of their format. */
#include "config.h"
#include "recording/recording.h"

#include <errno.h>
#include <stdio.h>

#include "core/launch/place.h"
#include "recording/format.h"

enum { HEAD_BYTES = 4096, READ_BYTES = 1 << 16, MAX_LINE_BYTES = 1 << 20 };

typedef struct {
    char *path;
    GBytes *contents; /* NULL for a file on disk */
    const CpTraceFormat *format;
    gint64 bytes; /* that the first pass saw, since the file may still be growing */
    /* From the first line of one of our traces; they put the files in order. */
    const char *host, *backend;
    gint64 started_ns, pid, part;
} File;

struct CpRecordingFiles {
    GArray *list; /* of File */
    CpRegistry *registry;
};

G_DEFINE_QUARK(cp - recording - error - quark, cp_recording_error)

static const char *skip_blank_start(const char *text, const char *end)
{
    if (end - text >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    while (text < end && g_ascii_isspace(*text))
        text++;
    return text;
}

static const CpTraceFormat *find_format(const char *head, gsize length)
{
    static const CpTraceFormat *const formats[] = {&cp_format_commsperf, &cp_format_inspector,
                                                   &cp_format_comma};
    const char *end = head + MIN(length, HEAD_BYTES), *line = skip_blank_start(head, end);
    if (line == end || *line != '{')
        return NULL;
    const char *newline = memchr(line, '\n', (gsize)(end - line));
    gssize line_length = (newline ? newline : end) - line;
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        for (gsize k = 0; k < G_N_ELEMENTS(formats[i]->marks) && formats[i]->marks[k][0]; k++)
            if (g_strstr_len(line, line_length, formats[i]->marks[k][0]) &&
                g_strstr_len(line, line_length, formats[i]->marks[k][1]))
                return formats[i];
    return NULL;
}

gboolean cp_recording_recognise_head(const char *head, gsize length)
{
    return find_format(head, length) != NULL;
}

static FILE *open_file(const File *file)
{
    gsize size;
    if (!file->contents)
        return fopen(file->path, "re");
    gconstpointer data = g_bytes_get_data(file->contents, &size);
    return fmemopen((void *)data, size, "r");
}

/* -1, with errno set, if it cannot be read. */
static gssize read_head(const File *file, char *head)
{
    FILE *stream = open_file(file);
    if (!stream)
        return -1;
    gsize length = fread(head, 1, HEAD_BYTES, stream);
    fclose(stream);
    return (gssize)length;
}

/* The regular files at the top of a folder, or the file itself: reading would use up a pipe. */
static GPtrArray *list_paths(const char *path, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_add(paths, g_strdup(path));
        return g_steal_pointer(&paths);
    }
    g_autoptr(GDir) folder = g_dir_open(path, 0, error);
    if (!folder)
        return NULL;
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        if (g_file_test(child, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_steal_pointer(&child));
    }
    return g_steal_pointer(&paths);
}

gboolean cp_recording_recognise(const char *path)
{
    g_autoptr(GPtrArray) paths = list_paths(path, NULL);
    for (guint i = 0; paths && i < paths->len; i++) {
        char head[HEAD_BYTES];
        gssize length = read_head(&(File){.path = paths->pdata[i]}, head);
        if (length > 0 && find_format(head, (gsize)length))
            return TRUE;
    }
    return FALSE;
}

static void clear_file(gpointer data)
{
    File *file = data;
    g_free(file->path);
    g_clear_pointer(&file->contents, g_bytes_unref);
}

static CpRecording *new_recording(const char *path)
{
    CpRecording *recording = g_new0(CpRecording, 1);
    recording->path = g_strdup(path);
    recording->problems = g_ptr_array_new_with_free_func(g_free);
    recording->files = g_new(struct CpRecordingFiles, 1);
    recording->files->list = g_array_new(FALSE, FALSE, sizeof(File));
    g_array_set_clear_func(recording->files->list, clear_file);
    recording->files->registry = cp_registry_new(recording);
    return recording;
}

void cp_recording_free(CpRecording *recording)
{
    if (!recording)
        return;
    cp_registry_free(recording->files->registry);
    g_array_unref(recording->files->list);
    g_free(recording->files);
    g_ptr_array_unref(recording->problems);
    g_free(recording->path);
    g_free(recording);
}

/* Passes over a file that is no trace. */
static gboolean add_file(CpRecording *recording, const char *path, GBytes *contents, GError **error)
{
    File file = {.path = (char *)path, .contents = contents, .bytes = G_MAXINT64};
    char head[HEAD_BYTES];
    gssize length = read_head(&file, head);
    if (length < 0)
        g_ptr_array_add(recording->problems,
                        g_strdup_printf("cannot read %s: %s", path, g_strerror(errno)));
    if (length <= 0 || !(file.format = find_format(head, (gsize)length)))
        return TRUE;

    const char *start = skip_blank_start(head, head + length);
    json_auto_t *line =
        json_loadb(start, (gsize)(head + length - start), JSON_DISABLE_EOF_CHECK, NULL);
    if (file.format == &cp_format_commsperf) {
        gint64 version = cp_line_integer(line, "format", G_MAXINT);
        if (version > CP_RECORDING_FORMAT) {
            g_set_error(error, CP_RECORDING_ERROR, CP_RECORDING_ERROR_INVALID,
                        "%s:1: a recording of format %d, and this release reads up to %d; use a "
                        "newer commsperf",
                        path, (int)version, CP_RECORDING_FORMAT);
            return FALSE;
        }
        file.host = cp_line_text(line, "host");
        file.backend = cp_line_text(line, "backend");
        file.started_ns = cp_line_integer(line, "started_ns", CP_TRACE_MAX_TIME_NS);
        file.pid = cp_line_integer(line, "pid", G_MAXINT);
        file.part = cp_line_integer(line, "part", G_MAXINT);
    }
    file.path = g_strdup(path);
    file.contents = contents ? g_bytes_ref(contents) : NULL;
    g_array_append_val(recording->files->list, file);
    return TRUE;
}

static int compare_parts(const File *a, const File *b)
{
    int order = g_strcmp0(a->host, b->host);
    const gint64 left[] = {a->started_ns, a->pid, a->part};
    const gint64 right[] = {b->started_ns, b->pid, b->part};
    for (gsize i = 0; i < G_N_ELEMENTS(left) && !order; i++)
        order = (left[i] > right[i]) - (left[i] < right[i]);
    return order ? order : g_strcmp0(a->backend, b->backend);
}

static int compare_files(gconstpointer a, gconstpointer b)
{
    int order = compare_parts(a, b);
    return order ? order : strcmp(((const File *)a)->path, ((const File *)b)->path);
}

static gboolean read_line(CpReading *reading, const File *file, const char *text, const char *end)
{
    text = skip_blank_start(text, end);
    while (end > text && g_ascii_isspace(end[-1]))
        end--;
    gsize length = (gsize)(end - text);
    if (length == 0 || (file->format->read_text && file->format->read_text(reading, text, length)))
        return TRUE;
    json_auto_t *line = json_loadb(text, length, 0, NULL);
    return line && file->format->read(reading, line);
}

typedef struct {
    gint64 lines, damaged, first_damaged;
    gboolean is_overlong; /* the line in hand, whose start has been thrown away */
} Progress;

/* Returns the start of the line that is not yet whole. */
static const char *read_whole_lines(CpReading *reading, const File *file, const char *text,
                                    const char *end, Progress *progress)
{
    for (const char *stop; (stop = memchr(text, '\n', (gsize)(end - text))); text = stop + 1) {
        progress->lines++;
        if ((progress->is_overlong || !read_line(reading, file, text, stop)) &&
            progress->damaged++ == 0)
            progress->first_damaged = progress->lines;
        progress->is_overlong = FALSE;
    }
    return text;
}

/* `buffer` has MAX_LINE_BYTES. */
static Progress read_stream(CpReading *reading, File *file, FILE *stream, char *buffer)
{
    Progress progress = {0};
    gint64 bytes = 0;
    gsize held = 0;
    for (;;) {
        gsize wanted = (gsize)MIN(file->bytes - bytes, READ_BYTES);
        gsize got = fread(buffer + held, 1, MIN(wanted, MAX_LINE_BYTES - held), stream);
        if (got == 0)
            break;
        bytes += (gint64)got;
        const char *end = buffer + held + got;
        const char *rest = read_whole_lines(reading, file, buffer, end, &progress);
        progress.is_overlong |= end - rest == MAX_LINE_BYTES;
        held = progress.is_overlong ? 0 : (gsize)(end - rest);
        memmove(buffer, rest, held);
    }
    /* A last line without its end is what a kill leaves, and no damage. */
    read_line(reading, file, buffer, buffer + held);
    file->bytes = bytes;
    return progress;
}

static void read_file(CpRecording *recording, File *file, CpReading *reading, char *buffer)
{
    g_autofree char *name = g_filename_display_basename(file->path);
    reading->file_name = g_intern_string(name);
    reading->process = NULL;
    FILE *stream = open_file(file);
    Progress progress = stream ? read_stream(reading, file, stream, buffer) : (Progress){0};
    if (!stream || ferror(stream))
        g_ptr_array_add(recording->problems,
                        g_strdup_printf("cannot read %s: %s", file->path, g_strerror(errno)));
    if (stream)
        fclose(stream);
    if (progress.damaged && reading->first_pass)
        g_ptr_array_add(recording->problems,
                        g_strdup_printf("%s:%" G_GINT64_FORMAT
                                        ": passed over a damaged line (%" G_GINT64_FORMAT
                                        " in this file)",
                                        file->path, progress.first_damaged, progress.damaged));
}

static void read_files(CpRecording *recording, CpTraceVisitor *visit, gpointer data)
{
    g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(CpTraceEvent));
    CpReading reading = {.registry = recording->files->registry,
                         .first_pass = !visit,
                         .listed = listed,
                         .visit = visit,
                         .data = data};
    g_autofree char *buffer = g_malloc(MAX_LINE_BYTES);
    GArray *files = recording->files->list;
    for (guint i = 0; i < files->len; i++) {
        File *file = &g_array_index(files, File, i);
        gboolean is_copy = i > 0 && file->backend && compare_parts(file - 1, file) == 0;
        if (!is_copy)
            read_file(recording, file, &reading, buffer);
        else if (reading.first_pass)
            g_ptr_array_add(recording->problems, g_strdup_printf("passed over %s, a copy of %s",
                                                                 file->path, file[-1].path));
    }
    cp_templates_free(reading.templates);
}

CpRecording *cp_recording_open_files(const char *path, const char *const *names,
                                     GBytes *const *contents, gsize count, GError **error)
{
    g_autoptr(CpRecording) recording = new_recording(path);
    for (gsize i = 0; i < count; i++)
        if (!add_file(recording, names[i], contents ? contents[i] : NULL, error))
            return NULL;
    g_array_sort(recording->files->list, compare_files);
    read_files(recording, NULL, NULL);
    cp_registry_finish(recording->files->registry);
    if (recording->hosts->len)
        return g_steal_pointer(&recording);

    if (recording->problems->len)
        g_set_error_literal(error, CP_RECORDING_ERROR, CP_RECORDING_ERROR_INVALID,
                            recording->problems->pdata[0]);
    else
        g_set_error(error, CP_RECORDING_ERROR, CP_RECORDING_ERROR_INVALID,
                    "%s holds no trace; expected the files of 'commsperf trace', CoMMA or NCCL's "
                    "Inspector",
                    path);
    return NULL;
}

CpRecording *cp_recording_open(const char *path, GError **error)
{
    g_autoptr(GPtrArray) paths = list_paths(path, error);
    return paths ? cp_recording_open_files(path, (const char *const *)paths->pdata, NULL,
                                           paths->len, error)
                 : NULL;
}

void cp_recording_each_event(CpRecording *recording, CpTraceVisitor *visit, gpointer data)
{
    read_files(recording, visit, data);
}
