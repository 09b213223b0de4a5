/* What a system's description says of its hardware, and its users' own limits: docs/check.md. */
#pragma once
#include "analysis/labels.h"

typedef struct {
    char *origin;              /* file and line */
    CpFields *where;           /* the labels that a series must have */
    gint64 min_size, max_size; /* CP_NO_INTEGER if not given */
    /* The bounds; 0 if not given. */
    double min_busbw_gb_s, min_algbw_gb_s, max_time_us;
    double min_ratio; /* of the expected bandwidth; replaces the built-in limit */
} CpLimit;

/* A figure that was not given is 0. */
typedef struct {
    char *system;
    double gpus_per_node, nvlink_gb_s, nics_per_node, nic_gbit_s, hbm_gb_s;
    gboolean nvls;
    GPtrArray *limits; /* of CpLimit */
} CpHardware;

/* With a NULL `systems_file`, looks in the usual places. On failure: NULL, with `error` set. */
CpHardware *cp_hardware_load(const char *systems_file, const char *system, GError **error);
void cp_hardware_free(CpHardware *hardware);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpHardware, cp_hardware_free)

gboolean cp_limit_applies(const CpLimit *limit, const CpLabels *labels);
