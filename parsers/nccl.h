/* What the readers of nccl-tests' text, its JSON and its wrappers share. */
#pragma once
#include "results/run.h"

/* From the name of a program, such as "./build/all_reduce_perf". */
void cp_nccl_set_benchmark(CpRun *run, const char *program);

/* From NCCL's number for its version: 22807 is 2.28.7. */
void cp_nccl_set_version(CpRun *run, gint64 code);

/* One of the settings that nccl-tests states before its table, by the name of its flag. Those
 * that change what is measured become parameters, unless they are at their default. */
void cp_nccl_set_setting(CpRun *run, const char *name, const char *value);

/* Turns the words of a command line, after the program, into param.NAME. Ends with NULL. */
void cp_nccl_set_flags(CpRun *run, const char *const *words);

/* Adds the row, and marks the run if the row has wrong values. */
void cp_nccl_add_row(CpRun *run, const CpMeasurement *row);

/* AMD's fork prints the same table. */
void cp_nccl_become_rccl(CpRun *run);
