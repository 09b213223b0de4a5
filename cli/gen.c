#include "config.h"

#include "cli/command.h"
#include "cli/job_flags.h"
#include "gen/listing.h"
#include "results/outfile.h"

static int write_text(const char *path, const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CpOutfile) file = cp_outfile_open(path, &error);
    if (file)
        fputs(text, cp_outfile_stream(file));
    return file && cp_outfile_commit(file, &error)
               ? CP_EXIT_OK
               : cp_cli_fail(CP_EXIT_FAILURE, "%s", error->message);
}

int cp_cli_gen(int argc, char **argv)
{
    const char *output = "-";
    bool lists = false;
    g_autoptr(CpJobFlags) job_flags = cp_job_flags_new();
    const CpFlag flags[] = {
        {"list", 0, NULL, "show the runs, and where each setting came from", .set = &lists},
        {"output", 'o', "FILE", "where the script goes (default: stdout)", .text = &output},
        {0},
    };
    const CpUsage usage = {
        .program = "commsperf gen",
        .summary = "Print a self-contained job script that runs a testset on a system.",
        .details = "Example:\n"
                   "  commsperf gen --system CLUSTER_1 > job.sbatch\n"
                   "  sbatch -N 64 job.sbatch\n\n"
                   "The job's last line of output is the path of its tarball. The command "
                   "generate-job-script and its flags are accepted too.\n\n"
                   "Exit status: 0, 1 if the script cannot be written, 2 for bad flags or files.",
        .tables = {cp_job_flags_table(job_flags), flags},
    };
    int status;
    if (!cp_cli_parse(&usage, argc, argv, &status))
        return status;

    g_autoptr(CpJob) job = cp_job_flags_make_job(job_flags, NULL);
    g_autofree char *script = job ? cp_job_flags_make_script(job_flags, job) : NULL;
    if (!script)
        return CP_EXIT_USAGE;
    for (const CpFlag *flag = cp_job_flags_table(job_flags); flag->name; flag++)
        if (flag->text && *flag->text)
            cp_outfile_guard(*flag->text, TRUE);
    g_autofree char *listing = lists ? cp_listing_write(job) : NULL;
    return write_text(output, lists ? listing : script);
}
