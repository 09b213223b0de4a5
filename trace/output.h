/* One of a tracer's files: buffered, rotated, and whole lines only, whatever the disk does. */
#pragma once
#include <limits.h>

#include "core/jsonl.h"

enum { CP_OUTPUT_LINE_ROOM = 4096 };

typedef struct {
    CpJsonl lines;
    int64_t records; /* in `lines`; the caller counts them, and a failed write drops them */
    uint64_t epoch;  /* grows when earlier lines may be out of a reader's reach */

    char path[PATH_MAX];
    int file;
    bool regular, complained;
    int64_t file_bytes, part;
    void (*add_header)(CpJsonl *lines, int64_t part);
} CpOutput;

/* In `pattern`, %p is the process id and %h the host. An existing file is kept, and the new one
 * gets a numbered name. A NULL pattern discards the lines. NULL only if memory runs out. */
CpOutput *cp_output_new(const char *pattern, void (*add_header)(CpJsonl *, int64_t));

void cp_output_flush(CpOutput *output);

/* Room for CP_OUTPUT_LINE_ROOM bytes. May change the epoch. */
CpJsonl *cp_output_reserve(CpOutput *output);

/* Writes `pattern` into `path` (PATH_MAX) as an absolute path. */
void cp_output_expand(const char *pattern, char *path);
