#include "config.h"
#include "cli/submit.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib-unix.h>
#include <glib/gstdio.h>
#include <signal.h>

#include "cli/command.h"

enum { LOG_POLL_MS = 200 };

typedef struct {
    GSubprocess *process; /* bash or sbatch */
    char *slurm_job, *log_path;
    FILE *log;
    GString *pending; /* output that is not a whole line yet */
    char *results;
    gboolean ended;
} Job;

/* The tarball, or the folder if there was no room to pack it. */
static gboolean is_results(const char *line)
{
    g_autofree char *manifest = g_build_filename(line, "manifest.json", NULL);
    return line[0] == '/' &&
           g_file_test(g_str_has_suffix(line, ".tar.gz") ? line : manifest, G_FILE_TEST_EXISTS);
}

/* Hooks may print too, so the results are the last line that names some. */
static void pass_on(Job *job, const char *bytes, gsize length)
{
    g_string_append_len(job->pending, bytes, (gssize)length);
    for (const char *end; (end = memchr(job->pending->str, '\n', job->pending->len));) {
        g_autofree char *line = g_strndup(job->pending->str, (gsize)(end - job->pending->str));
        g_string_erase(job->pending, 0, end + 1 - job->pending->str);
        if (is_results(line)) {
            g_free(job->results);
            job->results = g_steal_pointer(&line);
        } else {
            fprintf(stderr, "%s\n", line);
        }
    }
}

static gboolean follow_log(gpointer data)
{
    Job *job = data;
    job->log = job->log ? job->log : fopen(job->log_path, "re");
    char bytes[BUFSIZ];
    for (gsize length;
         job->log && (clearerr(job->log), length = fread(bytes, 1, sizeof bytes, job->log)) > 0;)
        pass_on(job, bytes, length);
    return G_SOURCE_CONTINUE;
}

static gboolean stop_job(gpointer data)
{
    const Job *job = data;
    cp_cli_say("stopping the job; it keeps what it has measured");
    if (job->slurm_job)
        g_spawn_sync(NULL, (char *[]){"scancel", job->slurm_job, NULL}, NULL, G_SPAWN_SEARCH_PATH,
                     NULL, NULL, NULL, NULL, NULL, NULL);
    else
        g_subprocess_send_signal(job->process, SIGTERM);
    return G_SOURCE_CONTINUE;
}

static void note_end(G_GNUC_UNUSED GObject *process, G_GNUC_UNUSED GAsyncResult *result,
                     gpointer job)
{
    ((Job *)job)->ended = TRUE;
}

static int wait_for(Job *job)
{
    const guint sources[] = {
        g_unix_signal_add(SIGINT, stop_job, job), g_unix_signal_add(SIGTERM, stop_job, job),
        g_unix_signal_add(SIGHUP, stop_job, job), g_timeout_add(LOG_POLL_MS, follow_log, job)};
    g_subprocess_wait_async(job->process, NULL, note_end, job);
    while (!job->ended)
        g_main_context_iteration(NULL, TRUE);
    for (gsize i = 0; i < G_N_ELEMENTS(sources); i++)
        g_source_remove(sources[i]);
    follow_log(job);
    int status = g_subprocess_get_if_exited(job->process)
                     ? g_subprocess_get_exit_status(job->process)
                     : CP_EXIT_FAILURE;
    return status == CP_EXIT_OK || status == CP_EXIT_USAGE ? status : CP_EXIT_FAILURE;
}

/* Ctrl-C is for us to pass on: it must not end sbatch's wait. */
static void leave_terminal_group(G_GNUC_UNUSED gpointer data)
{
    setpgid(0, 0);
}

static gboolean start_through_sbatch(Job *job, const char *path, const char *resume, GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    g_subprocess_launcher_set_child_setup(launcher, leave_terminal_group, NULL, NULL);
    job->process = g_subprocess_launcher_spawn(
        launcher, error, "sbatch", "--wait", "--parsable", "--output=commsperf-%j.out",
        "--error=commsperf-%j.out", path, resume ? "--resume" : NULL, resume, NULL);
    if (!job->process)
        return FALSE;
    g_autoptr(GDataInputStream) answer =
        g_data_input_stream_new(g_subprocess_get_stdout_pipe(job->process));
    job->slurm_job = g_data_input_stream_read_line(answer, NULL, NULL, NULL);
    if (!job->slurm_job) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED,
                            "sbatch refused the job; give it options with --sbatch");
        return FALSE;
    }
    job->slurm_job[strspn(job->slurm_job, G_CSET_DIGITS)] = '\0';
    job->log_path = g_strdup_printf("commsperf-%s.out", job->slurm_job);
    cp_cli_say("submitted job %s; waiting for it, with its output in %s", job->slurm_job,
               job->log_path);
    return TRUE;
}

static gboolean start_here(Job *job, const char *path, const char *resume, GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
    job->log_path = g_strconcat(path, ".out", NULL);
    g_subprocess_launcher_set_stdout_file_path(launcher, job->log_path);
    job->process = g_subprocess_launcher_spawn(launcher, error, "bash", path,
                                               resume ? "--resume" : NULL, resume, NULL);
    return job->process != NULL;
}

int cp_submit_and_wait(const char *script, const CpSubmission *submission, char **results)
{
    g_autoptr(GError) error = NULL;
    Job job = {.pending = g_string_new("")};
    /* The folder is private, since the script may hold the user's secrets. */
    g_autofree char *folder = g_dir_make_tmp("commsperf-XXXXXX", &error);
    g_autofree char *path = folder ? g_build_filename(folder, "job.sh", NULL) : NULL;
    gboolean started =
        path &&
        g_file_set_contents_full(path, script, -1, G_FILE_SET_CONTENTS_NONE, 0600, &error) &&
        (submission->through_sbatch ? start_through_sbatch
                                    : start_here)(&job, path, submission->resume, &error);
    int status = started ? wait_for(&job) : cp_cli_fail(CP_EXIT_FAILURE, "%s", error->message);

    if (job.log)
        fclose(job.log);
    if (job.log_path && !submission->through_sbatch)
        g_unlink(job.log_path);
    if (folder) {
        g_unlink(path);
        g_rmdir(folder);
    }
    g_clear_object(&job.process);
    g_free(job.slurm_job);
    g_free(job.log_path);
    g_string_free(job.pending, TRUE);
    *results = job.results;
    return status;
}
