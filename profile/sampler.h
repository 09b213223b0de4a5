/* Samples call stacks through perf_event_open. */
#pragma once
#include <sys/types.h>

#include "profile/log.h"

typedef struct CpSampler CpSampler;

typedef enum {
    CP_SAMPLING_NONE,
    CP_SAMPLING_USER,   /* a command's own code */
    CP_SAMPLING_KERNEL, /* the kernel's work for it too */
    CP_SAMPLING_ALL_CPUS,
} CpSampling;

/* The most that this user may sample, up to `wanted`. If that is less, `limit` has the cause and
 * the remedy. */
CpSampling cp_sampler_probe(CpSampling wanted, CpError *limit);

/* Samples `command` and its descendants from its next exec, or all CPUs from now.
 * On failure: NULL, with `error` set. */
CpSampler *cp_sampler_open(CpSampling sampling, pid_t command, int rate_hz, CpLog *log,
                           CpError *error);

/* Becomes readable when the kernel's buffers are half full. */
int cp_sampler_fd(const CpSampler *sampler);

/* Moves what the kernel has gathered to the log, in the order of time. */
void cp_sampler_drain(CpSampler *sampler);

/* Drains it first. Accepts NULL. */
void cp_sampler_close(CpSampler *sampler);
