/* Threads that start a piece of work together, one on each CPU. */
#pragma once
#include <sched.h>
#include <stdint.h>

#include "core/error.h"

typedef struct CpTeam CpTeam;

/* The caller is member 0. With others it is tied to the first of `cpus`, and stays so; alone it is
 * left where it is. `members` is at most the count of `cpus`. On failure: NULL. */
CpTeam *cp_team_start(const cpu_set_t *cpus, int members, CpError *error);
void cp_team_free(CpTeam *team); /* Accepts NULL. */

/* Runs `work` in each member. Returns the nanoseconds from the first start to the last end. */
int64_t cp_team_run(CpTeam *team, void (*work)(const void *context, int member),
                    const void *context);
