/* Where the ranks may run, and whether that makes some of them take turns. */
#pragma once
#include "bench/ranks/session.h"

typedef struct {
    char binding[256]; /* the CPUs of each process on this machine: "0-3;4-7" */
    bool shared;       /* on any machine */
    CpError sharing;   /* says where, if so */
    bool confined;     /* some process has a single CPU */
} CpCores;

/* Together. */
void cp_cores_survey(const CpSession *session, int threads, CpCores *cores);
