/* What our benchmarks say, whether as `#@` lines or in a record file: docs/benchmark-output.md. */
#pragma once
#include "parsers/reading.h"

typedef struct {
    const char *name, *value; /* the value is NULL for an empty cell */
} CpWord;

typedef struct {
    gboolean ended, refused;
    CpRows *provisional;
} CpEvents; /* start zeroed for each run */

/* Applies one line to `run`, which starts as ok at its `begin`. Faults are named at `line`. */
void cp_events_apply(CpEvents *events, CpRun *run, const char *kind, const CpWord *words,
                     gsize count, CpReading *reading, guint64 line);

/* Before the run is handed on. Leaves `events` zeroed. */
void cp_events_close(CpEvents *events, CpRun *run);
