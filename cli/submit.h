/* Running a job script to its end, here or through sbatch. */
#pragma once
#include <glib.h>

typedef struct {
    gboolean through_sbatch;
    const char *resume; /* may be NULL */
} CpSubmission;

/* Passes the job's output to stderr, and a signal to the job. Returns the job's exit status, with
 * the path of its results in *results (which the caller frees) if it left any. */
int cp_submit_and_wait(const char *script, const CpSubmission *submission, char **results);
