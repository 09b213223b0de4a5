/* Explains the slow links of one matrix by as few causes as fit them. */
#pragma once
#include "analysis/diagnose/matrix.h"

typedef enum {
    CP_FAULT_GROUP,   /* hosts that are fine together and slow with the others */
    CP_FAULT_HOST,    /* slow with partners that are each fast elsewhere */
    CP_FAULT_LINK,    /* two hosts, slow only with each other */
    CP_FAULT_ONCE,    /* one direction of a link, which was not measured again */
    CP_FAULT_UNCLEAR, /* a host that looks slow, on too little evidence */
} CpFaultKind;

typedef enum { CP_WAY_BOTH, CP_WAY_SENDING, CP_WAY_RECEIVING } CpWay;

typedef struct {
    CpFaultKind kind;
    GPtrArray *hosts; /* interned names */
    double speed;     /* on the matrix's scale */
    CpWay way;        /* of the first host */
    guint partners;   /* how many pairs show it */
} CpFault;

/* A slowdown must pass both `tolerance` and what noise would give, once in a thousand times, to
 * any of the hosts or pairs of `matrices` such matrices. Returns a GArray of CpFault. */
GArray *cp_faults_find(const CpMatrix *matrix, double tolerance, guint matrices);

/* The speed below which a host with the usual count of partners is a fault. */
double cp_faults_host_limit(const CpMatrix *matrix, double tolerance, guint matrices);

/* How many standard deviations chance reaches, once in a thousand times, in `tests` tests. */
double cp_faults_chance_limit(double tests);
