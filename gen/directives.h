#pragma once
#include "gen/job.h"

/* Appends the job's #SBATCH lines. On failure: FALSE, with `error` set. */
gboolean cp_directives_write(const CpJob *job, GString *script, GError **error);
