/* Writes one .profile file. Not thread-safe. */
#pragma once
#include <stddef.h>

#include "core/error.h"
#include "core/profile_format.h"

typedef struct CpLog CpLog;

/* Creates a file of a new name in `folder`. With `says_notes`, notes also go to stderr.
 * On failure: NULL, with `error` set. */
CpLog *cp_log_open(const char *folder, const char *kind, bool says_notes, CpError *error);

const char *cp_log_path(const CpLog *log);

/* A tail that is too long for one record is cut. */
void cp_log_write(CpLog *log, CpRecordType type, int64_t time_ns, const void *body,
                  size_t body_bytes, const void *tail, size_t tail_bytes);
void cp_log_write_text(CpLog *log, CpRecordType type, int64_t time_ns, const void *body,
                       size_t body_bytes, const char *text);

void cp_log_fact(CpLog *log, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Names a source that is missing, forbidden or incomplete, with the remedy. */
void cp_log_note(CpLog *log, const char *source, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* After this, what was written survives a kill. */
void cp_log_flush(CpLog *log);

/* Frees the log. False if any write failed; the file then holds what came before. */
bool cp_log_close(CpLog *log, CpError *error);
