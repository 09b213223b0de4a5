/* Logs: what benchmarks print, amid what launchers and users add. One log may hold many runs of
 * several tools. log.c deals with the additions, and a dialect with one tool's own lines. */
#pragma once
#include "parsers/reading.h"
#include "parsers/roster.h"
#include "parsers/text.h"

typedef struct CpDialect CpDialect;

/* The output of one process. Launchers that label their lines may interleave several. */
typedef struct {
    CpReading *reading;
    const CpText *text;
    gpointer state; /* the dialect's: zeroed when its turn comes, and kept from run to run */

    /* NULL between runs. A run starts as ok, and becomes truncated unless `ended` is set. */
    CpRun *run;
    CpRoster *roster;
    gboolean ended;
    char *trouble;              /* the launcher's first complaint */
    gboolean table_was_dropped; /* the dialect clears it when another table starts */

    /* Private. */
    const CpDialect *dialect;
    CpStatus trouble_status;
    gboolean trouble_came_late;
    gboolean size_was_split; /* so the next digits are the rest of it */
    guint64 doubted_line;
} CpLog;

struct CpDialect {
    gsize state_bytes;
    /* If the line is one with which this tool's output can start: where the tool's text begins. */
    const char *(*find_start)(const char *line);
    /* Optional: whether the line, printed by any rank, reports a failure of this tool. */
    gboolean (*reports_failure)(const char *line);
    /* Optional: whether a line that starts another tool's output is this one's imitation. */
    gboolean (*imitates)(CpLog *log, const char *line);
    /* Each line of its turn, without prefix and leading blanks. */
    void (*take)(CpLog *log, char *line);
    /* Optional: the last look at a run. */
    void (*close)(CpLog *log);
};

/* Closes the run before it. */
CpRun *cp_log_begin_run(CpLog *log, const char *tool, const char *backend);
void cp_log_close_run(CpLog *log);

/* Names a row that is left out, on stderr and in the run's warnings. */
void cp_log_drop_row(CpLog *log, guint64 line, const char *cause);

/* Names a table that is left out, once, and marks its run. */
void cp_log_drop_table(CpLog *log, const char *cause);

/* For a line that comes while no table is open: does the same if it is a row of figures. */
void cp_log_drop_headless_row(CpLog *log, const char *line);

/* Says that a line which describes the run is missing or garbled. */
void cp_log_doubt_labels(CpLog *log, const char *cause);

/* Whether the line holds a message of NCCL, UCX or Slurm. */
gboolean cp_log_has_intruder(const char *line);

/* The one word after `marker`, which `line` must hold. NULL, which is said, if there are more. */
char *cp_log_read_name(CpLog *log, const char *line, const char *marker);

/* "Pass", "Fail" or "N/A". */
gboolean cp_log_is_verdict(const char *word);

/* Where the last `count` words begin, if they are figures and one has decimals. Else NULL. Such a
 * line is a row that other output has run into. */
const char *cp_log_find_figures(const char *line, int count);

/* Names the current line as such a row. */
void cp_log_drop_overrun_row(CpLog *log);

/* Whether the current line has its ending. Without one, its last number may lack digits. */
gboolean cp_log_line_is_whole(const CpLog *log);

/* Where `marker` is in `line`, or the '#' before it. NULL if it is absent. */
const char *cp_log_find(const char *line, const char *marker);

/* Sets a field of the run to the word after `marker`, if that is in `line`. */
gboolean cp_log_take_fact(CpLog *log, const char *line, const char *marker, const char *field);
