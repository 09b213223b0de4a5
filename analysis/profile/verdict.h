/* What most likely holds the command up, and what else is amiss. */
#pragma once
#include "analysis/finding.h"
#include "recording/profile/profile.h"

/* Adds a finding of kind "bottleneck", whose subject is one of memory, gpu, gpu-copies,
 * communication, network, disk, kernel, copies, cpu, waiting and unknown; then one of kind "host"
 * for each group of hosts that is held up by something else. */
void cp_verdict_add(const CpProfile *profile, CpFindings *findings);

/* Adds warnings about the machines, and what the recording lacks. */
void cp_warnings_add(const CpProfile *profile, CpFindings *findings);

/* The time that the host's commands ran, added up over its ranks. */
double cp_verdict_launched_ns(const CpProfileHost *host);

/* CPU time of the host's commands that samples should show and do not; 0 if chance explains it. */
double cp_verdict_unsampled_ns(const CpProfileHost *host);
