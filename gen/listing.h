#pragma once
#include "gen/job.h"

/* For people: each setting with its file and line, the runs, and what was left out.
 * The caller frees the result. */
char *cp_listing_write(const CpJob *job);
