/* One collective at one scale: its candidates, each held against the default at every size. */
#pragma once
#include "analysis/change.h"
#include "analysis/finding.h"

typedef struct CpLibrary CpLibrary;

typedef enum {
    CP_STANDING_UNMEASURED,
    CP_STANDING_LOSES,    /* beyond noise, in some variant such as a data type or a placement */
    CP_STANDING_DOUBTFUL, /* looks slower in some variant */
    CP_STANDING_HARMLESS,
    CP_STANDING_UNPROVEN, /* looks faster, but the launches are too few to tell */
    CP_STANDING_WINS,     /* beyond noise in one variant, and is harmless in the others */
} CpStanding;

typedef struct {
    CpLabels *settings; /* all that its runs set of the library's variables */
    CpLabels *chosen;   /* those that set it apart from the default */
    gboolean barred;    /* it failed, or gave wrong values */
    gboolean unchecked;
    gboolean fits_a_rule;
    double *shifts; /* for each of the case's sizes, on average over the variants */
    CpStanding *standings;
} CpCandidate;

typedef struct {
    const char *benchmark;
    gint64 nodes, ranks; /* `nodes` is CP_NO_INTEGER if the library's rules ignore it */
    char *title;
    GPtrArray *series;     /* borrowed */
    const CpLabels *plain; /* those of a series with the default settings */
    GArray *sizes;         /* of gint64, as the library counts them; rising */
    double *default_us;    /* for each size, in the quickest variant */
    GPtrArray *candidates; /* of CpCandidate, without the default */
    GHashTable *by_chosen; /* those, by their `chosen` */
    double tolerance;      /* as a shift */
} CpCase;

typedef struct {
    gint64 from_bytes, to_bytes; /* where it applies, ends included */
    guint first, last;           /* the measured sizes within that */
    const CpCandidate *candidate;
    double shift; /* on average over those */
} CpRule;

/* A case for each collective and scale that has a default and something to hold against it.
 * `series` are those of the ok ones among `runs`, and must outlive the result. */
GPtrArray *cp_cases_collect(const CpLibrary *library, const GPtrArray *series,
                            const GPtrArray *runs, double tolerance_percent, CpFindings *findings);

/* The index among the case's sizes of a size of `series`, or -1. */
gssize cp_case_find_size(const CpCase *tuned, const CpSeries *series, gint64 size_bytes);

static inline gint64 cp_case_size(const CpCase *tuned, guint index)
{
    return g_array_index(tuned->sizes, gint64, index);
}
