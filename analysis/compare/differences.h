/* What else changed between the two sides of a comparison. */
#pragma once
#include "analysis/outcome.h"
#include "results/set.h"

/* Adds a table of the hosts, versions, transports and settings that differ, and a failure if only
 * NEW fell back to TCP sockets. */
void cp_compare_differences(const CpResults *base, const CpResults *new, CpOutcome *outcome);
