#include "config.h"

#include <errno.h>
#include <signal.h>

#include "cli/command.h"
#include "cli/inputs.h"
#include "results/writer.h"
#include "store/s3.h"
#include "store/upload.h"

static const char details[] =
    "Inputs are those of 'commsperf convert'. Each goes in whole or not at all, and what is there\n"
    "already is not added again. With neither a database nor a bucket, they go to\n"
    "$XDG_DATA_HOME/commsperf/results.db (~/.local/share/commsperf/results.db).\n\n"
    "Each --db- and --s3- flag defaults to its variable, such as COMMSPERF_DB_URL or else\n"
    "NVCOMMS_PERF_DB_URL. S3 then falls back on the AWS_ variables and the profile in ~/.aws.\n"
    "Prefer variables for secrets: other users can see a command line.\n\n"
    "Examples:\n"
    "  commsperf upload results.tar.gz --db-url sqlite:///history.db\n"
    "  commsperf upload *.tar.gz --db-url postgresql://perf@db/perf --s3-bucket perf-results\n\n"
    "Exit status: 0 if all is stored; 1 if a store refused; 2 for bad usage, or if an input was\n"
    "unreadable (the others are still stored).";

typedef struct {
    const char *db_url, *db_schema;
    CpS3Options s3;
} Options;

typedef struct {
    CpDatabase *database;
    CpS3Access *bucket;
} Targets;

static void clear_targets(Targets *targets)
{
    g_clear_pointer(&targets->database, cp_database_close);
    g_clear_pointer(&targets->bucket, cp_s3_access_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Targets, clear_targets)

static void take_variables(const CpFlag *flags)
{
    static const char *const prefixes[] = {"COMMSPERF_", "NVCOMMS_PERF_"};
    for (const CpFlag *flag = flags; flag->name; flag++) {
        g_autofree char *suffix = g_strdelimit(g_ascii_strup(flag->name, -1), "-", '_');
        for (gsize i = 0; i < G_N_ELEMENTS(prefixes) && !*flag->text; i++) {
            g_autofree char *name = g_strconcat(prefixes[i], suffix, NULL);
            const char *value = g_getenv(name);
            *flag->text = value && *value ? value : NULL;
        }
    }
}

static CpUrl *default_database(void)
{
    g_autofree char *folder = g_build_filename(g_get_user_data_dir(), "commsperf", NULL);
    g_autofree char *path = g_build_filename(folder, "results.db", NULL);
    g_mkdir_with_parents(folder, 0777);
    return cp_url_for_sqlite(path);
}

static gboolean open_targets(Targets *targets, const Options *options, GError **error)
{
    if (options->s3.bucket && !(targets->bucket = cp_s3_access_new(&options->s3, error)))
        return FALSE;
    if (options->s3.bucket && !options->db_url)
        return TRUE;
    /* Only a plain path names a file: a mistyped URL must not become one, password and all. */
    g_autoptr(CpUrl) url = !options->db_url                 ? default_database()
                           : strpbrk(options->db_url, ":=") ? cp_url_parse(options->db_url, error)
                                                            : cp_url_for_sqlite(options->db_url);
    if (!url)
        return FALSE;
    for (const char *const *filter = cp_url_filters; *filter; filter++)
        if (cp_fields_get(url->options, *filter))
            return cp_store_misused(error,
                                    "%s: '%s' chooses what to read, and has no place in --db-url",
                                    url->shown, *filter);
    if (options->db_schema && *options->db_schema)
        cp_fields_set(url->options, "schema", options->db_schema);
    targets->database = cp_database_open(url, TRUE, error);
    return targets->database != NULL;
}

/* ".tar.gz" or ".log", so that a downloaded object opens as it should. */
static char *ending_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *dot = strrchr(name, '.');
    if (!dot || strlen(dot) > strlen(".jsonl") ||
        dot[1 + strspn(dot + 1, G_CSET_a_2_z G_CSET_DIGITS)])
        return g_strdup("");
    return g_strconcat(dot - name >= 4 && g_str_has_prefix(dot - 4, ".tar") ? ".tar" : "", dot,
                       NULL);
}

/* A file is kept as it is. A folder, a pipe or a database is kept as its records. */
static FILE *open_object(CpInput *input, GError **error)
{
    FILE *file = input->path ? fopen(input->path, "rb") : tmpfile();
    if (file && !input->path) {
        g_autoptr(CpWriter) writer = cp_writer_new(CP_WRITE_JSON_LINES);
        CpSink sink = cp_writer_sink(writer);
        cp_input_feed_alone(input, &sink, NULL);
        cp_writer_write(writer, file);
        if (fflush(file) != 0 || ferror(file))
            g_clear_pointer(&file, fclose);
    }
    if (!file)
        cp_store_refused(error, "%s: %s", input->name, g_strerror(errno));
    return file;
}

static char *store_object(const CpS3Access *bucket, CpInput *input, GError **error)
{
    FILE *file = open_object(input, error);
    if (!file)
        return NULL;
    g_autofree char *ending = input->path ? ending_of(input->path) : g_strdup(".jsonl");
    gboolean added;
    char *object = cp_s3_put(bucket, fileno(file), ending, &added, error);
    fclose(file);
    if (object)
        printf("%s: %s %s\n", input->name, added ? "stored as" : "already stored as", object);
    return object;
}

static gboolean store_records(CpDatabase *database, CpInput *input, const char *object,
                              GError **error)
{
    g_autoptr(CpUpload) upload = cp_upload_begin(database, object, error);
    if (!upload)
        return FALSE;
    CpSink sink = cp_upload_sink(upload);
    CpUploadCounts counts;
    if (!cp_input_feed(input, &sink, error) || !cp_upload_commit(upload, &counts, error))
        return FALSE;
    printf("%s: added to %s: runs %" G_GUINT64_FORMAT ", rows %" G_GUINT64_FORMAT, input->name,
           database->shown, counts.runs, counts.rows);
    if (counts.present)
        printf("; runs already there: %" G_GUINT64_FORMAT, counts.present);
    if (counts.completed)
        printf("; unfinished runs replaced: %" G_GUINT64_FORMAT, counts.completed);
    if (counts.renamed)
        printf("; runs that differ from those stored under their ids, and got new ones: "
               "%" G_GUINT64_FORMAT,
               counts.renamed);
    putchar('\n');
    return TRUE;
}

static gboolean store_input(CpInput *input, gpointer data, GError **error)
{
    Targets *targets = data;
    if (!input->whole) {
        cp_cli_say("%s: none of it is stored", input->name);
        return TRUE;
    }
    g_autofree char *object = targets->bucket ? store_object(targets->bucket, input, error) : NULL;
    gboolean stored =
        (object || !targets->bucket) &&
        (!targets->database || store_records(targets->database, input, object, error));
    fflush(stdout);
    if (!stored)
        g_prefix_error(error, "cannot store %s: ", input->name);
    return stored;
}

int cp_cli_upload(int argc, char **argv)
{
    Options options = {0};
    g_autoptr(CpInputs) inputs = cp_inputs_new();
    const CpFlag flags[] = {
        {"db-url", 0, "URL",
         "sqlite:///FILE, postgresql://USER@HOST/NAME or mysql://USER@HOST/NAME",
         .text = &options.db_url},
        {"db-schema", 0, "NAME", "PostgreSQL's schema; made if it is absent",
         .text = &options.db_schema},
        {"s3-bucket", 0, "NAME[/PREFIX]", "keep each input in this bucket",
         .text = &options.s3.bucket},
        {"s3-region", 0, "NAME", "its region (default: us-east-1)", .text = &options.s3.region},
        {"s3-endpoint", 0, "URL", "a server other than AWS's", .text = &options.s3.endpoint},
        {"s3-access-key", 0, "KEY", "the access key", .text = &options.s3.access_key},
        {"s3-secret-key", 0, "KEY", "the secret key", .text = &options.s3.secret_key},
        {"s3-session-token", 0, "TOKEN", "for temporary keys", .text = &options.s3.session_token},
        {0},
    };
    const CpUsage usage = {
        .program = "commsperf upload",
        .operands = "INPUT...",
        .summary = "Store results in SQLite, PostgreSQL or MySQL, and their files in S3.",
        .details = details,
        .tables = {flags, cp_inputs_flags(inputs)},
    };
    int status;
    char **operands = cp_cli_parse(&usage, argc, argv, &status);
    if (!operands)
        return status;
    take_variables(flags);
    signal(SIGPIPE, SIG_IGN); /* a server that goes away is an error like any other */

    g_auto(Targets) targets = {0};
    g_autoptr(GError) error = NULL;
    open_targets(&targets, &options, &error);
    if (error)
        return cp_cli_fail(error->code == CP_STORE_ERROR_USAGE ? CP_EXIT_USAGE : CP_EXIT_FAILURE,
                           "%s", error->message);
    return cp_inputs_visit(inputs, operands, store_input, &targets);
}
