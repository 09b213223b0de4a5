#include "config.h"
#include "trace/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/launch/background.h"
#include "core/launch/place.h"
#include "trace/tracer.h"

enum { BUFFER_BYTES = 256 << 10, SUFFIX_ROOM = 32, MAX_NAMESAKES = 100000 };

void cp_output_expand(const char *pattern, char *path)
{
    const size_t room = PATH_MAX - SUFFIX_ROOM;
    size_t length = 0;
    /* The program may change its directory before a rotation. */
    if (*pattern != '/' && getcwd(path, room - 1)) {
        length = strlen(path);
        path[length++] = '/';
    }
    for (; *pattern && length < room; pattern++) {
        if (*pattern != '%' || !pattern[1] || !strchr("ph%", pattern[1]))
            path[length++] = *pattern;
        else if (*++pattern == 'p')
            length += (size_t)snprintf(path + length, room - length, "%d", (int)getpid());
        else if (*pattern == 'h')
            length += (size_t)snprintf(path + length, room - length, "%s", cp_place_host().text);
        else
            path[length++] = '%';
    }
    path[length < room ? length : room] = '\0';
}

CpOutput *cp_output_new(const char *pattern, void (*add_header)(CpJsonl *, int64_t))
{
    CpOutput *output = calloc(1, sizeof *output + BUFFER_BYTES);
    if (!output)
        return NULL;
    output->lines = (CpJsonl){.buffer = (char *)(output + 1), .capacity = BUFFER_BYTES};
    output->epoch = 1;
    output->file = -1;
    output->regular = pattern != NULL; /* until opening shows otherwise */
    output->add_header = add_header;
    if (pattern)
        cp_output_expand(pattern, output->path);
    return output;
}

static bool open_file(CpOutput *output)
{
    struct stat existing;
    output->regular = stat(output->path, &existing) != 0 || S_ISREG(existing.st_mode);
    if (!output->regular) {
        output->file = open(output->path, O_WRONLY | O_APPEND | O_CLOEXEC);
        return output->file >= 0;
    }
    char *name = strrchr(output->path, '/'), *end = output->path + strlen(output->path);
    if (name && name > output->path) {
        *name = '\0';
        cp_place_make_folder(output->path);
        *name = '/';
    }
    for (int number = 2; number < MAX_NAMESAKES; number++) {
        output->file = open(output->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
        if (output->file >= 0)
            return true;
        if (errno != EEXIST || end + 16 > output->path + sizeof output->path)
            break;
        snprintf(end, 16, "-%d", number);
    }
    *end = '\0';
    return false;
}

static bool write_all(CpOutput *output)
{
    return (output->file >= 0 || open_file(output)) &&
           cp_background_write(output->file, output->lines.buffer, output->lines.length);
}

static void rotate(CpOutput *output)
{
    char older[PATH_MAX + 24], newer[PATH_MAX + 24];
    close(output->file);
    for (int number = (int)cp_trace_settings.files - 1; number > 0; number--) {
        snprintf(older, sizeof older, "%s.%d", output->path, number);
        snprintf(newer, sizeof newer, "%s.%d", output->path, number - 1);
        rename(number > 1 ? newer : output->path, older);
    }
    output->file = -1;
    output->file_bytes = 0;
    output->part++;
    output->epoch++;
}

static void give_up_lines(CpOutput *output)
{
    if (!output->complained)
        cp_trace_warn("cannot write %s: %s; records are dropped until that mends", output->path,
                      strerror(errno));
    output->complained = true;
    cp_pool_count_dropped(output->records);
    output->epoch++;
    /* Take back the part that fitted, which would end in half a line. */
    if (output->file >= 0 && output->regular && ftruncate(output->file, output->file_bytes) != 0)
        rotate(output);
}

void cp_output_flush(CpOutput *output)
{
    if (output->lines.length == 0)
        return;
    if (!*output->path || write_all(output))
        output->file_bytes += (int64_t)output->lines.length;
    else
        give_up_lines(output);
    output->lines.length = 0;
    output->records = 0;
    if (output->regular && output->file_bytes >= cp_trace_settings.file_bytes)
        rotate(output);
}

CpJsonl *cp_output_reserve(CpOutput *output)
{
    CpJsonl *lines = &output->lines;
    if (lines->capacity - lines->length < CP_OUTPUT_LINE_ROOM ||
        (output->regular &&
         output->file_bytes + (int64_t)lines->length >= cp_trace_settings.file_bytes))
        cp_output_flush(output);
    if (lines->length == 0 && output->file_bytes == 0)
        output->add_header(lines, output->part);
    return lines;
}
