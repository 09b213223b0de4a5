/* Turns a source's readings into records: only what changed is written. */
#pragma once
#include "profile/log.h"

typedef struct CpCounters CpCounters;

/* NULL if memory runs out. */
CpCounters *cp_counters_new(CpLog *log);
void cp_counters_free(CpCounters *counters); /* Accepts NULL. */

/* Around each reading of a source; `since_ns` is the time of its previous one. */
void cp_counters_begin(CpCounters *counters, int64_t since_ns, int64_t now_ns);
void cp_counters_end(CpCounters *counters);

/* A level, or a total that began before the recording: its first reading counts as zero. */
void cp_counters_read(CpCounters *counters, CpHostMetric metric, const char *subject,
                      int64_t value);

/* A total that began within the recording. A reading below an earlier one is ignored. */
void cp_counters_reach(CpCounters *counters, CpHostMetric metric, const char *subject,
                       int64_t total);

void cp_counters_add(CpCounters *counters, CpHostMetric metric, const char *subject,
                     int64_t amount);

/* Frees what is kept of a series whose subject is gone. */
void cp_counters_forget(CpCounters *counters, CpHostMetric metric, const char *subject);
