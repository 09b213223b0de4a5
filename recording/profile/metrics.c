#include "config.h"
#include "recording/profile/metrics.h"

#include <stddef.h>

static const char *const names[CP_METRIC_LIMIT] = {
    [CP_METRIC_CORE_USER_NS] = "core_user_ns",
    [CP_METRIC_CORE_SYSTEM_NS] = "core_system_ns",
    [CP_METRIC_CORE_IOWAIT_NS] = "core_iowait_ns",
    [CP_METRIC_CORE_STOLEN_NS] = "core_stolen_ns",
    [CP_METRIC_CONTEXT_SWITCHES] = "context_switches",
    [CP_METRIC_SWAPPED_BYTES] = "swapped_bytes",
    [CP_METRIC_MAJOR_FAULTS] = "major_faults",
    [CP_METRIC_DISK_READ_BYTES] = "disk_read_bytes",
    [CP_METRIC_DISK_WRITTEN_BYTES] = "disk_written_bytes",
    [CP_METRIC_DISK_BUSY_NS] = "disk_busy_ns",
    [CP_METRIC_DISK_REQUESTS] = "disk_requests",
    [CP_METRIC_DISK_REQUEST_NS] = "disk_request_ns",
    [CP_METRIC_NET_RECEIVED_BYTES] = "net_received_bytes",
    [CP_METRIC_NET_SENT_BYTES] = "net_sent_bytes",
    [CP_METRIC_NET_DROPS] = "net_drops",
    [CP_METRIC_IB_RECEIVED_BYTES] = "ib_received_bytes",
    [CP_METRIC_IB_SENT_BYTES] = "ib_sent_bytes",
    [CP_METRIC_IB_ERRORS] = "ib_errors",
    [CP_METRIC_TCP_RECEIVED_BYTES] = "tcp_received_bytes",
    [CP_METRIC_TCP_SENT_BYTES] = "tcp_sent_bytes",
    [CP_METRIC_TCP_RESENT_BYTES] = "tcp_resent_bytes",
    [CP_METRIC_NVLINK_RECEIVED_BYTES] = "nvlink_received_bytes",
    [CP_METRIC_NVLINK_SENT_BYTES] = "nvlink_sent_bytes",
    [CP_METRIC_PROCESS_USER_NS] = "process_user_ns",
    [CP_METRIC_PROCESS_SYSTEM_NS] = "process_system_ns",
    [CP_METRIC_PROCESS_QUEUED_NS] = "process_queued_ns",
    [CP_METRIC_PROCESS_BLOCKED_NS] = "process_blocked_ns",
    [CP_METRIC_COMMAND_USER_NS] = "command_user_ns",
    [CP_METRIC_COMMAND_SYSTEM_NS] = "command_system_ns",
    [CP_METRIC_COMMAND_READ_BYTES] = "command_read_bytes",
    [CP_METRIC_COMMAND_WRITTEN_BYTES] = "command_written_bytes",
    [CP_METRIC_COMMAND_STORAGE_READ_BYTES] = "command_storage_read_bytes",
    [CP_METRIC_COMMAND_STORAGE_WRITTEN_BYTES] = "command_storage_written_bytes",
    [CP_METRIC_MEMORY_USED_BYTES] = "memory_used_bytes",
    [CP_METRIC_MEMORY_TOTAL_BYTES] = "memory_total_bytes",
    [CP_METRIC_PROCESS_RESIDENT_BYTES] = "process_resident_bytes",
    [CP_METRIC_COMMAND_RESIDENT_BYTES] = "command_resident_bytes",
    [CP_METRIC_GPU_USE_PERCENT] = "gpu_use_percent",
    [CP_METRIC_GPU_MEMORY_BYTES] = "gpu_memory_bytes",
    [CP_METRIC_GPU_POWER_MW] = "gpu_power_mw",
    [CP_METRIC_GPU_CLOCK_MHZ] = "gpu_clock_mhz",
};

const char *cp_host_metric_name(uint32_t metric)
{
    return metric < CP_METRIC_LIMIT ? names[metric] : NULL;
}
