#include "config.h"
#include "bench/ranks/absence.h"

#include <string.h>

static CpAbsence find_silent(const CpSession *session, const CpWhereabouts *all, bool *absent)
{
    CpAbsence absence = {.evidence = "no answer: stopped, dead or cut off"};
    bool remote_answer = false, remote_silence = false;
    for (int i = 0; i < session->processes; i++) {
        bool remote = strcmp(session->all[i].host, session->all[session->process].host) != 0;
        absent[i] = !all[i].answered;
        absence.count += absent[i];
        remote_answer |= remote && !absent[i];
        remote_silence |= remote && absent[i];
    }
    absence.hosts_certain = remote_answer || !remote_silence;
    if (!absence.hosts_certain && session->nodes > 2)
        return (CpAbsence){.evidence = "no other host answers"};
    return absence;
}

/* A rank that waits for a late one is behind too, but it polls, where the cause often sleeps. */
static CpAbsence find_late(int processes, const CpWhereabouts *all, uint64_t last, bool *absent)
{
    int behind = 0, behind_asleep = 0, asleep = 0;
    for (int i = 0; i < processes; i++) {
        asleep += all[i].asleep;
        behind += all[i].position == last;
        behind_asleep += all[i].position == last && all[i].asleep;
    }
    bool sleep_tells = behind_asleep > 0 && asleep < processes;
    for (int i = 0; i < processes; i++)
        absent[i] = all[i].position == last && (all[i].asleep || !sleep_tells);
    if (sleep_tells)
        return (CpAbsence){behind_asleep, "blocked while the others poll", true, NULL};
    if (behind < processes)
        return (CpAbsence){behind, "behind the others", true, NULL};
    return (CpAbsence){.evidence = "every rank is inside it, which points to the network"};
}

CpAbsence cp_absence_find(const CpSession *session, const CpWhereabouts *all, bool *absent)
{
    const CpWhereabouts *last = &all[session->process];
    bool all_answered = true;
    for (int i = 0; i < session->processes; i++) {
        all_answered &= all[i].answered;
        if (all[i].answered && all[i].position < last->position)
            last = &all[i];
    }
    CpAbsence absence = all_answered ? find_late(session->processes, all, last->position, absent)
                                     : find_silent(session, all, absent);
    absence.activity = last->activity;
    return absence;
}
