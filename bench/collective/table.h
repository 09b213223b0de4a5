/* The table of nccl-tests, with its header and footer. */
#pragma once
#include "bench/collective/roster.h"
#include "bench/collective/sweep.h"

typedef struct {
    int64_t wrong, figures;
    double busbw_sum_gb_s;
    int64_t connecting_bytes, buffer_bytes, operating_bytes; /* of GPU memory */
} CpTotals;

double cp_totals_bandwidth(const CpTotals *totals);

/* Whether it is under NCCL_TESTS_MIN_BW by more than nccl-tests allows. */
bool cp_totals_too_slow(const CpTotals *totals, const CpOptions *options);

void cp_table_header(const CpBench *bench, const CpRoster *roster);
void cp_table_heading(const CpBench *bench);
void cp_table_lines(const CpBench *bench, const CpSweep *sweep);
void cp_table_footer(const CpBench *bench, const CpTotals *totals);

typedef struct {
    char text[24];
} CpTimeOfDay;

CpTimeOfDay cp_time_of_day(void);
