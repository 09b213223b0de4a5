/* What a function's name says: its readable form, and the kind of work that it does. */
#pragma once
#include <glib.h>

typedef enum {
    CP_ACTIVITY_COMPUTING,
    CP_ACTIVITY_SYSTEM, /* in the kernel, other than for the network */
    CP_ACTIVITY_COPYING,
    CP_ACTIVITY_COMMUNICATING,
    CP_ACTIVITIES,
} CpActivity;

#define CP_KERNEL_LIBRARY "kernel"

const char *cp_activity_name(CpActivity activity);

static inline double cp_activities_sum(const double amounts[CP_ACTIVITIES])
{
    double sum = 0;
    for (int i = 0; i < CP_ACTIVITIES; i++)
        sum += amounts[i];
    return sum;
}

CpActivity cp_name_activity(const char *function, const char *library);
CpActivity cp_name_gpu_activity(const char *name, gboolean is_kernel);

/* The caller frees the result. */
char *cp_name_demangle(const char *symbol);

/* A copy in `texts`, as UTF-8 without control characters. Equal texts get the same pointer. */
const char *cp_name_keep(GStringChunk *texts, const char *text);
