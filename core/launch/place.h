/* Where and when this process runs: what the tracers and the commands that start them share. */
#pragma once
#include <stdbool.h>

#include "core/jsonl.h"

#define CP_TRACE_FOLDER_VARIABLE "COMMSPERF_TRACE_DIR"
enum { CP_RECORDING_FORMAT = 1 };

typedef struct {
    char text[256];
} CpHostName;

CpHostName cp_place_host(void);

/* The rank that a launcher gave this process, or CP_NO_INTEGER. */
int64_t cp_place_rank(void);

/* Adds the format version and this host's clock anchor to a line. */
void cp_place_add_anchor(CpJsonl *line);

/* As mkdir -p. On failure: false, with errno set. */
bool cp_place_make_folder(const char *path);
