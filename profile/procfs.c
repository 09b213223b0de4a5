#include "config.h"
#include "profile/procfs.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { READ_BYTES = 8192 };

static bool read_all(CpProcText *text, int fd)
{
    for (text->length = 0;;) {
        if (text->capacity - text->length < READ_BYTES) {
            size_t capacity = 2 * (text->capacity + READ_BYTES);
            char *bytes = realloc(text->bytes, capacity);
            if (!bytes)
                return false;
            text->bytes = bytes;
            text->capacity = capacity;
        }
        ssize_t got = read(fd, text->bytes + text->length, text->capacity - text->length - 1);
        if (got <= 0) {
            text->bytes[text->length] = '\0';
            return got == 0;
        }
        text->length += (size_t)got;
    }
}

char *cp_procfs_read(CpProcText *text, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    bool whole = read_all(text, fd);
    close(fd);
    return whole ? text->bytes : NULL;
}

void cp_procfs_numbers(const char *text, int64_t *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtoll(text, &end, 10);
        text = end;
    }
}

int64_t cp_procfs_field(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)); at++)
        if (at == text || at[-1] == '\n')
            return strtoll(at + strlen(key), NULL, 10);
    return 0;
}

int64_t cp_procfs_tick_ns(void)
{
    return 1000000000 / sysconf(_SC_CLK_TCK);
}
