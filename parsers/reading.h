/* Where a format puts what it finds in one file: runs, nodes, and word of what it had to leave. */
#pragma once
#include "results/backlog.h"

typedef struct {
    const char *path; /* for messages and the `source` column */
    CpBacklog *backlog;
    guint64 number;      /* among the files that share the backlog */
    GPtrArray *messages; /* NULL while there are none */
    gboolean unreadable;

    /* Private. */
    GArray *more_lines; /* with faults, past the first few */
    CpRun *part;
    CpDigest part_key;
} CpReading;

/* Borrows the run, and gives it this file as its source unless it has one. */
void cp_reading_add_run(CpReading *reading, CpRun *run);
void cp_reading_add_node(CpReading *reading, CpNode *node);

/* For files of flat records, where a run's rows may lie anywhere: the run that `key` stands for.
 * If *fresh, the caller fills in its columns. It lasts until the next call. */
CpRun *cp_reading_part(CpReading *reading, CpDigest key, gboolean *fresh);

/* Says "PATH:LINE: MESSAGE". A `line` of 0 is the whole file. */
void cp_reading_note(CpReading *reading, guint64 line, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same for a fault that makes the input count as unreadable. What was found is kept. */
void cp_reading_fail(CpReading *reading, guint64 line, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* For a run, or NULL, that a line which was left out may have belonged to. */
void cp_reading_mark_incomplete(CpRun *run);

/* For a run without its last line. */
void cp_reading_mark_cut(CpRun *run);

/* After the format has returned. */
void cp_reading_finish(CpReading *reading);
