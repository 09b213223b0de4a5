#include "config.h"

#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/job_flags.h"
#include "cli/submit.h"
#include "cli/summary.h"

static void say_warnings(const CpResults *results)
{
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < results->runs->len; i++) {
        const CpRun *run = results->runs->pdata[i];
        if (run->warnings && g_hash_table_add(said, run->warnings))
            cp_cli_say("warning: %s", run->warnings);
    }
}

static int summarise(char *path)
{
    g_autoptr(CpInputs) inputs = cp_inputs_new();
    g_autoptr(CpResults) results = cp_results_new();
    CpSink sink = cp_results_sink(results);
    int status = cp_inputs_read(inputs, (char *const[]){path, NULL}, &sink) == CP_EXIT_OK
                     ? CP_EXIT_OK
                     : CP_EXIT_FAILURE;
    for (guint i = 0; i < results->runs->len; i++)
        if (cp_status_is_failure(((const CpRun *)results->runs->pdata[i])->status))
            status = CP_EXIT_FAILURE;

    say_warnings(results);
    g_autoptr(CpTable) table = cp_summary_table(results);
    cp_table_print(table, stdout);
    printf("\n%s\n", path);
    return status;
}

int cp_cli_run(int argc, char **argv)
{
    CpSubmission submission = {0};
    const char *workspace = NULL;
    g_autoptr(CpJobFlags) job_flags = cp_job_flags_new();
    const CpFlag flags[] = {
        {"workspace", 0, "DIR", "where the results go (default: COMMSPERF_WORKSPACE, else here)",
         .text = &workspace},
        {"resume", 0, "RESULTS", "go on with an interrupted job of these same flags",
         .text = &submission.resume},
        {0},
    };
    const CpUsage usage = {
        .program = "commsperf run",
        .summary =
            "Run a testset on this machine, or submit it and wait, and summarise the results.",
        .details =
            "The default system is local: this machine, under mpirun. A Slurm system's job is "
            "submitted, or runs at once inside an allocation. The last line of output is the "
            "path of the tarball.\n\n"
            "Examples:\n"
            "  commsperf run\n"
            "  commsperf run --system CLUSTER_1 --nodes 8 --testset acceptance\n\n"
            "Exit status: 0, 1 if a run failed or the job was stopped, 2 for bad flags or files.",
        .tables = {cp_job_flags_table(job_flags), flags},
    };
    int status;
    if (!cp_cli_parse(&usage, argc, argv, &status))
        return status;
    g_autoptr(CpJob) job = cp_job_flags_make_job(job_flags, "local");
    g_autofree char *script = job ? cp_job_flags_make_script(job_flags, job) : NULL;
    if (!script)
        return CP_EXIT_USAGE;

    if (workspace)
        g_setenv("COMMSPERF_WORKSPACE", workspace, TRUE);
    submission.through_sbatch = strcmp(job->scheduler, "slurm") == 0 && !g_getenv("SLURM_JOB_ID");
    g_autofree char *results = NULL;
    status = cp_submit_and_wait(script, &submission, &results);
    if (!results)
        return status == CP_EXIT_OK ? cp_cli_fail(CP_EXIT_FAILURE, "the job left no results")
                                    : status;
    int summary_status = summarise(results);
    return status == CP_EXIT_OK ? summary_status : status;
}
