#include "config.h"
#include "profile/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/launch/background.h"
#include "core/launch/place.h"

struct CpLog {
    int fd, failure;
    bool says_notes;
    char path[PATH_MAX];
    size_t length;
    char buffer[2 * CP_PROFILE_MAX_RECORD_BYTES];
};

CpLog *cp_log_open(const char *folder, const char *kind, bool says_notes, CpError *error)
{
    CpHostName host = cp_place_host();
    CpLog *log = calloc(1, sizeof *log);
    if (!log) {
        cp_error_set(error, "out of memory");
        return NULL;
    }
    /* Containers on one host can have the same process ids. */
    int attempt = 0;
    do {
        snprintf(log->path, sizeof log->path, "%s/%s.%d.%d.%s" CP_PROFILE_SUFFIX, folder, host.text,
                 (int)getpid(), attempt++, kind);
        log->fd = open(log->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (log->fd < 0 && errno == EEXIST);
    if (log->fd < 0) {
        cp_error_set(error, "cannot write in %s: %s", folder, strerror(errno));
        free(log);
        return NULL;
    }
    log->says_notes = says_notes;
    memcpy(log->buffer, CP_PROFILE_MAGIC, CP_PROFILE_MAGIC_BYTES);
    log->length = CP_PROFILE_MAGIC_BYTES;
    cp_log_fact(log, "host", "%s", host.text);
    cp_log_fact(log, "pid", "%d", (int)getpid());
    return log;
}

const char *cp_log_path(const CpLog *log)
{
    return log->path;
}

void cp_log_write(CpLog *log, CpRecordType type, int64_t time_ns, const void *body,
                  size_t body_bytes, const void *tail, size_t tail_bytes)
{
    size_t tail_room = CP_PROFILE_MAX_RECORD_BYTES - sizeof(CpRecordHead) - body_bytes;
    if (tail_bytes > tail_room)
        tail_bytes = tail_room - 1; /* the padding then ends a text */
    size_t bytes = (sizeof(CpRecordHead) + body_bytes + tail_bytes + 7) & ~(size_t)7;
    if (log->length + bytes > sizeof log->buffer)
        cp_log_flush(log);

    char *record = log->buffer + log->length;
    const CpRecordHead head = {.type = type, .bytes = (uint32_t)bytes, .time_ns = time_ns};
    memset(record + bytes - 8, 0, 8);
    memcpy(record, &head, sizeof head);
    if (body_bytes)
        memcpy(record + sizeof head, body, body_bytes);
    if (tail_bytes)
        memcpy(record + sizeof head + body_bytes, tail, tail_bytes);
    log->length += bytes;
}

void cp_log_write_text(CpLog *log, CpRecordType type, int64_t time_ns, const void *body,
                       size_t body_bytes, const char *text)
{
    cp_log_write(log, type, time_ns, body, body_bytes, text, strlen(text) + 1);
}

__attribute__((format(printf, 4, 0))) static void
write_pair(CpLog *log, CpRecordType type, const char *key, const char *format, va_list arguments)
{
    char text[1024];
    int prefix = snprintf(text, sizeof text, "%s=", key);
    vsnprintf(text + prefix, sizeof text - prefix, format, arguments);
    cp_log_write_text(log, type, cp_clock_now_ns(), NULL, 0, text);
    if (type == CP_RECORD_NOTE && log->says_notes)
        fprintf(stderr, "commsperf: %s: %s\n", key, text + prefix);
}

void cp_log_fact(CpLog *log, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_pair(log, CP_RECORD_FACT, key, format, arguments);
    va_end(arguments);
}

void cp_log_note(CpLog *log, const char *source, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_pair(log, CP_RECORD_NOTE, source, format, arguments);
    va_end(arguments);
}

/* Nothing follows a failed write, so that the file never has a hole. */
void cp_log_flush(CpLog *log)
{
    if (!log->failure && !cp_background_write(log->fd, log->buffer, log->length))
        log->failure = errno;
    log->length = 0;
}

bool cp_log_close(CpLog *log, CpError *error)
{
    cp_log_flush(log);
    if (close(log->fd) != 0 && !log->failure)
        log->failure = errno;
    bool complete = !log->failure || cp_error_set(error, "the recording is incomplete: %s: %s",
                                                  log->path, strerror(log->failure));
    free(log);
    return complete;
}
