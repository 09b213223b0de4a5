/* A launch that dies before its first line leaves a log without results, which readers skip. */
#pragma once
#include "results/set.h"

/* Adds a failed run for each such file in the folders among `operands` (ends with NULL) that is
 * named as a log beside it is, but for the digits. */
void cp_dead_logs_add(char *const *operands, CpResults *results);
