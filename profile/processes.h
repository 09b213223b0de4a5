/* Follows the command and its descendants through /proc: CPU time, memory, waiting and I/O. */
#pragma once
#include <sys/types.h>

#include "profile/counters.h"

typedef struct CpProcesses CpProcesses;

/* NULL if memory runs out. */
CpProcesses *cp_processes_new(pid_t command, CpLog *log, CpCounters *counters);
void cp_processes_free(CpProcesses *processes); /* Accepts NULL. */

/* Takes a reading if one is due. */
void cp_processes_read(CpProcesses *processes, int64_t interval_ns);

/* Reaps the command, which must have ended, and takes the last reading, in which the command's
 * totals are exact. Returns its status as wait() gives it. */
int cp_processes_reap(CpProcesses *processes);
