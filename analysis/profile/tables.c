#include "config.h"
#include "analysis/profile/tables.h"

#include <math.h>

#include "analysis/profile/traffic.h"
#include "analysis/profile/verdict.h"

static void start_row(CpTable *table, const char *first)
{
    cp_table_add_row(table, CP_SEVERITY_NOTE);
    cp_table_add_text(table, first);
}

/* Adds a row for each host that ran the command. */
static CpTable *by_host(const CpProfile *profile, CpTable *table,
                        void (*fill)(CpTable *table, const CpProfileHost *host))
{
    for (guint i = 0; i < profile->hosts->len; i++) {
        const CpProfileHost *host = profile->hosts->pdata[i];
        if (host->launches->len == 0)
            continue;
        start_row(table, host->name);
        fill(table, host);
    }
    return table;
}

/* Adds a row for each subject that has any of the metrics from `first` to `last`. */
static CpTable *by_subject(const CpProfile *profile, CpTable *table, CpHostMetric first,
                           CpHostMetric last,
                           void (*fill)(CpTable *table, const CpProfileSeries *series))
{
    for (guint i = 0; i < profile->series->len; i++) {
        const CpProfileSeries *series = profile->series->pdata[i];
        if (series->metric < first || series->metric > last)
            continue;
        CpHostMetric earliest = first;
        while (!cp_profile_series(series->host, earliest, series->subject)->host)
            earliest++;
        if (earliest != series->metric)
            continue;
        start_row(table, series->host->name);
        fill(table, series);
    }
    return table;
}

static double total_of(const CpProfileSeries *beside, CpHostMetric metric)
{
    return cp_profile_series(beside->host, metric, beside->subject)->total;
}

static void fill_command(CpTable *table, const CpProfileHost *host)
{
    double user_ns = host->totals[CP_METRIC_COMMAND_USER_NS];
    double system_ns = host->totals[CP_METRIC_COMMAND_SYSTEM_NS];
    double cores = (user_ns + system_ns) / cp_profile_host_duration_ns(host);
    cp_table_add_time(table, cp_profile_host_duration_ns(host));
    cp_table_add_time(table, user_ns);
    cp_table_add_time(table, system_ns);
    cp_table_add_cell(table, cores, "%.2f of %u", cores, host->cores);
    cp_table_add_count(table, host->totals[CP_METRIC_CONTEXT_SWITCHES]);
}

CpTable *cp_tabulate_commands(const CpProfile *profile)
{
    return by_host(profile,
                   cp_table_new("Command", "Host", "Elapsed", "User", "System", "Cores",
                                "Host's context switches", NULL),
                   fill_command);
}

/* Returns the CPU time shown. The counters miss a process's last moments, and the samples its time
 * in a forbidden kernel. */
static double add_process(CpTable *table, const CpProfileProcess *process)
{
    const CpProfileSeries *memory =
        cp_profile_numbered_series(process->host, CP_METRIC_PROCESS_RESIDENT_BYTES, process->pid);
    double sampled_ns = cp_activities_sum(process->sampled_ns);
    if (!memory->host && sampled_ns == 0)
        return 0;
    double system_ns = memory->host ? total_of(memory, CP_METRIC_PROCESS_SYSTEM_NS) : 0;
    double cpu_ns = memory->host ? total_of(memory, CP_METRIC_PROCESS_USER_NS) + system_ns : 0;
    double shown_ns = sampled_ns > 1.1 * cpu_ns ? sampled_ns : cpu_ns;
    start_row(table, process->host->name);
    if (process->rank >= 0)
        cp_table_add_cell(table, NAN, "%s (rank %d)", process->name, process->rank);
    else
        cp_table_add_cell(table, NAN, "%s%s", process->name,
                          process->of_command ? "" : " (not the command's)");
    cp_table_add_count(table, process->pid);
    cp_table_add_time(table, shown_ns);
    if (!memory->host)
        return shown_ns;
    cp_table_add_share(table, system_ns, cpu_ns);
    cp_table_add_time(table, total_of(memory, CP_METRIC_PROCESS_QUEUED_NS));
    if (memory->peak > 0)
        cp_table_add_bytes(table, memory->peak);
    return shown_ns;
}

static void add_processes(CpTable *table, const CpProfileHost *host)
{
    const double least_rest_ns = 50e6; /* above the rounding of a few clock ticks */
    double all_ns =
        host->totals[CP_METRIC_COMMAND_USER_NS] + host->totals[CP_METRIC_COMMAND_SYSTEM_NS];
    double rest_ns = all_ns;
    for (guint i = 0; i < host->processes->len; i++) {
        const CpProfileProcess *process = host->processes->pdata[i];
        double shown_ns = add_process(table, process);
        rest_ns -= process->of_command ? shown_ns : 0;
    }
    if (rest_ns < MAX(0.15 * all_ns, least_rest_ns))
        return;
    start_row(table, host->name);
    cp_table_add_text(table, "[short-lived]");
    cp_table_add_text(table, NULL);
    cp_table_add_time(table, rest_ns);
}

CpTable *cp_tabulate_processes(const CpProfile *profile)
{
    CpTable *table = cp_table_new("Processes", "Host", "Process", "PID", "CPU", "System",
                                  "Waited for a core", "Peak memory", NULL);
    for (guint i = 0; i < profile->hosts->len; i++)
        add_processes(table, profile->hosts->pdata[i]);
    return table;
}

static void fill_core(CpTable *table, const CpProfileSeries *core)
{
    double user_ns = total_of(core, CP_METRIC_CORE_USER_NS);
    double system_ns = total_of(core, CP_METRIC_CORE_SYSTEM_NS);
    double iowait_ns = total_of(core, CP_METRIC_CORE_IOWAIT_NS);
    double wall_ns = MAX(cp_profile_host_duration_ns(core->host), user_ns + system_ns + iowait_ns);
    cp_table_add_count(table, (double)g_ascii_strtoull(core->subject, NULL, 10));
    cp_table_add_share(table, user_ns + system_ns, wall_ns);
    cp_table_add_share(table, user_ns, wall_ns);
    cp_table_add_share(table, system_ns, wall_ns);
    cp_table_add_share(table, iowait_ns, wall_ns);
}

CpTable *cp_tabulate_cores(const CpProfile *profile)
{
    CpTable *table =
        cp_table_new("Cores", "Host", "Core", "Busy", "User", "System", "I/O wait", NULL);
    return by_subject(profile, table, CP_METRIC_CORE_USER_NS, CP_METRIC_CORE_IOWAIT_NS, fill_core);
}

static void add_function(CpTable *table, double self_ns, double all_ns, const char *library,
                         const char *name)
{
    cp_table_add_row(table, CP_SEVERITY_NOTE);
    cp_table_add_share(table, self_ns, all_ns);
    cp_table_add_time(table, self_ns);
    cp_table_add_text(table, library);
    cp_table_add_text(table, name);
}

CpTable *cp_tabulate_functions(const CpProfile *profile)
{
    double unsampled_ns = 0;
    for (guint i = 0; i < profile->launches->len; i++) {
        const CpProfileLaunch *launch = profile->launches->pdata[i];
        if (launch->rate_hz > 0 && !launch->kernel_sampled)
            unsampled_ns +=
                cp_profile_numbered_series(launch->process->host, CP_METRIC_COMMAND_SYSTEM_NS,
                                           launch->process->pid)
                    ->total;
    }
    double missed_ns = 0;
    for (guint i = 0; i < profile->hosts->len; i++)
        missed_ns += cp_verdict_unsampled_ns(profile->hosts->pdata[i]);
    double all_ns = profile->sampled_ns + unsampled_ns + missed_ns;
    CpTable *table = cp_table_new("Functions", "Share", "CPU", "Library", "Function", NULL);
    for (guint i = 0; i < profile->stacks->functions->len; i++) {
        const CpFunction *function = profile->stacks->functions->pdata[i];
        if (function->self_ns > 0)
            add_function(table, function->self_ns, all_ns, function->library, function->name);
    }
    if (unsampled_ns > 0)
        add_function(table, unsampled_ns, all_ns, CP_KERNEL_LIBRARY, "[counted, not sampled]");
    if (missed_ns > 0)
        add_function(table, missed_ns, all_ns, "unknown", "[counted, not sampled]");
    return table;
}

static void fill_memory(CpTable *table, const CpProfileHost *host)
{
    double peak_bytes = 0;
    for (guint i = 0; i < host->series->len; i++) {
        const CpProfileSeries *series = host->series->pdata[i];
        peak_bytes += series->metric == CP_METRIC_COMMAND_RESIDENT_BYTES ? series->peak : 0;
    }
    cp_table_add_bytes(table, peak_bytes);
    cp_table_add_bytes(table, cp_profile_series(host, CP_METRIC_MEMORY_USED_BYTES, "")->peak);
    cp_table_add_bytes(table, cp_profile_series(host, CP_METRIC_MEMORY_TOTAL_BYTES, "")->peak);
    cp_table_add_bytes(table, host->totals[CP_METRIC_SWAPPED_BYTES]);
    cp_table_add_count(table, host->totals[CP_METRIC_MAJOR_FAULTS]);
}

CpTable *cp_tabulate_memory(const CpProfile *profile)
{
    return by_host(profile,
                   cp_table_new("Memory", "Host", "Command's peak", "Host's peak", "Installed",
                                "Swapped", "Host's major faults", NULL),
                   fill_memory);
}

static void fill_command_io(CpTable *table, const CpProfileHost *host)
{
    for (CpHostMetric metric = CP_METRIC_COMMAND_READ_BYTES;
         metric <= CP_METRIC_COMMAND_STORAGE_WRITTEN_BYTES; metric++)
        cp_table_add_bytes(table, host->totals[metric]);
}

CpTable *cp_tabulate_command_io(const CpProfile *profile)
{
    return by_host(
        profile,
        cp_table_new("Command I/O", "Host", "Read", "Written", "From storage", "To storage", NULL),
        fill_command_io);
}

static void fill_disk(CpTable *table, const CpProfileSeries *disk)
{
    double requests = total_of(disk, CP_METRIC_DISK_REQUESTS);
    cp_table_add_text(table, disk->subject);
    cp_table_add_bytes(table, total_of(disk, CP_METRIC_DISK_READ_BYTES));
    cp_table_add_bytes(table, total_of(disk, CP_METRIC_DISK_WRITTEN_BYTES));
    cp_table_add_share(table, total_of(disk, CP_METRIC_DISK_BUSY_NS),
                       cp_profile_host_duration_ns(disk->host));
    cp_table_add_count(table, requests);
    cp_table_add_time(table, total_of(disk, CP_METRIC_DISK_REQUEST_NS) / MAX(requests, 1));
}

CpTable *cp_tabulate_disks(const CpProfile *profile)
{
    CpTable *table = cp_table_new("Disks", "Host", "Disk", "Read", "Written", "Busy", "Requests",
                                  "Mean latency", NULL);
    return by_subject(profile, table, CP_METRIC_DISK_READ_BYTES, CP_METRIC_DISK_WRITTEN_BYTES,
                      fill_disk);
}

/* The metrics of each kind of link run: received, sent and, but for NVLink, errors. */
static void fill_link(CpTable *table, const CpProfileSeries *link)
{
    CpHostMetric received = link->metric <= CP_METRIC_NET_DROPS   ? CP_METRIC_NET_RECEIVED_BYTES
                            : link->metric <= CP_METRIC_IB_ERRORS ? CP_METRIC_IB_RECEIVED_BYTES
                                                                  : CP_METRIC_NVLINK_RECEIVED_BYTES;
    const CpProfileSeries *in = cp_profile_series(link->host, received, link->subject);
    const CpProfileSeries *out = cp_profile_series(link->host, received + 1, link->subject);
    gboolean is_nvlink = received == CP_METRIC_NVLINK_RECEIVED_BYTES;
    cp_table_add_cell(table, NAN, "%s%s", is_nvlink ? "GPU " : "", link->subject);
    cp_table_add_text(table, is_nvlink                                 ? "NVLink"
                             : received == CP_METRIC_IB_RECEIVED_BYTES ? "InfiniBand"
                                                                       : "IP");
    cp_table_add_bytes(table, in->total);
    cp_table_add_bytes(table, out->total);
    cp_table_add_rate(table, MAX(in->peak, out->peak), 1e9);
    if (!is_nvlink)
        cp_table_add_count(table, total_of(link, received + 2));
}

CpTable *cp_tabulate_links(const CpProfile *profile)
{
    CpTable *table = cp_table_new("Network", "Host", "Link", "Kind", "Received", "Sent",
                                  "Peak rate", "Errors", NULL);
    by_subject(profile, table, CP_METRIC_NET_RECEIVED_BYTES, CP_METRIC_NET_DROPS, fill_link);
    by_subject(profile, table, CP_METRIC_IB_RECEIVED_BYTES, CP_METRIC_IB_ERRORS, fill_link);
    return by_subject(profile, table, CP_METRIC_NVLINK_RECEIVED_BYTES, CP_METRIC_NVLINK_SENT_BYTES,
                      fill_link);
}

CpTable *cp_tabulate_traffic(const CpProfile *profile)
{
    CpTable *table =
        cp_table_new("TCP between hosts", "From", "To", "Bytes", "Mean rate", "Sent twice", NULL);
    g_autoptr(GPtrArray) pairs = cp_traffic_find(profile);
    for (guint i = 0; i < pairs->len; i++) {
        const CpTraffic *traffic = pairs->pdata[i];
        start_row(table, traffic->from);
        cp_table_add_text(table, traffic->to);
        cp_table_add_bytes(table, traffic->bytes);
        cp_table_add_rate(table, traffic->bytes, (double)(profile->end_ns - profile->start_ns));
        cp_table_add_bytes(table, traffic->resent_bytes);
    }
    cp_table_set_note(table, CP_TRAFFIC_SCOPE);
    return table;
}

typedef enum { COLLECTIVES, KERNELS, COPIES } Operations;

static CpTable *by_operation(const CpProfile *profile, CpTable *table, Operations wanted)
{
    for (guint i = 0; i < profile->operations->len; i++) {
        const CpProfileOperation *operation = profile->operations->pdata[i];
        Operations kind = !operation->on_gpu                           ? COLLECTIVES
                          : operation->activity == CP_ACTIVITY_COPYING ? COPIES
                                                                       : KERNELS;
        if (kind != wanted || operation->count == 0)
            continue;
        cp_table_add_row(table, CP_SEVERITY_NOTE);
        cp_table_add_time(table, operation->total_ns);
        cp_table_add_count(table, (double)operation->count);
        cp_table_add_time(table, operation->total_ns / (double)operation->count);
        if (kind != KERNELS)
            cp_table_add_bytes(table, operation->bytes);
        if (kind == COPIES)
            cp_table_add_rate(table, operation->bytes, operation->total_ns);
        cp_table_add_text(table, operation->name);
    }
    return table;
}

CpTable *cp_tabulate_collectives(const CpProfile *profile)
{
    CpTable *table = cp_table_new("Collectives", "Time", "Calls", "Mean", "Bytes", "Name", NULL);
    cp_table_set_note(table, "Added up over the ranks.");
    return by_operation(profile, table, COLLECTIVES);
}

CpTable *cp_tabulate_kernels(const CpProfile *profile)
{
    return by_operation(profile, cp_table_new("GPU kernels", "Time", "Calls", "Mean", "Name", NULL),
                        KERNELS);
}

CpTable *cp_tabulate_copies(const CpProfile *profile)
{
    return by_operation(
        profile, cp_table_new("GPU copies", "Time", "Calls", "Mean", "Bytes", "Rate", "Name", NULL),
        COPIES);
}

static void fill_gpu(CpTable *table, const CpProfileHost *host, const CpProfileGpu *gpu)
{
    static const CpActivity shown[] = {CP_ACTIVITY_COMPUTING, CP_ACTIVITY_COPYING,
                                       CP_ACTIVITY_COMMUNICATING};
    const CpProfileSeries *use =
        cp_profile_numbered_series(host, CP_METRIC_GPU_USE_PERCENT, gpu->number);
    const CpProfileSeries *memory =
        cp_profile_numbered_series(host, CP_METRIC_GPU_MEMORY_BYTES, gpu->number);
    const CpProfileSeries *power =
        cp_profile_numbered_series(host, CP_METRIC_GPU_POWER_MW, gpu->number);
    double watts = cp_profile_series_mean(power) / 1000;
    cp_table_add_count(table, gpu->number);
    cp_table_add_text(table, gpu->model);
    use->host ? cp_table_add_share(table, cp_profile_series_mean(use), 100)
              : cp_table_add_text(table, NULL);
    memory->host ? cp_table_add_bytes(table, memory->peak) : cp_table_add_text(table, NULL);
    power->host ? cp_table_add_cell(table, watts, "%.0f W", watts) : cp_table_add_text(table, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(shown) && gpu->works; i++)
        cp_table_add_time(table, gpu->busy_ns[shown[i]]);
}

CpTable *cp_tabulate_gpus(const CpProfile *profile)
{
    CpTable *table = cp_table_new("GPUs", "Host", "GPU", "Model", "In use", "Peak memory",
                                  "Mean power", "Kernels", "Copies", "NCCL", NULL);
    for (guint h = 0; h < profile->hosts->len; h++) {
        const CpProfileHost *host = profile->hosts->pdata[h];
        for (guint i = 0; i < host->gpus->len; i++) {
            start_row(table, host->name);
            fill_gpu(table, host, host->gpus->pdata[i]);
        }
    }
    return table;
}
