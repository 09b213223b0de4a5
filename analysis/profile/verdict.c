#include "config.h"
#include "analysis/profile/verdict.h"

#include "analysis/hostset.h"
#include "analysis/profile/amounts.h"

enum { SHORTEST_RUN_NS = 5 * 1000 * 1000, NAME_LETTERS = 60, FEWEST_NAMING_SAMPLES = 20 };
static const double mebibyte = 1 << 20;

typedef struct {
    const CpProfileHost *host;
    double wall_ns;
    double cpu_ns, system_ns;
    double runnable; /* cores that a rank used or waited for */
    double sampled_ns[CP_ACTIVITIES];
    const CpFunction *top; /* NULL if the samples are not this host's command's alone */
    double top_share;
} Evidence;

typedef struct {
    const char *subject;
    char *message;
    GPtrArray *hosts; /* of names */
} Verdict;

G_GNUC_PRINTF(3, 4)
static gboolean decide(Verdict *verdict, const char *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *verdict = (Verdict){subject, g_strdup_vprintf(format, arguments), NULL};
    va_end(arguments);
    return TRUE;
}

static gboolean judge_length(const Evidence *evidence, Verdict *verdict)
{
    return evidence->wall_ns < SHORTEST_RUN_NS &&
           decide(verdict, "unknown", "Too short to tell: it ran for %s.",
                  cp_amount_time(evidence->wall_ns).text);
}

static gboolean judge_swapping(const Evidence *evidence, Verdict *verdict)
{
    double bytes = evidence->host->totals[CP_METRIC_SWAPPED_BYTES];
    return bytes >= 64 * mebibyte && bytes * 1e9 / evidence->wall_ns >= 20 * mebibyte &&
           decide(verdict, "memory", "Short of memory: the machine swapped %s.",
                  cp_amount_bytes(bytes).text);
}

static gboolean judge_gpu_work(const Evidence *evidence, Verdict *verdict)
{
    double busy_ns[CP_ACTIVITIES] = {0}, available_ns = 0;
    for (guint i = 0; i < evidence->host->gpus->len; i++) {
        const CpProfileGpu *gpu = evidence->host->gpus->pdata[i];
        if (cp_activities_sum(gpu->busy_ns) < 0.01 * evidence->wall_ns)
            continue;
        available_ns += evidence->wall_ns;
        for (int activity = 0; activity < CP_ACTIVITIES; activity++)
            busy_ns[activity] += gpu->busy_ns[activity];
    }
    double kernels = cp_amount_share(busy_ns[CP_ACTIVITY_COMPUTING], available_ns);
    double copies = cp_amount_share(busy_ns[CP_ACTIVITY_COPYING], available_ns);
    double nccl = cp_amount_share(busy_ns[CP_ACTIVITY_COMMUNICATING], available_ns);
    if (kernels + copies + nccl < 0.5)
        return FALSE;
    const char *subject = "gpu", *title = "GPU-bound";
    if (nccl > MAX(kernels, copies)) {
        subject = "communication";
        title = "Communication-bound";
    } else if (copies > kernels) {
        subject = "gpu-copies";
        title = "Bound by GPU copies";
    }
    return decide(verdict, subject,
                  "%s: kernels ran for %.0f%% of the time, copies for %.0f%% and NCCL for %.0f%%.",
                  title, 100 * kernels, 100 * copies, 100 * nccl);
}

static gboolean judge_collectives(const Evidence *evidence, Verdict *verdict)
{
    double held_ns = 0, available_ns = 0;
    for (guint i = 0; i < evidence->host->processes->len; i++) {
        const CpProfileProcess *process = evidence->host->processes->pdata[i];
        held_ns += MIN(process->collective_ns, evidence->wall_ns);
        available_ns += process->collectives ? evidence->wall_ns : 0;
    }
    double share = cp_amount_share(held_ns, available_ns);
    return share >= 0.5 &&
           decide(verdict, "communication",
                  "Communication-bound: a rank spent %.0f%% of its time in collectives and "
                  "messages, which includes waiting for other ranks.",
                  100 * share);
}

/* NVML does not say whose load it is, so it decides only where kernels could not be traced. */
static gboolean judge_gpu_load(const Evidence *evidence, Verdict *verdict)
{
    for (guint i = 0; i < evidence->host->gpus->len && !evidence->host->gpu_traced; i++) {
        const CpProfileGpu *gpu = evidence->host->gpus->pdata[i];
        double percent = cp_profile_series_mean(
            cp_profile_numbered_series(evidence->host, CP_METRIC_GPU_USE_PERCENT, gpu->number));
        if (percent >= 70)
            return decide(verdict, "gpu",
                          "Probably GPU-bound: GPU %u was in use %.0f%% of the time, but its "
                          "kernels were not traced.",
                          gpu->number, percent);
    }
    return FALSE;
}

static gboolean is_link_traffic(CpHostMetric metric)
{
    return metric == CP_METRIC_NET_RECEIVED_BYTES || metric == CP_METRIC_NET_SENT_BYTES ||
           metric == CP_METRIC_IB_RECEIVED_BYTES || metric == CP_METRIC_IB_SENT_BYTES;
}

static gboolean judge_full_link(const Evidence *evidence, Verdict *verdict)
{
    for (guint i = 0; i < evidence->host->series->len; i++) {
        const CpProfileSeries *series = evidence->host->series->pdata[i];
        double megabits =
            GPOINTER_TO_UINT(g_hash_table_lookup(evidence->host->link_megabits, series->subject));
        double share = cp_amount_share(series->total * 8000, megabits * evidence->wall_ns);
        if (is_link_traffic(series->metric) && share >= 0.7)
            return decide(verdict, "network", "Network-bound: %s carried %s, %.0f%% of its speed.",
                          series->subject, cp_amount_rate(series->total, evidence->wall_ns).text,
                          100 * share);
    }
    return FALSE;
}

static gboolean judge_disk(const Evidence *evidence, Verdict *verdict)
{
    const CpProfileHost *host = evidence->host;
    const CpProfileSeries *busiest = NULL;
    double blocked_ns = 0;
    for (guint i = 0; i < host->series->len; i++) {
        const CpProfileSeries *series = host->series->pdata[i];
        if (series->metric == CP_METRIC_DISK_BUSY_NS &&
            (!busiest || series->total > busiest->total))
            busiest = series;
        if (series->metric == CP_METRIC_PROCESS_BLOCKED_NS)
            blocked_ns = MAX(blocked_ns, series->total);
    }
    double own_bytes = host->totals[CP_METRIC_COMMAND_STORAGE_READ_BYTES] +
                       host->totals[CP_METRIC_COMMAND_STORAGE_WRITTEN_BYTES];
    double all_bytes =
        host->totals[CP_METRIC_DISK_READ_BYTES] + host->totals[CP_METRIC_DISK_WRITTEN_BYTES];
    gboolean is_own = busiest && own_bytes >= MAX(mebibyte, 0.2 * all_bytes);
    double busy = is_own ? cp_amount_share(busiest->total, evidence->wall_ns) : 0;
    double blocked = cp_amount_share(blocked_ns, evidence->wall_ns);
    double needed = CLAMP(evidence->runnable, 0.3, 0.8);
    if (is_own && busy >= needed)
        return decide(verdict, "disk",
                      "Disk-bound: %s was busy %.0f%% of the time, and the command moved %s to "
                      "and from storage.",
                      busiest->subject, 100 * busy, cp_amount_bytes(own_bytes).text);
    if (blocked >= needed || (own_bytes >= mebibyte && evidence->runnable < 0.5 &&
                              own_bytes * 1e9 / evidence->wall_ns >= 20 * mebibyte))
        return decide(verdict, "disk",
                      "Storage-bound: the command mostly waited, for a disk or a network file "
                      "system, and moved %s to and from storage.",
                      cp_amount_bytes(own_bytes).text);
    return FALSE;
}

static gboolean judge_cpu(const Evidence *evidence, Verdict *verdict)
{
    if (evidence->runnable < 0.5)
        return FALSE;
    const CpProfileLaunch *launch = evidence->host->launches->pdata[0];
    double sampled_ns = cp_activities_sum(evidence->sampled_ns) +
                        (launch->kernel_sampled ? 0 : evidence->system_ns);
    double network = cp_amount_share(evidence->sampled_ns[CP_ACTIVITY_COMMUNICATING], sampled_ns);
    double copies = cp_amount_share(evidence->sampled_ns[CP_ACTIVITY_COPYING], sampled_ns);
    double system = cp_amount_share(evidence->system_ns, evidence->cpu_ns);
    if (network >= 0.5)
        return decide(verdict, "communication",
                      "Communication-bound: %.0f%% of its CPU time went to MPI, NCCL or the "
                      "kernel's network code.",
                      100 * network);
    if (system >= 0.5)
        return decide(verdict, "kernel",
                      "Kernel-bound: %.0f%% of its CPU time went to system calls and page faults.",
                      100 * system);
    if (copies >= 0.5)
        return decide(verdict, "copies",
                      "Bound by memory copies: %.0f%% of its CPU time went to memcpy and its kin.",
                      100 * copies);
    g_autofree char *name =
        evidence->top ? g_utf8_substring(evidence->top->name, 0,
                                         MIN(g_utf8_strlen(evidence->top->name, -1), NAME_LETTERS))
                      : NULL;
    g_autofree char *where = name ? g_strdup_printf(", with %.0f%% of the samples in %s",
                                                    100 * evidence->top_share, name)
                                  : g_strdup("");
    gboolean is_starved = evidence->host->totals[CP_METRIC_PROCESS_QUEUED_NS] > evidence->cpu_ns;
    return decide(verdict, "cpu", "CPU-bound%s: it kept %.2f cores busy%s.",
                  is_starved ? ", and mostly waiting for a core" : "",
                  evidence->cpu_ns / evidence->wall_ns, where);
}

/* Even a program that only relays data needs a little CPU time for it. */
static gboolean judge_traffic(const Evidence *evidence, Verdict *verdict)
{
    const CpProfileSeries *busiest = NULL;
    for (guint i = 0; i < evidence->host->series->len; i++) {
        const CpProfileSeries *series = evidence->host->series->pdata[i];
        if (is_link_traffic(series->metric) && strcmp(series->subject, "lo") != 0 &&
            (!busiest || series->total > busiest->total))
            busiest = series;
    }
    return busiest && busiest->total * 1e9 / evidence->wall_ns >= mebibyte &&
           evidence->cpu_ns >= 0.05 * busiest->total &&
           decide(verdict, "network",
                  "Probably network-bound: the command mostly waited while %s carried %s.",
                  busiest->subject, cp_amount_rate(busiest->total, evidence->wall_ns).text);
}

static gboolean judge_waiting(const Evidence *evidence, Verdict *verdict)
{
    return decide(verdict, "waiting",
                  "Mostly waiting: it used %.2f cores, and no disk, link or GPU was kept busy. "
                  "Look for sleeps, locks, input or a slow peer.",
                  evidence->cpu_ns / evidence->wall_ns);
}

double cp_verdict_launched_ns(const CpProfileHost *host)
{
    double launched_ns = 1;
    for (guint i = 0; i < host->launches->len; i++) {
        const CpProfileLaunch *launch = host->launches->pdata[i];
        launched_ns += (double)(launch->end_ns - launch->start_ns);
    }
    return launched_ns;
}

double cp_verdict_unsampled_ns(const CpProfileHost *host)
{
    double counted_ns = 0, sampled_ns = 0, period_ns = 0;
    for (guint i = 0; i < host->launches->len; i++) {
        const CpProfileLaunch *launch = host->launches->pdata[i];
        int pid = launch->process->pid;
        if (launch->rate_hz <= 0)
            continue;
        period_ns = MAX(period_ns, 1e9 / launch->rate_hz);
        counted_ns += cp_profile_numbered_series(host, CP_METRIC_COMMAND_USER_NS, pid)->total;
        if (launch->kernel_sampled)
            counted_ns += cp_profile_numbered_series(host, CP_METRIC_COMMAND_SYSTEM_NS, pid)->total;
    }
    for (guint i = 0; i < host->processes->len; i++) {
        const CpProfileProcess *process = host->processes->pdata[i];
        sampled_ns += process->of_command ? cp_activities_sum(process->sampled_ns) : 0;
    }
    double missing_ns = counted_ns - sampled_ns;
    return missing_ns >= MAX(0.15 * counted_ns, FEWEST_NAMING_SAMPLES * period_ns) ? missing_ns : 0;
}

static Evidence gather(const CpProfile *profile, const CpProfileHost *host, const CpFunction *top)
{
    const double *totals = host->totals;
    Evidence evidence = {
        .host = host,
        /* The pauses between appended recordings are not the command's time. */
        .wall_ns = MIN(cp_profile_host_duration_ns(host), cp_verdict_launched_ns(host)),
        .cpu_ns = totals[CP_METRIC_COMMAND_USER_NS] + totals[CP_METRIC_COMMAND_SYSTEM_NS],
        .system_ns = totals[CP_METRIC_COMMAND_SYSTEM_NS],
    };
    evidence.runnable =
        (evidence.cpu_ns + totals[CP_METRIC_PROCESS_QUEUED_NS]) / cp_verdict_launched_ns(host);
    for (guint i = 0; i < host->processes->len; i++) {
        const CpProfileProcess *process = host->processes->pdata[i];
        for (int activity = 0; activity < CP_ACTIVITIES && process->of_command; activity++)
            evidence.sampled_ns[activity] += process->sampled_ns[activity];
    }
    if (top && cp_activities_sum(evidence.sampled_ns) >= 0.98 * profile->sampled_ns &&
        cp_verdict_unsampled_ns(host) == 0) {
        evidence.top = top;
        evidence.top_share = cp_amount_share(top->self_ns, profile->sampled_ns);
    }
    return evidence;
}

static Verdict judge(const Evidence *evidence)
{
    /* A rank that waits for a GPU or a peer spins, so the CPU's turn comes late. */
    static gboolean (*const judges[])(const Evidence *, Verdict *) = {
        judge_length,   judge_swapping, judge_gpu_work, judge_full_link, judge_collectives,
        judge_gpu_load, judge_disk,     judge_cpu,      judge_traffic,   judge_waiting};
    Verdict verdict;
    for (gsize i = 0; !judges[i](evidence, &verdict);)
        i++;
    return verdict;
}

static int compare_support(gconstpointer left, gconstpointer right)
{
    return (int)((const Verdict *)right)->hosts->len - (int)((const Verdict *)left)->hosts->len;
}

/* Hosts with the same bottleneck share the first one's message. */
static void merge(GArray *verdicts, Verdict verdict, const char *host)
{
    guint same = 0;
    while (same < verdicts->len &&
           strcmp(g_array_index(verdicts, Verdict, same).subject, verdict.subject) != 0)
        same++;
    if (same < verdicts->len) {
        g_free(verdict.message);
    } else {
        verdict.hosts = g_ptr_array_new();
        g_array_append_val(verdicts, verdict);
    }
    g_ptr_array_add(g_array_index(verdicts, Verdict, same).hosts, (gpointer)host);
}

void cp_verdict_add(const CpProfile *profile, CpFindings *findings)
{
    g_autoptr(GPtrArray) ranked = cp_stacks_rank_functions(profile->stacks);
    g_autoptr(GArray) verdicts = g_array_new(FALSE, FALSE, sizeof(Verdict));
    for (guint i = 0; i < profile->hosts->len; i++) {
        const CpProfileHost *host = profile->hosts->pdata[i];
        if (host->launches->len == 0)
            continue;
        const Evidence evidence = gather(
            profile, host, profile->samples >= FEWEST_NAMING_SAMPLES ? ranked->pdata[0] : NULL);
        merge(verdicts, judge(&evidence), host->name);
    }
    g_array_sort(verdicts, compare_support);
    for (guint i = 0; i < verdicts->len; i++) {
        Verdict *verdict = &g_array_index(verdicts, Verdict, i);
        g_autofree char *whose =
            verdict->hosts->len > 1
                ? g_strdup_printf(" These are the figures of %s.", (char *)verdict->hosts->pdata[0])
                : g_strdup("");
        g_autofree char *hosts = cp_hosts_join(verdict->hosts);
        CpFinding *finding =
            i == 0 ? cp_findings_add(findings, CP_SEVERITY_NOTE, "bottleneck", verdict->subject,
                                     "%s%s%s%s", verdicts->len > 1 ? hosts : "",
                                     verdicts->len > 1 ? ": " : "", verdict->message, whose)
                   : cp_findings_add(findings, CP_SEVERITY_WARNING, "host", hosts,
                                     "Unlike the others, %s: %s%s", hosts, verdict->message, whose);
        json_object_set_new(finding->facts, "bottleneck", json_string(verdict->subject));
        json_object_set_new(finding->facts, "hosts", json_string(hosts));
        g_free(verdict->message);
        g_ptr_array_unref(verdict->hosts);
    }
}
