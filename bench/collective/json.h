/* The JSON file of nccl-tests (-J), in version 3 of its format. */
#pragma once
#include "bench/collective/table.h"

typedef struct {
    FILE *file; /* NULL without -J, and in all but process 0: then the calls do nothing */
    char path[PATH_MAX];
    bool has_results;
} CpJson;

bool cp_json_open(CpJson *json, const CpBench *bench, const CpRoster *roster, CpError *error);
void cp_json_lines(CpJson *json, const CpBench *bench, const CpSweep *sweep);
bool cp_json_close(CpJson *json, const CpBench *bench, const CpTotals *totals, CpError *error);
