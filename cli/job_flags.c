#include "config.h"
#include "cli/job_flags.h"

#include "cli/command.h"
#include "cli/like.h"
#include "core/hostlist.h"
#include "core/install.h"

enum { NOT_GIVEN = -1, FLAG_ROWS = 20 };
enum { RUN_SRUN, RUN_CONTAINER };
enum { SCRIPT_SBATCH, SCRIPT_BASH };

static const char *const run_types[] = {"srun", "container", "baremetal", NULL};
static const char *const launchers[] = {"srun", "mpirun", NULL};
static const char *const script_types[] = {"sbatch", "bash", NULL};
static const char *const test_reports[] = {"junit", NULL};

struct CpJobFlags {
    CpJobRequest request;
    const char *like;
    CpWords sbatch;
    int run_type, launcher, script_type, test_report;
    bool append_sources;
    CpFlag table[FLAG_ROWS];
};

CpJobFlags *cp_job_flags_new(void)
{
    CpJobFlags *flags = g_new0(CpJobFlags, 1);
    CpJobRequest *request = &flags->request;
    flags->run_type = flags->launcher = flags->script_type = flags->test_report = NOT_GIVEN;
    const CpFlag table[FLAG_ROWS] = {
        {"system", 0, "NAME", "the cluster; see 'commsperf list'", .text = &request->system},
        {"testset", 0, "NAME|FILE", "what to run (default: default)", .text = &request->testset},
        {"systems", 0, "FILE", "the file that describes the system",
         .text = &request->systems_file},
        {"user", 0, "FILE", "your account, paths and containers", .text = &request->user_file},
        {"nodes", 'N', "N", "how many nodes", .integer = &request->nodes, .min = 1,
         .max = CP_HOSTLIST_MAX_HOSTS},
        {"ranks-per-node", 0, "N", "for tests that do not say (default: one a GPU)",
         .integer = &request->ranks_per_node, .min = 1, .max = 4096},
        {"hosts", 0, "LIST", "these hosts in this order, such as gpu[07,01-03]",
         .text = &request->hosts},
        {"hostfile", 0, "FILE", "run on the file's hosts with mpirun, without Slurm",
         .text = &request->hostfile},
        {"like", 0, "RESULTS", "repeat a job on its hosts; other flags replace parts of it",
         .text = &flags->like},
        {"sbatch", 0, "OPTION", "one more #SBATCH option, as in --sbatch=--partition=gpu",
         .list = &flags->sbatch},
        {"launcher", 0, "NAME", "srun or mpirun (default: the system's)",
         .choice = &flags->launcher, .choices = launchers},
        {"run-type", 0, "TYPE", "srun, for bare metal (the default), or container",
         .choice = &flags->run_type, .choices = run_types},
        {"script-type", 0, "TYPE", "sbatch, or bash for no Slurm (default: the system's)",
         .choice = &flags->script_type, .choices = script_types},
        {"append-config-contents", 0, NULL, "end the script with its files, as comments",
         .set = &flags->append_sources},
        {"verbose", 'v', NULL, "have the job print each launcher's command line",
         .set = &cp_cli_verbose},
        {"generate-test-report", 0, "TYPE", "junit: leave the JUnit file beside the tarball too",
         .choice = &flags->test_report, .choices = test_reports},
        {"systems-toml", 0, "FILE", NULL, .text = &request->systems_file},
        {"user-toml", 0, "FILE", NULL, .text = &request->user_file},
        {"testset-toml", 0, "FILE", NULL, .text = &request->testset},
    };
    memcpy(flags->table, table, sizeof table);
    return flags;
}

void cp_job_flags_free(CpJobFlags *flags)
{
    free(flags->sbatch.items);
    g_free(flags);
}

const CpFlag *cp_job_flags_table(CpJobFlags *flags)
{
    return flags->table;
}

CpJob *cp_job_flags_make_job(CpJobFlags *flags, const char *default_system)
{
    CpJobRequest request = flags->request;
    request.sbatch = flags->sbatch.items;
    if (flags->run_type != NOT_GIVEN)
        request.run_type = run_types[flags->run_type == RUN_CONTAINER ? RUN_CONTAINER : RUN_SRUN];
    if (flags->launcher != NOT_GIVEN)
        request.launcher = launchers[flags->launcher];
    if (flags->script_type != NOT_GIVEN)
        request.scheduler = flags->script_type == SCRIPT_BASH ? "none" : "slurm";
    if (!request.system && !flags->like)
        request.system = default_system;
    if (!request.system && !flags->like) {
        cp_cli_say("no system given; --system CLUSTER_1 suits any Slurm cluster, and 'commsperf "
                   "list' shows the others");
        return NULL;
    }

    g_autoptr(GError) error = NULL;
    g_autoptr(CpYaml) config = NULL;
    g_autoptr(CpYaml) manifest = NULL;
    CpJob *job = NULL;
    if (!flags->like || cp_like_read(flags->like, &config, &manifest, &error)) {
        request.earlier_config = config;
        request.earlier_manifest = manifest;
        job = cp_job_new(&request, &error);
    }
    if (!job)
        cp_cli_say("%s", error->message);
    return job;
}

char *cp_job_flags_make_script(const CpJobFlags *flags, const CpJob *job)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *bin = cp_install_path("bin");
    char *script =
        cp_script_write(job,
                        &(CpScriptOptions){bin, cp_cli_verbose, flags->test_report != NOT_GIVEN,
                                           flags->append_sources},
                        &error);
    if (!script)
        cp_cli_say("%s", error->message);
    for (guint i = 0; script && i < job->plan->notes->len; i++)
        cp_cli_say("%s", (const char *)job->plan->notes->pdata[i]);
    return script;
}
