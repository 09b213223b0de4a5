/* Turns the kernel's perf records into ours. */
#pragma once
#include <linux/perf_event.h>

#include "profile/kernel_symbols.h"

/* What these functions expect of an event, besides sample_id_all. */
#define CP_PERF_SAMPLE_TYPE                                                                        \
    (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |                    \
     PERF_SAMPLE_CALLCHAIN)

enum { CP_PERF_CODE_BITS = 1 << 20 };

/* Start with the first three set, and free `kernel_symbols` at the end. */
typedef struct {
    CpLog *log;
    uint64_t first_timer_ns; /* the period, by which a sample tells its timer */
    int64_t clock_offset_ns; /* ours is ahead of the kernel's by this in a time namespace */
    bool tried_kernel_symbols;
    CpKernelSymbols *kernel_symbols;
    uint8_t
        code[CP_PERF_CODE_BITS / 8]; /* a hashed set of the regions where any process has code */
} CpPerfRecords;

int64_t cp_perf_record_time_ns(const CpPerfRecords *records,
                               const struct perf_event_header *record);
void cp_perf_record_write(CpPerfRecords *records, const struct perf_event_header *record, int cpu);

/* The kernel tells only of changes: this writes the names and code of what already runs. */
void cp_perf_records_describe_running(CpPerfRecords *records);
