/* The lines of a trace (docs/recording.md), with sampling and totals. For the writer thread. */
#pragma once
#include "trace/tracer.h"

/* Chooses the files, from the settings. False if memory runs out. */
bool cp_lines_create(const CpTracer *tracer);

void cp_lines_add_finished(const CpTracedEvent *event, const CpOutcome *outcome);

/* `type` is "open" or "unfinished". */
void cp_lines_add_unfinished(const char *type, const CpWatch *watch, int64_t now_ns);

/* Only if the file does not have its present state yet. */
void cp_lines_add_comm(CpTracedComm *comm, bool closed);

/* `type` is "heartbeat" or "end". */
void cp_lines_add_heartbeat(const char *type, int64_t now_ns);

void cp_lines_summarise(int64_t now_ns, int64_t longest_wait_ns);
void cp_lines_flush(void);
