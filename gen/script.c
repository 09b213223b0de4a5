#include "config.h"
#include "gen/script.h"

#include "config/schema.h"
#include "config/user.h"
#include "gen/directives.h"
#include "gen/secrets.h"
#include "gen/shell.h"

enum { MAX_SCRIPT_BYTES = 4 << 20, PLAN_ID_DIGITS = 16 };

static const char runtime[] =
#include "gen/runtime.inc"
    ;

static gboolean check_size(const CpJob *job, gsize bytes, GError **error)
{
    return bytes < MAX_SCRIPT_BYTES ||
           cp_yaml_fail(job->testset, error,
                        "the script for %u runs of %u tests passes Slurm's limit of 4 MiB; split "
                        "the testset",
                        job->plan->runs->len, job->plan->tests->len);
}

static void set_flag(GString *script, const char *name, gboolean on)
{
    cp_shell_set(script, name, on ? "1" : "");
}

/* A map's entries as a list of "NAME=VALUE", which is plain text and so holds no secret. */
static void write_labels(GString *script, const char *assignment, const CpYaml *labels)
{
    g_string_append_printf(script, "%s=(", assignment);
    for (guint i = 0; i < cp_yaml_count(labels); i++) {
        g_autofree char *name = g_strdelimit(g_strdup(cp_yaml_key_at(labels, i)->text), "=", '_');
        g_autofree char *label = g_strconcat(name, "=", cp_yaml_at(labels, i)->text, NULL);
        cp_shell_quote(g_string_append(script, i ? " " : ""), label);
    }
    g_string_append(script, ")\n");
}

static const char *rdma_fabric(const CpYaml *settings)
{
    const char *network = cp_yaml_get_text(cp_yaml_get(settings, "labels"), "network", "");
    return g_regex_match_simple(
               "(?<![a-z])(g?ib|[ehnx]dr|efa(v\\d)?)(?![a-z])|infiniband|roce|rdma|slingshot|tcpx",
               network, G_REGEX_CASELESS, 0)
               ? network
               : NULL;
}

static void write_identity(const CpJob *job, const CpScriptOptions *options, const char *config,
                           GString *script)
{
    const CpYaml *settings = job->system->settings;
    g_autofree char *plan_id = g_compute_checksum_for_string(G_CHECKSUM_SHA256, config, -1);
    plan_id[PLAN_ID_DIGITS] = '\0';
    g_string_append(
        script, "\n# ---- Settings. Texts in quotes stay as they are until the job uses them.\n\n");
    cp_shell_set(script, "cp_version", PACKAGE_VERSION);
    cp_shell_set(script, "cp_plan_id", plan_id);
    cp_shell_set(script, "cp_bin", options->bin);
    cp_shell_set(script, "cp_system", job->system->name);
    cp_shell_set(script, "cp_testset", job->testset_name);
    cp_shell_set(script, "cp_description", cp_yaml_get_text(job->testset, "description", NULL));
    write_labels(script, "cp_labels", cp_yaml_get(settings, "labels"));
    cp_shell_set(script, "cp_fabric", rdma_fabric(settings));
    set_flag(script, "cp_gpudirect", cp_schema_flag(cp_yaml_get(settings, "gpudirect"), TRUE));
    cp_shell_set(script, "cp_scheduler", job->scheduler);
    cp_shell_set(script, "cp_launcher", job->launcher);
    cp_shell_set(script, "cp_container", job->container);
    cp_shell_set(script, "cp_hostfile", cp_yaml_get_text(settings, "hostfile", NULL));
    cp_shell_set_list(script, "", "cp_wanted_hosts", job->hosts);
    g_string_append_printf(script, "cp_wanted_nodes=%u\ncp_system_ranks_per_node=%.0f\n",
                           job->nodes,
                           cp_schema_number(cp_yaml_get(settings, "ranks_per_node"), 0));
    cp_shell_set(script, "cp_first_library", job->library);
    set_flag(script, "cp_several_libraries", job->several_libraries);
    set_flag(script, "cp_checks_launch",
             cp_schema_flag(cp_yaml_get(settings, "check_launch"), TRUE));
    g_string_append_printf(script, "cp_check_timeout=%u\ncp_default_params=%d\n",
                           cp_job_check_timeout_s(job),
                           cp_schema_flag(cp_yaml_get(job->testset, "use_default_params"), FALSE));
    set_flag(script, "cp_without_bad_nodes",
             cp_schema_flag(cp_yaml_get(job->testset, "without_bad_nodes"), FALSE));
    set_flag(script, "cp_verbose", options->verbose);
    set_flag(script, "cp_test_report", options->test_report);
    cp_shell_set(script, "cp_secret_pattern", CP_SECRETS_PATTERN);
}

static gboolean write_settings(GString *script, const char *indent, const char *name,
                               const CpYaml *entries, GError **error)
{
    g_autoptr(CpYaml) settings = cp_shell_split_settings(entries, error);
    if (settings)
        cp_shell_set_list(script, indent, name, settings);
    return settings != NULL;
}

static gboolean write_variables(GString *script, const char *indent, const char *name,
                                const CpYaml *variables, GError **error)
{
    for (guint i = 0; i < cp_yaml_count(variables); i++)
        if (!cp_shell_check_value(cp_yaml_at(variables, i), error))
            return FALSE;
    cp_shell_set_list(script, indent, name, variables);
    return TRUE;
}

static gboolean write_mpi_family(GString *script, const CpYaml *run_params, const char *family,
                                 GError **error)
{
    const CpYaml *entries = cp_yaml_get(run_params, family);
    g_autoptr(CpYaml) options = cp_yaml_new(CP_YAML_LIST, "", 0);
    g_autoptr(CpYaml) settings = cp_yaml_new(CP_YAML_LIST, "", 0);
    for (guint i = 0; i < cp_yaml_count(entries); i++)
        cp_yaml_append(cp_yaml_at(entries, i)->text[0] == '-' ? options : settings,
                       cp_yaml_at(entries, i));
    g_autofree char *options_name = g_strdup_printf("cp_%s_options", family);
    g_autofree char *settings_name = g_strdup_printf("cp_%s_environment", family);
    cp_shell_set_list(script, "", options_name, options);
    return write_settings(script, "", settings_name, settings, error);
}

static char *describe_hooks(const CpJob *job, const char *library)
{
    GString *text = g_string_new("");
    g_autoptr(CpYaml) prologue = cp_user_collect(job->user, library, "prologue_commands");
    g_autoptr(CpYaml) epilogue = cp_user_collect(job->user, library, "epilogue_commands");
    /* The container was chosen with the likely library, and must not lose its image to another. */
    g_autoptr(CpYaml) container =
        job->container ? cp_user_collect(job->user, cp_job_likely_library(job), job->container)
                       : NULL;
    cp_shell_set_lines(text, "", "cp_prologue", prologue);
    cp_shell_set_lines(text, "", "cp_epilogue", epilogue);
    if (!library)
        cp_shell_set_list(text, "", "cp_container_options", container);
    return g_string_free(text, FALSE);
}

static gboolean write_library(const CpJob *job, const char *library, const char *usual_hooks,
                              GString *script, GError **error)
{
    g_autofree char *source_key = g_strconcat("source_", library, NULL);
    const CpYaml *source = cp_yaml_get(job->system->settings, source_key);
    const CpYaml *entries = cp_yaml_get(cp_yaml_get(job->system->settings, "run_params"), library);
    g_autoptr(CpYaml) variables = cp_user_variables(job->user, library);
    g_autofree char *hooks = describe_hooks(job, library);
    if (!g_str_has_prefix(usual_hooks, hooks))
        g_string_append_printf(script, "\ncp_hooks_%s() {\n%s}\n", library, hooks);
    if (!source && !cp_yaml_count(entries) && !cp_yaml_count(variables))
        return TRUE;

    g_string_append_printf(script, "\ncp_settings_%s() {\n", library);
    cp_shell_set(script, "    cp_own_source", source ? source->text : NULL);
    if (!write_variables(script, "    ", "cp_own_variables", variables, error) ||
        !write_settings(script, "    ", "cp_own_environment", entries, error))
        return FALSE;
    g_string_append(script, "}\n");
    return TRUE;
}

static gboolean write_environment(const CpJob *job, GString *script, GError **error)
{
    const CpYaml *run_params = cp_yaml_get(job->system->settings, "run_params");
    g_autoptr(CpYaml) variables = cp_user_variables(job->user, NULL);
    g_autofree char *hooks = describe_hooks(job, NULL);
    g_string_append_printf(script, "\n%s", hooks);
    cp_shell_set(script, "cp_source_file", cp_yaml_get_text(job->system->settings, "source", NULL));
    cp_shell_set_list(script, "", "cp_srun_options", cp_yaml_get(run_params, "srun"));
    cp_shell_set_list(script, "", "cp_mpirun_options", cp_yaml_get(run_params, "mpirun"));
    if (!write_variables(script, "", "cp_variables", variables, error) ||
        !write_settings(script, "", "cp_environment", cp_yaml_get(run_params, "env"), error) ||
        !write_mpi_family(script, run_params, "openmpi", error) ||
        !write_mpi_family(script, run_params, "mpich", error))
        return FALSE;
    for (const char *const *library = cp_user_libraries; *library; library++)
        if (!write_library(job, *library, hooks, script, error))
            return FALSE;
    return TRUE;
}

/* Appends the axis's one value, or the parameter that brings each of its values. */
static void write_axis_value(GString *script, const CpAxis *axis, const char *prefix,
                             guint *parameters)
{
    g_autofree char *text = g_strconcat(prefix, cp_yaml_at(axis->values, 0)->text, NULL);
    if (cp_yaml_count(axis->values) == 1)
        cp_shell_quote(script, text);
    else
        g_string_append_printf(script, "\"%s${%u}\"", prefix, ++*parameters);
}

static void write_axes(GString *script, const CpTest *test, CpAxisKind kind, const char *name,
                       guint *parameters)
{
    gboolean secret = FALSE, any = FALSE;
    for (guint i = 0; i < test->axes->len; i++) {
        const CpAxis *axis = cp_test_axis(test, i);
        if (axis->kind != kind)
            continue;
        g_string_append(script, any ? " " : name);
        any = TRUE;
        g_autofree char *prefix = g_strconcat(axis->name, "=", NULL);
        if (kind == CP_AXIS_ARGUMENT) {
            cp_shell_quote(script, axis->name);
            g_string_append_c(script, ' ');
        }
        write_axis_value(script, axis, kind == CP_AXIS_VARIABLE ? prefix : "", parameters);
        secret = secret || cp_secrets_match(axis->name) ||
                 cp_secrets_match(cp_yaml_at(axis->values, 0)->text);
    }
    if (any)
        cp_shell_end_line(g_string_append_c(script, ')'), secret);
}

static void add_setting(GString *script, const char *name, const char *text, const char *usual)
{
    if (!text || g_strcmp0(text, usual) == 0)
        return;
    g_string_append_printf(script, " cp_%s=", name);
    cp_shell_quote(script, text);
}

static void write_test(GString *script, const CpTest *test)
{
    guint parameters = 0;
    g_string_append_printf(script, "\ncp_test_%u() {\n    cp_timeout=%u", test->number,
                           cp_test_timeout_s(test));
    for (guint i = 0; i < test->axes->len && cp_test_axis(test, i)->kind == CP_AXIS_SETTING; i++) {
        g_string_append_printf(script, " cp_%s=", cp_test_axis(test, i)->name);
        write_axis_value(script, cp_test_axis(test, i), "", &parameters);
    }
    const CpYaml *only_with = cp_test_get(test, "only_with");
    g_autofree char *min_nodes =
        g_strdup_printf("%.0f", cp_schema_number(cp_test_get(test, "min_nodes"), 1));
    add_setting(script, "name",
                test->program || cp_yaml_get(test->own, "name") ? cp_test_name(test, 0) : NULL,
                NULL);
    add_setting(script, "program", test->program, NULL);
    add_setting(script, "benchmark", test->program ? cp_test_benchmark(test, 0) : NULL, NULL);
    add_setting(script, "library", cp_test_library(test), "auto");
    add_setting(script, "scope", cp_test_scope(test), "all");
    add_setting(script, "min_nodes", min_nodes, "1");
    add_setting(script, "only_with",
                !only_with                        ? NULL
                : cp_schema_is(only_with, "gpus") ? "gpus"
                                                  : "no_gpus",
                NULL);
    add_setting(script, "record", cp_schema_flag(cp_test_get(test, "record"), FALSE) ? "1" : NULL,
                NULL);
    g_string_append_c(script, '\n');
    write_axes(script, test, CP_AXIS_VARIABLE, "    cp_env=(", &parameters);
    write_axes(script, test, CP_AXIS_ARGUMENT, "    cp_options=(", &parameters);
    if (cp_yaml_count(test->arguments))
        cp_shell_set_list(script, "    ", "cp_args", test->arguments);
    if (cp_yaml_count(test->labels))
        write_labels(script, "    cp_params", test->labels);
    if (cp_yaml_count(test->pre_command))
        cp_shell_set_lines(script, "    ", "cp_pre", test->pre_command);
    if (cp_yaml_count(test->post_command))
        cp_shell_set_lines(script, "    ", "cp_post", test->post_command);
    g_string_append(script, "}\n");
}

static void write_run(GString *script, const CpPlan *plan, guint index)
{
    const CpPlannedRun *run = cp_plan_run(plan, index);
    gboolean secret = FALSE;
    if (index == 0 || run->launch != cp_plan_run(plan, index - 1)->launch)
        g_string_append_printf(script, "    cp_launch %u\n", run->pass);
    g_string_append_printf(script, "    cp_run %0*u %u cp_test_%u", cp_plan_digits(plan), index + 1,
                           run->repetition, run->test->number);
    for (guint i = 0; i < run->test->axes->len; i++) {
        const CpAxis *axis = cp_test_axis(run->test, i);
        if (cp_yaml_count(axis->values) == 1)
            continue;
        const char *value = cp_axis_value(axis, run->combination);
        cp_shell_add_word(script, value);
        secret = secret || cp_secrets_match(axis->name) || cp_secrets_match(value);
    }
    cp_shell_end_line(script, secret);
}

static gboolean write_plan(const CpJob *job, GString *script, GError **error)
{
    const CpPlan *plan = job->plan;
    g_string_append(script,
                    "\n# ---- The tests. A run gives its test the values that are swept.\n");
    for (guint i = 0; i < plan->tests->len && script->len < MAX_SCRIPT_BYTES; i++)
        if (((const CpTest *)plan->tests->pdata[i])->combinations > 0)
            write_test(script, plan->tests->pdata[i]);
    g_string_append(script, "\n# cp_launch PASS, then for each of its runs: cp_run NUMBER "
                            "REPETITION TEST [VALUE]...\ncp_plan() {\n");
    for (guint i = 0; i < plan->runs->len && script->len < MAX_SCRIPT_BYTES; i++)
        write_run(script, plan, i);
    g_string_append(script, "}\n");
    return check_size(job, script->len, error);
}

static void append_source(GString *script, const CpYaml *top)
{
    g_autofree char *text = NULL, *name = cp_shell_one_line(top->file);
    if (!g_file_test(top->file, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(top->file, &text, NULL, NULL))
        return;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    g_string_append_printf(script, "#\n# ==== %s\n", name);
    for (char **line = lines; *line; line++) {
        g_autofree char *comment = cp_shell_one_line(*line);
        g_string_append_printf(script, "#| %s\n", comment);
    }
}

char *cp_script_write(const CpJob *job, const CpScriptOptions *options, GError **error)
{
    g_autoptr(GString) script = g_string_new("#!/usr/bin/env bash\n");
    g_autoptr(CpYaml) tree = cp_job_config(job);
    CpYamlSize size = {0};
    cp_yaml_add_size(tree, &size);
    if (!check_size(job, (gsize)(size.bytes + size.values), error))
        return NULL;
    g_autofree char *config = cp_yaml_write(tree);
    gboolean has_slurm = strcmp(job->scheduler, "slurm") == 0;
    if (has_slurm && !cp_directives_write(job, script, error))
        return NULL;
    g_string_append_printf(
        script,
        "#\n# A commsperf job of %u runs. Start it with %s. Its last line of output is the\n"
        "# path of the results. To go on after an interruption, add: --resume [FOLDER]\n"
        "#\n# shellcheck disable=SC2016,SC2088,SC2317 # values expand later; functions are called "
        "by name\n",
        job->plan->runs->len, has_slurm ? "sbatch, which may set any scale" : "bash");
    write_identity(job, options, config, script);
    if (!write_environment(job, script, error) || !write_plan(job, script, error))
        return NULL;
    g_string_append_printf(script,
                           "\ncp_print_config() {\n    cat <<'END'\n%sEND\n}\n%s\ncp_main \"$@\"\n",
                           config, runtime);
    if (options->append_sources) {
        g_string_append(script, "# The files that this script was made from:\n");
        append_source(script, job->system->settings);
        append_source(script, job->user);
        append_source(script, job->testset);
    }
    return check_size(job, script->len, error) ? g_string_free(g_steal_pointer(&script), FALSE)
                                               : NULL;
}
