#include "config.h"
#include "gen/directives.h"

#include <math.h>

#include "config/schema.h"
#include "config/user.h"
#include "core/hostlist.h"
#include "gen/secrets.h"
#include "gen/shell.h"

enum {
    SECONDS_TO_END_A_RUN = 10,
    SECONDS_TO_PACK = 120,
    CHECKS = 4,
    LIKELY_MOST_NODES = 64, /* for `doubling`, when only sbatch will know */
    /* A longer limit could be above the partition's, and the job would then wait for ever. */
    LONGEST_DERIVED_LIMIT_S = 86400,
};

static CpYaml *collect_options(const CpJob *job)
{
    g_autoptr(CpYaml) user = cp_user_collect(job->user, cp_job_likely_library(job), "sbatch");
    const CpYaml *const lists[] = {
        cp_yaml_get(cp_yaml_get(job->system->settings, "run_params"), "sbatch"), user,
        cp_yaml_get(job->testset, "sbatch"), job->sbatch};
    CpYaml *options = cp_yaml_new(CP_YAML_LIST, "", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        cp_yaml_append_all(options, lists[i]);
    return options;
}

/* The last value of an option with one of these spellings, or NULL. The caller frees it. */
static char *find_option(const CpYaml *options, const char *spellings)
{
    g_autofree char *pattern = g_strdup_printf("(?:^|\\s)(?:%s)[=\\s]*(\\S*)", spellings);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    for (guint i = cp_yaml_count(options); i-- > 0;) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(regex, cp_yaml_at(options, i)->text, 0, &match))
            return g_match_info_fetch(match, 1);
    }
    return NULL;
}

static gboolean has_option(const CpYaml *options, const char *spellings)
{
    g_autofree char *value = find_option(options, spellings);
    return value != NULL;
}

static guint default_nodes(const CpJob *job)
{
    guint nodes = (guint)cp_schema_number(cp_yaml_get(job->system->settings, "nodes"), 0);
    for (guint i = 0; i < job->plan->runs->len; i++) {
        const CpPlannedRun *run = cp_plan_run(job->plan, i);
        const char *count = cp_test_value(run->test, CP_AXIS_SETTING, "nodes", run->combination);
        nodes = MAX(nodes, count ? (guint)g_ascii_strtoull(count, NULL, 10) : 0);
    }
    return nodes;
}

static void write_time_limit(const CpJob *job, GString *script)
{
    double all_s = 0, longest_s = 0,
           rest_s = CHECKS * cp_job_check_timeout_s(job) + SECONDS_TO_PACK;
    for (guint i = 0; i < job->plan->runs->len; i++) {
        const CpPlannedRun *run = cp_plan_run(job->plan, i);
        const char *nodes = cp_test_value(run->test, CP_AXIS_SETTING, "nodes", run->combination);
        double run_s = cp_test_timeout_s(run->test) + SECONDS_TO_END_A_RUN;
        longest_s = MAX(longest_s, run_s);
        if (g_strcmp0(nodes, "doubling") == 0)
            run_s *= 1 + ceil(log2(job->nodes ? job->nodes : LIKELY_MOST_NODES));
        all_s += run_s;
    }
    double limit_s = MAX(MIN(all_s + rest_s, LONGEST_DERIVED_LIMIT_S), longest_s + rest_s);
    guint minutes = (guint)ceil(limit_s / 60);
    if (limit_s < all_s + rest_s)
        g_string_append_printf(
            script,
            "# The runs' timeouts add up to %.0f hours. If the time runs out, resume the job.\n",
            all_s / 3600);
    g_string_append_printf(script, "#SBATCH --time=%02u:%02u:00\n", minutes / 60, minutes % 60);
}

static void write_defaults(const CpJob *job, const CpYaml *options, GString *script)
{
    static const char safe[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-";
    g_autofree char *name = g_strcanon(g_strdup(job->testset_name), safe, '_');
    g_autofree char *account = find_option(options, "--account\\b|-A");
    const char *ranks = cp_yaml_get_text(job->system->settings, "ranks_per_node", NULL);
    gboolean has_tasks = has_option(options, "--ntasks[=\\s]|-n");
    if (!has_option(options, "--job-name\\b|-J"))
        g_string_append_printf(script, "#SBATCH --job-name=%s\n", name);
    if (account && !has_option(options, "--output\\b|-o")) {
        g_string_append_printf(script, "#SBATCH --output=%s-%%x-%%j.out\n",
                               g_strcanon(account, safe, '_'));
        if (!has_option(options, "--error\\b|-e"))
            g_string_append_printf(script, "#SBATCH --error=%s-%%x-%%j.err\n", account);
    }
    if (!job->nodes && !has_tasks && !has_option(options, "--nodes\\b|-N|--nodelist\\b|-w") &&
        default_nodes(job))
        g_string_append_printf(script, "#SBATCH --nodes=%u\n", default_nodes(job));
    if (ranks && !has_tasks && !has_option(options, "--ntasks-per-node\\b"))
        g_string_append_printf(script, "#SBATCH --ntasks-per-node=%s\n", ranks);
    if (!has_option(options, "--time(?![-\\w])|-t"))
        write_time_limit(job, script);
    g_string_append(script, "#SBATCH --open-mode=append\n");
    if (cp_schema_flag(cp_yaml_get(job->testset, "without_bad_nodes"), FALSE))
        g_string_append(script, "#SBATCH --no-kill\n");
}

static void write_hosts(const CpJob *job, GString *script)
{
    guint count = cp_yaml_count(job->hosts);
    g_autofree const char **hosts = g_new(const char *, count + 1);
    for (guint i = 0; i < count; i++)
        hosts[i] = cp_yaml_at(job->hosts, i)->text;
    if (job->nodes)
        g_string_append_printf(script, "#SBATCH --nodes=%u\n", job->nodes);
    g_autofree char *list = count ? cp_hostlist_compress(hosts, count) : NULL;
    if (list)
        g_string_append_printf(script, "#SBATCH --nodelist=%s\n", list);
}

gboolean cp_directives_write(const CpJob *job, GString *script, GError **error)
{
    g_autoptr(CpYaml) options = collect_options(job);
    write_defaults(job, options, script);
    for (guint i = 0; i < cp_yaml_count(options); i++) {
        const CpYaml *option = cp_yaml_at(options, i);
        g_autofree char *line = cp_shell_one_line(option->text);
        if (g_strchug(line)[0] != '-')
            return cp_yaml_fail(
                option, error,
                "'%s' is no option of sbatch; expected one such as --partition=batch", line);
        g_string_append_printf(script, "#SBATCH %s", line);
        cp_shell_end_line(script, cp_secrets_match(line));
    }
    write_hosts(job, script);
    return TRUE;
}
