/* Works out, from a roll call, which processes the others are waiting for. */
#pragma once
#include "bench/ranks/rollcall.h"

typedef struct {
    int count;            /* 0 if it cannot be known */
    const char *evidence; /* or why it cannot */
    bool hosts_certain;   /* false if a firewall would look the same */
    const char *activity; /* of the process that is furthest behind */
} CpAbsence;

/* Sets an entry of `absent` for each process. */
CpAbsence cp_absence_find(const CpSession *session, const CpWhereabouts *all, bool *absent);
