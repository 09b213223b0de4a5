/* The tracers' settings, from the environment (docs/trace.md). Most have CoMMA's names. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *folder, *latency_file, *summary_file, *prometheus_folder;
    int64_t file_bytes, files;
    int64_t heartbeat_ns, summary_ns, completion_delay_ns, timeout_ns;
    int64_t capacity; /* events in flight or waiting to be written */
    int64_t small_bytes;
    double collective_rate, p2p_rate, receive_rate;
    bool track_operations, track_groups, track_proxies, track_foreign_proxies;
    bool track_steps, track_receive_steps, track_fifo_wait, aggregate_steps;
    bool skip_small_collectives, skip_small_steps, skip_nvls_steps;
} CpTraceSettings;

/* A bad value is reported on stderr and leaves the default. */
CpTraceSettings cp_trace_settings_read(void);

/* Prints "commsperf: MESSAGE" on the host program's stderr. */
void cp_trace_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
