/* The NCCL_TESTS_ variables. Unlike nccl-tests, a value that makes no sense is an error. */
#pragma once
#include "core/error.h"

typedef struct {
    char operation; /* '&', '|', '%', '/', or 0 for no split */
    int operand;
} CpSplit;

/* Reads NCCL_TESTS_SPLIT_MASK, or else NCCL_TESTS_SPLIT. */
bool cp_split_read(CpSplit *split, CpError *error);

/* Processes of one colour form a group. */
int cp_split_colour(CpSplit split, int process);

/* NULL if it is unset or empty. */
const char *cp_environment_text(const char *variable);

/* Leaves `value` alone if the variable is not set. */
bool cp_environment_number(const char *variable, double max, double *value, CpError *error);
