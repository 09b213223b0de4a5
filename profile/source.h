/* A source of counters about the whole machine. One recorder on each host reads them all. */
#pragma once
#include "profile/counters.h"
#include "profile/procfs.h"

typedef struct {
    CpLog *log;
    CpCounters *counters;
    const char *root; /* what stands before /proc and /sys: "", or a captured machine */
    CpProcText text;
    bool is_last_reading;
} CpSourceContext;

typedef struct {
    /* False, after a note, if the source is missing or forbidden. */
    bool (*open)(CpSourceContext *context, void **state);
    void (*read)(CpSourceContext *context, void *state);
    void (*close)(void *state); /* optional */
} CpSource;

extern const CpSource cp_source_cores, cp_source_memory, cp_source_disks, cp_source_interfaces,
    cp_source_infiniband, cp_source_tcp, cp_source_nvml;
