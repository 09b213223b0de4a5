#include "config.h"

#include "analysis/hostset.h"
#include "analysis/profile/amounts.h"
#include "analysis/profile/verdict.h"

/* Each gives a figure that is worth a warning from `threshold` up. */
typedef struct {
    const char *kind;
    double (*measure)(const CpProfileHost *host);
    double threshold;
    const char *before, *after;
} Symptom;

/* Shares of a shorter time are mostly the rounding of clock ticks. */
enum { SHORTEST_SHARED_NS = 200 * 1000 * 1000 };

static double measure_queueing(const CpProfileHost *host)
{
    const double *totals = host->totals;
    double queued_ns = totals[CP_METRIC_PROCESS_QUEUED_NS];
    double wanted_ns =
        queued_ns + totals[CP_METRIC_COMMAND_USER_NS] + totals[CP_METRIC_COMMAND_SYSTEM_NS];
    return 100 * queued_ns / MAX(MAX(wanted_ns, cp_verdict_launched_ns(host)), SHORTEST_SHARED_NS);
}

static double measure_neighbours(const CpProfileHost *host)
{
    const double *totals = host->totals;
    double others_ns = totals[CP_METRIC_CORE_USER_NS] + totals[CP_METRIC_CORE_SYSTEM_NS] -
                       totals[CP_METRIC_COMMAND_USER_NS] - totals[CP_METRIC_COMMAND_SYSTEM_NS];
    return 100 * cp_amount_share(others_ns, host->cores * MAX(cp_profile_host_duration_ns(host),
                                                              SHORTEST_SHARED_NS));
}

static double measure_stealing(const CpProfileHost *host)
{
    return 100 * cp_amount_share(host->totals[CP_METRIC_CORE_STOLEN_NS],
                                 host->cores *
                                     MAX(cp_profile_host_duration_ns(host), SHORTEST_SHARED_NS));
}

static double measure_resending(const CpProfileHost *host)
{
    return 100 * host->totals[CP_METRIC_TCP_RESENT_BYTES] /
           MAX(host->totals[CP_METRIC_TCP_SENT_BYTES], 1e7);
}

static double measure_port_errors(const CpProfileHost *host)
{
    return host->totals[CP_METRIC_IB_ERRORS];
}

static double measure_gpu_idling(const CpProfileHost *host)
{
    double busiest_ns = 0;
    for (guint i = 0; i < host->gpus->len; i++) {
        const CpProfileGpu *gpu = host->gpus->pdata[i];
        busiest_ns = MAX(busiest_ns, cp_activities_sum(gpu->busy_ns));
    }
    double duration_ns = cp_profile_host_duration_ns(host);
    return busiest_ns > 0 && host->launches->len ? 100 - 100 * busiest_ns / duration_ns : 0;
}

static double measure_unsampled(const CpProfileHost *host)
{
    return 100 * cp_amount_share(cp_verdict_unsampled_ns(host),
                                 host->totals[CP_METRIC_COMMAND_USER_NS] +
                                     host->totals[CP_METRIC_COMMAND_SYSTEM_NS]);
}

static const Symptom symptoms[] = {
    {"gpu-idle", measure_gpu_idling, 40, "even the busiest GPU had no work", "% of the time"},
    {"contention", measure_queueing, 20, "the command waited for a core",
     "% of the time; give it more cores, or check its binding"},
    {"neighbours", measure_neighbours, 25, "other programs and the kernel took",
     "% of the cores; --profile_all_cpus shows which"},
    {"unsampled", measure_unsampled, 1, "the samples miss",
     "% of the command's CPU time, as they do processes and threads that end before their first; "
     "raise --rate, or use --profile_all_cpus"},
    {"steal", measure_stealing, 5, "the hypervisor took", "% of the cores' time"},
    {"retransmission", measure_resending, 1, "TCP sent", "% of its bytes twice; packets are lost"},
    {"port-errors", measure_port_errors, 1, "InfiniBand ports counted",
     " receive errors; check their cables"},
};

static void add_symptom(const CpProfile *profile, const Symptom *symptom, CpFindings *findings)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    double worst = 0;
    for (guint i = 0; i < profile->hosts->len; i++) {
        const CpProfileHost *host = profile->hosts->pdata[i];
        double figure = symptom->measure(host);
        if (figure >= symptom->threshold)
            g_ptr_array_add(names, (gpointer)host->name);
        worst = MAX(worst, figure);
    }
    if (names->len == 0)
        return;
    g_autofree char *hosts = cp_hosts_join(names);
    cp_findings_add(findings, CP_SEVERITY_WARNING, symptom->kind, hosts, "On %s, %s %s%.0f%s.",
                    hosts, symptom->before, names->len > 1 ? "up to " : "", worst, symptom->after);
}

static void add_endings(const CpProfile *profile, CpFindings *findings)
{
    const CpProfileLaunch *cut = NULL, *failed = NULL;
    for (guint i = profile->launches->len; i-- > 0;) {
        const CpProfileLaunch *launch = profile->launches->pdata[i];
        if (!launch->ended)
            cut = launch;
        else if (launch->status != 0)
            failed = launch;
    }
    if (failed)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "exit", failed->process->host->name,
                        "The command exited with status %d on %s.", failed->status,
                        failed->process->host->name);
    if (cut)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "truncated", cut->process->host->name,
                        "The recorder on %s was killed or is still running; this is what it wrote "
                        "in %s.",
                        cut->process->host->name,
                        cp_amount_time((double)(cut->end_ns - cut->start_ns)).text);
}

void cp_warnings_add(const CpProfile *profile, CpFindings *findings)
{
    add_endings(profile, findings);
    for (gsize i = 0; i < G_N_ELEMENTS(symptoms); i++)
        add_symptom(profile, &symptoms[i], findings);
    if (profile->lost_samples > 0)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "lost", "samples",
                        "The kernel dropped %.0f samples or events; lower --rate.",
                        profile->lost_samples);
    if (profile->lost_gpu_work > 0)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "lost", "GPU kernels",
                        "%.0f GPU kernels or copies were dropped by CUPTI, or had not ended.",
                        profile->lost_gpu_work);
    for (guint i = 0; i < profile->notes->len; i++) {
        const CpProfileNote *note = profile->notes->pdata[i];
        gboolean is_local = note->hosts->len > 0 && note->hosts->len < profile->hosts->len;
        g_autofree char *hosts = is_local ? cp_hosts_join(note->hosts) : NULL;
        cp_findings_add(findings, note->hosts->len ? CP_SEVERITY_NOTE : CP_SEVERITY_WARNING,
                        "source", note->source, "%s%s%s: %s.", note->source, hosts ? " on " : "",
                        hosts ? hosts : "", note->text);
    }
}
