/* One run of one benchmark. A record (a CSV row) is a run's columns beside one of its rows. */
#pragma once
#include "core/status.h"
#include "results/fields.h"
#include "results/rows.h"

/* The run owns its texts (g_free). An empty cell is NULL or CP_NO_INTEGER. */
typedef struct {
    char *id;     /* the `run` column; derived from content */
    char *launch; /* equal for runs that shared their processes */
    char *job;    /* equal for the runs and nodes of one job */
    char *name, *source, *tool, *system;
    char *started; /* UTC, as 2027-01-02T18:00:00Z */
    char *hosts;   /* a host list (core/hostlist.h), in rank order */
    char *benchmark, *backend;
    gint64 nodes, ranks, repetition;
    char *detail;   /* why the status is not ok */
    char *warnings; /* reasons to distrust the figures, joined by "; " */
    CpStatus status;
    /* "env.NAME" and "param.NAME" were set for the run; "info.NAME" was observed: versions,
     * hardware, transport, the command. */
    CpFields *fields;
    CpRows *rows;
} CpRun;

extern const CpColumn cp_run_columns[]; /* all but status, fields and rows; ends with NULL name */

/* Empty, and truncated until its maker says otherwise. */
CpRun *cp_run_new(void);
CpRun *cp_run_ref(CpRun *run);
void cp_run_unref(CpRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpRun, cp_run_unref)

/* Replaces one of a run's texts with a copy of `value`, which may be NULL. */
void cp_run_set_text(char **cell, const char *value);

/* Takes `status`, and with it `detail`, if it is worse news than the run's own. From best to worst:
 * skipped, ok, truncated, timeout, failed, wrong. */
void cp_run_worsen(CpRun *run, CpStatus status, const char *detail);

/* Adds to `warnings`, unless it is there already. */
void cp_run_warn(CpRun *run, const char *warning);

/* Lets `change` edit each row. */
void cp_run_change_rows(CpRun *run, void (*change)(CpMeasurement *row, gconstpointer data),
                        gconstpointer data);
