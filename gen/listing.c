#include "config.h"
#include "gen/listing.h"

#include "gen/secrets.h"
#include "gen/shell.h"

enum { SETTING_WIDTH = 56 };

static void add_line(GString *listing, const char *text)
{
    g_autofree char *line = cp_shell_one_line(text);
    g_string_append_printf(listing, "%s\n", line);
}

static void add_setting(GString *listing, const char *key, const char *value, const CpYaml *where)
{
    g_autofree char *setting = g_strdup_printf("%s: %s", key, value);
    g_autofree char *line = g_strdup_printf("  %-*s  %s%s%.0d", SETTING_WIDTH, setting, where->file,
                                            where->line ? ":" : "", where->line);
    add_line(listing, line);
}

/* One line for each text, or for a list's texts that stand on one line of their file. */
static void add_tree(GString *listing, const char *key, const CpYaml *node)
{
    for (guint i = 0; i < cp_yaml_count(node); i++) {
        const CpYaml *item = cp_yaml_at(node, i);
        if (node->kind == CP_YAML_MAP) {
            g_autofree char *path =
                g_strconcat(key, key[0] ? "." : "", cp_yaml_key_at(node, i)->text, NULL);
            add_tree(listing, path, item);
        } else if (item->items) {
            add_tree(listing, key, item);
        } else {
            g_autoptr(GString) values = g_string_new(item->text);
            for (const CpYaml *next; i + 1 < cp_yaml_count(node) &&
                                     (next = cp_yaml_at(node, i + 1))->line == item->line &&
                                     next->file == item->file && !next->items;
                 i++)
                g_string_append_printf(values, ", %s", next->text);
            add_setting(listing, key, values->str, item);
        }
    }
}

static void add_section(GString *listing, const char *title, const char *name,
                        const CpYaml *settings)
{
    g_autofree char *heading = g_strconcat(title, " ", name, NULL);
    g_autoptr(CpYaml) shown = cp_secrets_hide(settings);
    if (!cp_yaml_count(shown))
        return;
    add_line(listing, heading);
    add_tree(listing, "", shown);
    g_string_append_c(listing, '\n');
}

static void put_all_but(CpYaml *settings, const CpYaml *level, const char *const *others)
{
    for (guint i = 0; i < cp_yaml_count(level); i++)
        if (!g_strv_contains(others, cp_yaml_key_at(level, i)->text))
            cp_yaml_put(settings, cp_yaml_key_at(level, i), cp_yaml_at(level, i));
}

/* The test as it would be written without `common`. */
static CpYaml *resolved_test(const CpTest *test)
{
    static const char *const merged[] = {"name", "sweep_envs", "sweep_args",
                                         "sweep_custom_commands", NULL};
    CpYaml *settings = cp_yaml_new(CP_YAML_MAP, "", 0);
    g_autoptr(CpYaml) variables = cp_yaml_new(CP_YAML_MAP, "", 0);
    g_autoptr(CpYaml) arguments = cp_yaml_new(CP_YAML_MAP, "", 0);
    g_autoptr(CpYaml) none = cp_yaml_new(CP_YAML_NULL, "", 0);
    put_all_but(settings, test->common, merged);
    put_all_but(settings, test->own, merged);
    cp_yaml_put_named(settings, test->program ? "benchmark" : "binary", none);
    for (guint i = 0; i < test->axes->len; i++) {
        const CpAxis *axis = cp_test_axis(test, i);
        if (axis->kind != CP_AXIS_SETTING)
            cp_yaml_put_named(axis->kind == CP_AXIS_VARIABLE ? variables : arguments, axis->name,
                              axis->values);
    }
    cp_yaml_put_named(settings, "sweep_envs", variables);
    cp_yaml_put_named(settings, "sweep_args", arguments);
    cp_yaml_put_named(settings, "args", test->arguments);
    cp_yaml_put_named(settings, "labels", test->labels ? test->labels : none);
    cp_yaml_put_named(settings, "pre_command", test->pre_command);
    cp_yaml_put_named(settings, "post_command", test->post_command);
    cp_yaml_put_named(settings, "exceptions", test->exceptions);
    return settings;
}

static void add_combination(GString *line, const CpTest *test, guint combination)
{
    g_string_append_printf(line, "%s:", cp_test_name(test, combination));
    if (test->program)
        g_string_append_printf(line, " %s", test->program);
    for (guint i = 0; i < test->axes->len; i++) {
        const CpAxis *axis = cp_test_axis(test, i);
        const char *value = cp_axis_value(axis, combination);
        if (cp_secrets_match(axis->name) || cp_secrets_match(value))
            value = CP_SECRETS_HIDDEN;
        if (i == 0 && !test->program)
            g_string_append_printf(line, " %s", value);
        else
            g_string_append_printf(line, " %s%s%s", axis->name,
                                   axis->kind == CP_AXIS_ARGUMENT ? " " : "=", value);
    }
}

static void add_runs(GString *listing, const CpPlan *plan)
{
    g_autoptr(GString) line = g_string_new("");
    g_string_append_printf(listing, "Runs: %u\n  run    launch  repetition  test\n",
                           plan->runs->len);
    for (guint i = 0; i < plan->runs->len; i++) {
        const CpPlannedRun *run = cp_plan_run(plan, i);
        g_string_printf(line, "  %0*u%*u%12u  ", cp_plan_digits(plan), i + 1,
                        13 - cp_plan_digits(plan), run->launch, run->repetition);
        add_combination(line, run->test, run->combination);
        add_line(listing, line->str);
    }
    if (plan->left_out->len > 0)
        g_string_append_printf(listing, "\nLeft out: %u\n", plan->left_out->len);
    for (guint i = 0; i < plan->left_out->len; i++) {
        const CpLeftOut *left_out = &g_array_index(plan->left_out, CpLeftOut, i);
        add_combination(g_string_assign(line, "  "), left_out->test, left_out->combination);
        g_string_append_printf(line, " (%s)", left_out->reason);
        add_line(listing, line->str);
    }
}

char *cp_listing_write(const CpJob *job)
{
    GString *listing = g_string_new("");
    g_autoptr(CpYaml) top = cp_yaml_new(CP_YAML_MAP, "", 0);
    put_all_but(top, job->testset, (const char *const[]){"common", "test", NULL});
    add_section(listing, "System", job->system->name, job->system->settings);
    add_section(listing, "User", "settings", job->user);
    add_section(listing, "Testset", job->testset_name, top);
    for (guint i = 0; i < job->plan->tests->len; i++) {
        const CpTest *test = job->plan->tests->pdata[i];
        g_autoptr(CpYaml) settings = resolved_test(test);
        g_autofree char *name =
            g_strdup_printf("%u %s", test->number, cp_yaml_get_text(test->own, "name", ""));
        add_section(listing, "Test", name, settings);
    }
    add_runs(listing, job->plan);
    return g_string_free(listing, FALSE);
}
