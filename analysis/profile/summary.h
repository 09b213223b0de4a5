/* Where a recorded command's time went, for the terminal and for reports. */
#pragma once
#include "analysis/profile/iteration.h"
#include "analysis/table.h"

typedef enum {
    CP_VIEW_CPU,
    CP_VIEW_GPU,
    CP_VIEW_STORAGE,
    CP_VIEW_NETWORK,
    CP_VIEW_ITERATION,
    CP_VIEWS,
} CpSummaryView;

typedef struct {
    CpFindings *findings;        /* the bottleneck comes first */
    GPtrArray *facts;            /* a name, its value, the next name, ... */
    GPtrArray *tables[CP_VIEWS]; /* of CpTable; none is empty */
    CpIteration *iteration;      /* NULL if nothing repeats */
} CpProfileSummary;

/* Each table keeps its `rows` greatest rows, and says how many it left out. */
CpProfileSummary *cp_profile_summarise(CpProfile *profile, guint rows);
void cp_profile_summary_free(CpProfileSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpProfileSummary, cp_profile_summary_free)

/* The findings come last, where a terminal leaves them in sight. */
void cp_profile_summary_print(const CpProfileSummary *summary, FILE *out);
void cp_profile_summary_print_json(const CpProfileSummary *summary, FILE *out);
