/* The writer thread, which turns a process's events into its trace. Each of the two libraries has
 * its own. Nothing here is for the hot path: that needs only trace/pool.h. */
#pragma once
#include "trace/pool.h"
#include "trace/settings.h"

typedef struct {
    const char *backend; /* "nccl" or "mpi" */
    const char *library;
    int64_t rank; /* in the job, or CP_NO_INTEGER */
    CpJudge *judge;
} CpTracer;

/* Valid after cp_tracer_start. */
extern CpTraceSettings cp_trace_settings __attribute__((visibility("hidden")));

/* Call it once. If it fails, it has said why, and the pool must not be used. */
bool cp_tracer_start(const CpTracer *tracer);

/* Waits, for a few seconds at most, until all that has finished is in the files. */
void cp_tracer_flush(void);

/* The same, and ends the trace. Also runs when the process exits. */
void cp_tracer_stop(void);
