/* Builds a recording's lists of hosts, processes and communicators as its files are read. */
#pragma once
#include "recording/recording.h"

typedef struct CpRegistry CpRegistry;

/* Makes the recording's lists, which own what is added to them. */
CpRegistry *cp_registry_new(CpRecording *recording);
void cp_registry_free(CpRegistry *registry);

/* Keeps each host's earliest anchor. */
const CpRecordedHost *cp_registry_add_host(CpRegistry *registry, const CpRecordedHost *anchor);

/* The process with the host, backend, pid and start of `like`, which is copied if it is new.
 * After cp_registry_finish, these two add nothing, and may return NULL. */
CpTraceProcess *cp_registry_process(CpRegistry *registry, const CpTraceProcess *like);
CpTraceMember *cp_registry_member(CpRegistry *registry, CpTraceProcess *process, const char *comm,
                                  gint64 rank);

/* Notes a sign of life. */
static inline void cp_registry_see(CpTraceProcess *process, gint64 time_ns)
{
    if (time_ns == CP_NO_INTEGER)
        return;
    if (process->started_ns == CP_NO_INTEGER || time_ns < process->started_ns)
        process->started_ns = time_ns;
    process->last_ns = MAX(process->last_ns, time_ns);
}

/* Notes that an operation had finished by then. */
static inline void cp_registry_see_progress(CpTraceProcess *process, gint64 time_ns)
{
    if (time_ns <= process->active_ns)
        return;
    if (process->active_ns != CP_NO_INTEGER)
        process->longest_pause_ns = MAX(process->longest_pause_ns, time_ns - process->active_ns);
    process->active_ns = time_ns;
}

/* Sorts the lists, and works out what needs all the files: sizes and job ranks. */
void cp_registry_finish(CpRegistry *registry);
