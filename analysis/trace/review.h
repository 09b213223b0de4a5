/* Everything that a trace has to say: see docs/trace.md. */
#pragma once
#include "analysis/table.h"
#include "analysis/trace/lateness.h"
#include "recording/tally.h"

#define CP_TRACE_NO_PROCESS                                                                        \
    "no process started MPI or NCCL with the tracer loaded. It needs a dynamically linked MPI or " \
    "NCCL 2.23 or later, a launcher that passes the environment on, and a folder that the ranks "  \
    "can write in"

typedef struct {
    GArray *tallies;      /* of CpTally */
    GArray *latenesses;   /* of CpLateness */
    CpFindings *findings; /* stuck operations, late ranks, and gaps in the trace */
    char *summary;        /* a sentence on what was traced */
} CpTraceReview;

CpTraceReview *cp_trace_review(CpRecording *recording);
void cp_trace_review_free(CpTraceReview *review);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpTraceReview, cp_trace_review_free)

/* Each has at most `limit` rows. The caller frees it. */
CpTable *cp_trace_review_operations(const CpTraceReview *review, guint limit);
CpTable *cp_trace_review_ranks(const CpTraceReview *review, guint limit);

/* The summary, short forms of both tables, and the findings. */
void cp_trace_review_print(const CpTraceReview *review, FILE *out);

/* Why the recording holds no operation, or NULL if it holds some. */
const char *cp_trace_explain_emptiness(const CpRecording *recording);

/* Adds the review's findings alone. An empty trace is a failure of kind "empty". */
void cp_trace_diagnose(CpRecording *recording, CpFindings *findings);

/* "allreduce (RING/LL)", with the back end in front if `tallies` have several. The caller frees. */
char *cp_trace_name_operation(const GArray *tallies, const CpTally *tally);

/* Adds the cells for the columns Operation, Ranks, Size and Type. */
void cp_trace_add_operation_cells(CpTable *table, const GArray *tallies, const CpTally *tally);
