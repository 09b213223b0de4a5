#include "config.h"

#include <glib/gstdio.h>
#include <sys/resource.h>

#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/outcome.h"
#include "core/install.h"
#include "profile/sampler.h"

static void advise(CpOutcome *outcome, gboolean works, const char *subject, const char *if_works,
                   const char *if_not)
{
    cp_findings_add(outcome->findings, works ? CP_SEVERITY_NOTE : CP_SEVERITY_WARNING, "part",
                    subject, "%s: %s", subject, works ? if_works : if_not);
}

static void check_build(CpOutcome *outcome)
{
    static const struct {
        const char *feature, *subject, *remedy;
    } parts[] = {
        {"mpi", "MPI collectives", "load an MPI module or install libopenmpi-dev"},
        {"cuda", "GPU copies", "give configure --with-cuda=DIR"},
        {"nccl", "NCCL collectives", "give configure --with-nccl=DIR"},
        {"hwloc", "NUMA placement", "install libhwloc-dev"},
        {"cairo", "PDF, PNG and SVG reports", "install libcairo2-dev"},
        {"sqlite", "SQLite", "install libsqlite3-dev"},
        {"postgresql", "PostgreSQL", "install libpq-dev"},
        {"mysql", "MySQL and MariaDB", "install libmariadb-dev"},
        {"curl", "S3", "install libcurl4-openssl-dev"},
        {"libdw", "function names in profiles", "install libdw-dev"},
        {"cupti", "GPU kernels in profiles", "install the CUDA toolkit's CUPTI"},
    };
    g_auto(GStrv) built = g_strsplit(CP_BUILT_WITH, " ", -1);
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *remedy =
            g_strdup_printf("left out of this build; %s, and build again", parts[i].remedy);
        advise(outcome, g_strv_contains((const char *const *)built, parts[i].feature),
               parts[i].subject, "built in", remedy);
    }
}

static gboolean has_program(const char *name)
{
    g_autofree char *path = g_find_program_in_path(name);
    return path != NULL;
}

static void check_machine(CpOutcome *outcome)
{
    advise(outcome, has_program("sbatch"), "Slurm",
           "sbatch is here; 'commsperf run --system CLUSTER_1 --testset quick' tries the cluster",
           "no sbatch on PATH; submit from a login node, or use mpirun with the system 'local'");

    CpError limit = {{0}};
    advise(outcome, cp_sampler_probe(CP_SAMPLING_KERNEL, &limit) == CP_SAMPLING_KERNEL,
           "call stacks for stat and record", "allowed", limit.text);

    struct rlimit locked;
    if (g_file_test("/sys/class/infiniband", G_FILE_TEST_IS_DIR) &&
        getrlimit(RLIMIT_MEMLOCK, &locked) == 0)
        advise(outcome, locked.rlim_cur == RLIM_INFINITY, "locked memory", "unlimited",
               "limited, which fails RDMA, and jobs inherit it; run 'ulimit -l unlimited'");
}

static char *describe_run(const CpRun *run)
{
    static const char *const facts[][2] = {
        {"info.mpi_version", ""}, {"info.nccl_version", "NCCL "}, {"info.gpu", ""}};
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GINT64_FORMAT " ranks on the %s back end", run->ranks,
                    run->backend);
    for (gsize i = 0; i < G_N_ELEMENTS(facts); i++)
        if (cp_fields_get(run->fields, facts[i][0]))
            g_string_append_printf(text, ", %s%s", facts[i][1],
                                   cp_fields_get(run->fields, facts[i][0]));
    return g_string_free(text, FALSE);
}

static gboolean report_job(CpOutcome *outcome, char *tarball)
{
    g_autoptr(CpInputs) inputs = cp_inputs_new();
    g_autoptr(CpResults) results = cp_results_new();
    CpSink sink = cp_results_sink(results);
    if (cp_inputs_read(inputs, (char *const[]){tarball, NULL}, &sink) != CP_EXIT_OK ||
        results->runs->len == 0)
        return FALSE;
    const CpRun *run = results->runs->pdata[0];
    g_autofree char *description = describe_run(run);
    advise(outcome, TRUE, "a job on this machine", description, NULL);
    if (run->warnings)
        advise(outcome, FALSE, "its figures", NULL, run->warnings);
    return TRUE;
}

/* Only running a job shows that the launcher, the libraries and the GPUs fit together. */
static void try_job(CpOutcome *outcome)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *workspace = g_dir_make_tmp("commsperf-doctor-XXXXXX", &error);
    g_autofree char *self = cp_install_path("bin/commsperf"), *out = NULL, *messages = NULL;
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "COMMSPERF_MAX_BYTES", "8", TRUE);
    char *words[] = {self, "run", "--testset", "quick", "--workspace", workspace, NULL};
    int status;
    if (workspace &&
        g_spawn_sync(NULL, words, environment, G_SPAWN_DEFAULT, NULL, NULL, &out, &messages,
                     &status, &error) &&
        status == 0) {
        char *tarball = strrchr(g_strchomp(out), '\n') + 1;
        if (report_job(outcome, tarball)) {
            g_unlink(tarball);
            g_rmdir(workspace);
            return;
        }
    }
    fputs(messages ? messages : "", stderr);
    cp_findings_add(outcome->findings, CP_SEVERITY_FAILURE, "job", "quick",
                    "a job on this machine failed: %s",
                    error ? error->message : "its messages are above");
    if (workspace)
        g_rmdir(workspace); /* unless it holds the logs */
}

int cp_cli_doctor(int argc, char **argv)
{
    g_auto(CpOutcomeOutput) output = {0};
    const CpUsage usage = {
        .program = "commsperf doctor",
        .summary = "Say what works on this machine, and what to do about the rest.",
        .details = "It runs a tiny job here, in a temporary folder, and submits nothing.\n\n"
                   "Exit status: 0 if the main job can run, 1 if it cannot, 2 for bad usage.",
        .tables = {cp_outcome_output_flags(&output, TRUE)},
    };
    int status;
    if (!cp_outcome_output_parse(&output, &usage, argc, argv, &status))
        return status;

    g_autoptr(CpOutcome) outcome = cp_outcome_new("What works here");
    try_job(outcome);
    check_machine(outcome);
    check_build(outcome);
    outcome->summary = g_strdup(cp_outcome_passed(outcome) ? "The main job can run here."
                                                           : "The main job cannot run here.");
    return cp_outcome_output_show(&output, outcome, NULL, NULL);
}
