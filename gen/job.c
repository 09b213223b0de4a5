#include "config.h"
#include "gen/job.h"

#include <math.h>

#include "config/places.h"
#include "config/schema.h"
#include "config/testset.h"
#include "config/user.h"
#include "core/hostlist.h"
#include "core/suggest.h"
#include "gen/secrets.h"
#include "gen/shell.h"

enum { CHECK_TIMEOUT_S = 30, CONTAINER_CHECK_TIMEOUT_S = 600 };

static void put_text(CpYaml *map, const char *key, const char *text, const char *origin)
{
    g_autoptr(CpYaml) value = text ? cp_yaml_new_text(text, origin, 0) : NULL;
    if (value)
        cp_yaml_put_named(map, key, value);
}

static void append_text(CpYaml *list, const char *prefix, const char *text, const char *origin)
{
    g_autofree char *whole = g_strconcat(prefix, text, NULL);
    g_autoptr(CpYaml) item = cp_yaml_new_text(whole, origin, 0);
    if (text && text[0])
        cp_yaml_append(list, item);
}

static const CpYaml *find_hidden(const CpYaml *node)
{
    const CpYaml *hidden = strcmp(node->text, CP_SECRETS_HIDDEN) == 0 ? node : NULL;
    for (guint i = 0; !hidden && node->items && i < cp_yaml_count(node); i++)
        hidden = find_hidden(cp_yaml_at(node, i));
    return hidden;
}

static CpYaml *earlier_part(const CpJobRequest *request, const char *key, const char *flag,
                            GError **error)
{
    const CpYaml *part = cp_yaml_get(request->earlier_config, key);
    if (!part || part->kind != CP_YAML_MAP)
        cp_yaml_fail(request->earlier_config, error, "no '%s'; give it with %s", key, flag);
    else if (find_hidden(part))
        cp_yaml_fail(find_hidden(part), error, "a secret was left out here; give the file with %s",
                     flag);
    else
        return cp_yaml_ref(part);
    return NULL;
}

static CpSystem *find_system(const CpJobRequest *request, GError **error)
{
    const char *name = request->system
                           ? request->system
                           : cp_yaml_get_text(request->earlier_config, "system_name", "");
    if (request->system || request->systems_file)
        return cp_system_find(name, request->systems_file, error);
    g_autoptr(CpYaml) settings = earlier_part(request, "system", "--system", error);
    return settings ? cp_system_new(name, settings, error) : NULL;
}

static gboolean add_system(CpJob *job, const CpJobRequest *request, GError **error)
{
    g_autoptr(CpSystem) system = find_system(request, error);
    if (!system)
        return FALSE;
    gboolean has_mpirun = cp_schema_is(cp_yaml_get(system->settings, "launcher"), "mpirun");
    const char *scheduler = request->hostfile ? "none" : request->scheduler;
    if (!scheduler && !request->launcher)
        scheduler = cp_yaml_get_text(system->settings, "scheduler", has_mpirun ? "none" : "slurm");
    else if (!scheduler)
        scheduler = strcmp(request->launcher, "srun") == 0 || !has_mpirun
                        ? "slurm"
                        : cp_yaml_get_text(system->settings, "scheduler", "none");
    gboolean has_slurm = g_ascii_strcasecmp(scheduler, "slurm") == 0;
    job->scheduler = has_slurm ? "slurm" : "none";
    job->launcher = request->launcher          ? request->launcher
                    : has_mpirun || !has_slurm ? "mpirun"
                                               : "srun";
    if (!has_slurm && strcmp(job->launcher, "srun") == 0)
        return cp_yaml_fail(&(CpYaml){.file = "--launcher"}, error,
                            "srun needs Slurm, and so no host file");

    g_autoptr(CpYaml) flags =
        cp_yaml_new(CP_YAML_MAP, system->settings->file, system->settings->line);
    g_autofree char *ranks = g_strdup_printf("%" G_GINT64_FORMAT, request->ranks_per_node);
    g_autofree char *path =
        request->hostfile ? g_canonicalize_filename(request->hostfile, NULL) : NULL;
    g_autofree char *hostfile = path ? cp_shell_literal(path) : NULL;
    if (request->launcher || request->scheduler || request->hostfile) {
        put_text(flags, "launcher", job->launcher, "the flags");
        put_text(flags, "scheduler", job->scheduler, "the flags");
    }
    put_text(flags, "hostfile", hostfile, "--hostfile");
    put_text(flags, "ranks_per_node", request->ranks_per_node ? ranks : NULL, "--ranks-per-node");
    g_autoptr(CpYaml) settings = cp_yaml_merge(system->settings, flags);
    job->system = cp_system_new(system->name, settings, error);
    return job->system != NULL;
}

static gboolean add_testset(CpJob *job, const CpJobRequest *request, GError **error)
{
    if (request->testset || !request->earlier_config) {
        job->testset = cp_testset_find(request->testset ? request->testset : "default", error);
        job->testset_name = job->testset ? cp_testset_name(job->testset->file) : NULL;
    } else {
        job->testset = earlier_part(request, "testset", "--testset", error);
        job->testset_name =
            g_strdup(cp_yaml_get_text(request->earlier_config, "testset_name", "job"));
        if (job->testset && !cp_testset_check(job->testset, error))
            return FALSE;
    }
    job->plan = job->testset ? cp_plan_new(job->testset, error) : NULL;
    if (!job->plan)
        return FALSE;

    for (guint i = 0; i < job->plan->tests->len; i++) {
        const CpTest *test = job->plan->tests->pdata[i];
        const char *library = cp_test_library(test);
        library = strcmp(library, "cuda-mpi") == 0 ? "mpi" : library;
        if (cp_test_copies(test))
            continue;
        job->library = job->library ? job->library : library;
        job->several_libraries = job->several_libraries || strcmp(job->library, library) != 0;
    }
    job->library = job->library ? job->library : "auto";
    return TRUE;
}

/* A section that is for no known system, and nearly has this one's name, would be lost in silence.
 */
static gboolean check_user_sections(const CpYaml *file, const char *system,
                                    const char *systems_file, GError **error)
{
    for (guint i = 0; !cp_yaml_has(file, system) && i < cp_yaml_count(file); i++) {
        const CpYaml *name = cp_yaml_key_at(file, i);
        CpSuggestion suggestion = {.typed = name->text};
        cp_suggest_offer(&suggestion, system);
        if (cp_yaml_at(file, i)->kind != CP_YAML_MAP || suggestion.distance > 1)
            continue;
        g_autoptr(CpSystem) known = cp_system_find(name->text, systems_file, NULL);
        /* CLUSTER_2 beside CLUSTER_1 is another cluster, described elsewhere. */
        gboolean renumbered = strlen(name->text) == strlen(system) && suggestion.distance == 1 &&
                              g_ascii_isdigit(name->text[strlen(system) - 1]) &&
                              g_ascii_strncasecmp(name->text, system, strlen(system) - 1) == 0;
        if (!known && !renumbered)
            return cp_yaml_fail(name, error, "unknown system '%s'; did you mean '%s'?", name->text,
                                system);
    }
    return TRUE;
}

static gboolean find_container(CpJob *job, GError **error)
{
    g_autoptr(CpYaml) apptainer =
        cp_user_collect(job->user, cp_job_likely_library(job), "apptainer");
    g_autoptr(CpYaml) pyxis = cp_user_collect(job->user, cp_job_likely_library(job), "pyxis");
    job->container = cp_yaml_count(apptainer) ? "apptainer" : "pyxis";
    if (!cp_yaml_count(apptainer) == !cp_yaml_count(pyxis))
        return cp_yaml_fail(
            job->user, error,
            "a container needs either 'pyxis' or 'apptainer' under '%s: container:', "
            "with its image",
            job->system->name);
    return cp_yaml_count(apptainer) || strcmp(job->launcher, "srun") == 0 ||
           cp_yaml_fail(cp_yaml_at(pyxis, 0), error,
                        "Pyxis needs srun, but the launcher is mpirun");
}

static gboolean add_user(CpJob *job, const CpJobRequest *request, GError **error)
{
    const char *run_type = request->run_type
                               ? request->run_type
                               : cp_yaml_get_text(request->earlier_config, "run_type", "");
    gboolean container = strcmp(run_type, "container") == 0;
    g_autofree char *path = request->user_file        ? g_strdup(request->user_file)
                            : request->earlier_config ? NULL
                                                      : cp_places_own_file("user");
    g_autoptr(CpYaml) file = path ? cp_yaml_load(path, error)
                             : request->earlier_config
                                 ? earlier_part(request, "user", "--user", error)
                                 : NULL;
    if (!file && (path || request->earlier_config))
        return FALSE;
    job->user = cp_user_select(file, job->system->name, container, error);
    return job->user &&
           check_user_sections(file, job->system->name, request->systems_file, error) &&
           (!container || find_container(job, error));
}

static gboolean add_hosts(CpJob *job, const CpJobRequest *request, GError **error)
{
    const char *list = request->hosts;
    if (!list && !request->nodes && !request->hostfile)
        list = cp_yaml_get_text(request->earlier_manifest, "hosts", NULL);
    const CpYaml where = {.file = request->hosts ? "--hosts" : "--like"};
    CpError cause;
    g_auto(GStrv) hosts = NULL;
    if (list) {
        char **expanded = cp_hostlist_expand(list, &cause);
        if (!expanded)
            return cp_yaml_fail(&where, error, "%s", cause.text);
        hosts = g_strdupv(expanded);
        cp_hostlist_free(expanded);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **host = hosts; host && *host; host++) {
        if (!g_ascii_isalnum(**host) ||
            (*host)[strspn(*host, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-")])
            return cp_yaml_fail(&where, error, "'%s' is no host name", *host);
        if (!g_hash_table_add(seen, *host))
            return cp_yaml_fail(&where, error, "'%s' is named twice", *host);
        append_text(job->hosts, "", *host, where.file);
    }
    job->nodes = request->nodes ? (guint)request->nodes : cp_yaml_count(job->hosts);
    return !list || job->nodes == cp_yaml_count(job->hosts) ||
           cp_yaml_fail(&where, error, "%u hosts, but --nodes is %u", cp_yaml_count(job->hosts),
                        job->nodes);
}

static void add_sbatch_flags(CpJob *job, const CpJobRequest *request)
{
    /* What the earlier job was given on sbatch's command line. */
    static const char *const repeated[][2] = {{"slurm_partition", "--partition="},
                                              {"slurm_account", "--account="},
                                              {"slurm_ranks_per_node", "--ntasks-per-node="}};
    const CpYaml *earlier = cp_yaml_get(request->earlier_config, "sbatch");
    for (guint i = 0; i < cp_yaml_count(earlier); i++)
        if (!find_hidden(cp_yaml_at(earlier, i)))
            append_text(job->sbatch, "", cp_yaml_at(earlier, i)->text, "--like");
    for (gsize i = 0; i < G_N_ELEMENTS(repeated); i++)
        append_text(job->sbatch, repeated[i][1],
                    cp_yaml_get_text(request->earlier_manifest, repeated[i][0], NULL), "--like");
    if (request->ranks_per_node)
        append_text(job->sbatch, "--ntasks-per-node=",
                    cp_yaml_get_text(job->system->settings, "ranks_per_node", NULL),
                    "--ranks-per-node");
    for (const char *const *option = request->sbatch; option && *option; option++)
        append_text(job->sbatch, "", *option, "--sbatch");
}

CpJob *cp_job_new(const CpJobRequest *request, GError **error)
{
    g_autoptr(CpJob) job = g_new0(CpJob, 1);
    job->hosts = cp_yaml_new(CP_YAML_LIST, "--hosts", 0);
    job->sbatch = cp_yaml_new(CP_YAML_LIST, "--sbatch", 0);
    if (!add_system(job, request, error) || !add_testset(job, request, error) ||
        !add_user(job, request, error) || !add_hosts(job, request, error))
        return NULL;
    add_sbatch_flags(job, request);
    return g_steal_pointer(&job);
}

void cp_job_free(CpJob *job)
{
    if (!job)
        return;
    cp_plan_free(job->plan);
    cp_system_free(job->system);
    cp_yaml_unref(job->user);
    cp_yaml_unref(job->testset);
    cp_yaml_unref(job->hosts);
    cp_yaml_unref(job->sbatch);
    g_free(job->testset_name);
    g_free(job);
}

const char *cp_job_likely_library(const CpJob *job)
{
    return strcmp(job->library, "auto") == 0 ? "nccl" : job->library;
}

guint cp_job_check_timeout_s(const CpJob *job)
{
    return (guint)ceil(
        cp_schema_number(cp_yaml_get(job->system->settings, "check_timeout"),
                         job->container ? CONTAINER_CHECK_TIMEOUT_S : CHECK_TIMEOUT_S));
}

CpYaml *cp_job_config(const CpJob *job)
{
    const struct {
        const char *key;
        const CpYaml *value;
    } parts[] = {{"sbatch", job->sbatch},
                 {"system", job->system->settings},
                 {"user", job->user},
                 {"testset", job->testset}};
    CpYaml *config = cp_yaml_new(CP_YAML_MAP, "", 0);
    put_text(config, "system_name", job->system->name, "--system");
    put_text(config, "testset_name", job->testset_name, "--testset");
    put_text(config, "run_type", job->container ? "container" : "srun", "--run-type");
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autoptr(CpYaml) part = cp_secrets_hide(parts[i].value);
        cp_yaml_put_named(config, parts[i].key, part);
    }
    return config;
}
