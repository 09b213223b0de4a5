/* The job script: settings and plan as Bash, followed by the runtime of scripts/job/. */
#pragma once
#include "gen/job.h"

typedef struct {
    const char *bin;         /* the folder of the built-in benchmarks */
    gboolean verbose;        /* the job prints each launcher's command line */
    gboolean test_report;    /* junit.xml is also left beside the tarball */
    gboolean append_sources; /* the configuration files follow the script, as comments */
} CpScriptOptions;

/* The caller frees the result. On failure: NULL, with `error` set. */
char *cp_script_write(const CpJob *job, const CpScriptOptions *options, GError **error);
