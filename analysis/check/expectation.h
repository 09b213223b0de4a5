/* The bus bandwidth that described hardware should reach with large messages. */
#pragma once
#include "analysis/check/hardware.h"
#include "analysis/series.h"

typedef enum {
    CP_PART_NVLINK,
    CP_PART_NETWORK,
    CP_PART_MEMORY,
    CP_PART_LIMITS, /* the user's own */
    CP_PART_COUNT,
} CpPart;

typedef struct {
    double busbw_gb_s; /* NAN if there is no expectation */
    double limit_gb_s;
    double rated_gb_s;   /* the nominal rate that bounds the figure; 0 where none does */
    double ceiling_gb_s; /* more than this cannot have gone through the part; may be INFINITY */
    gint64 min_size;     /* smaller sizes say nothing */
    gint64 settled_size; /* smaller sizes may be under the limit on healthy hardware */
    CpPart part;
    gboolean proves;   /* reaching the limit shows that the part is whole */
    const char *basis; /* "NVLink ring"; without an expectation, why there is none */
    const char *hint;  /* what to look at if the limit is missed, or NULL */
} CpExpectation;

CpExpectation cp_expectation_of(const CpHardware *hardware, const CpSeries *series);

/* What a summary must say beside a figure with these labels, or NULL. */
const char *cp_series_caveat(const CpLabels *labels);
