#include "config.h"
#include "gen/test.h"

#include <math.h>

#include "config/schema.h"
#include "config/user.h"
#include "core/collective.h"
#include "core/suggest.h"
#include "gen/shell.h"

enum { DEFAULT_TIMEOUT_S = 300 };

static const char *const other_benchmarks[] = {"pairs", "memcpy", "multicopy", NULL};
static const char *const *const copy_benchmarks = other_benchmarks + 1;

const CpYaml *cp_test_get(const CpTest *test, const char *key)
{
    const CpYaml *value = cp_yaml_get(test->own, key);
    value = value ? value : cp_yaml_get(test->common, key);
    return value ? value : cp_yaml_get(test->top, key);
}

static const char *in_lower_case(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return g_intern_string(lower);
}

static const char *builtin_name(const char *text)
{
    CpCollectiveKind kind = cp_collective_find(text);
    const char *name = in_lower_case(text);
    if (kind != CP_COLLECTIVE_UNKNOWN)
        return cp_collective_name(kind);
    return g_strv_contains(other_benchmarks, name) ? name : NULL;
}

static gboolean refuse_benchmark(const CpYaml *name, GError **error)
{
    CpSuggestion suggestion = {.typed = name->text};
    for (int kind = 0; kind < CP_COLLECTIVE_COUNT; kind++)
        cp_suggest_offer(&suggestion, cp_collective_name((CpCollectiveKind)kind));
    for (const char *const *other = other_benchmarks; *other; other++)
        cp_suggest_offer(&suggestion, *other);
    return cp_yaml_fail(
        name, error,
        "unknown benchmark '%s'; did you mean '%s'? Name another program with 'binary'", name->text,
        suggestion.nearest);
}

const char *cp_axis_spelling(const CpAxis *axis, const CpYaml *value)
{
    if (axis->kind != CP_AXIS_SETTING)
        return cp_schema_is(value, "default") ? "default" : value->text;
    if (strcmp(axis->name, "benchmark") == 0)
        return builtin_name(value->text);
    /* Bash would read a count with a leading zero as octal. */
    return in_lower_case(value->text + strspn(value->text, "0"));
}

/* Adds each value, unless it is in `seen`. A key without a value has "". */
static gboolean add_values(CpAxis *axis, const CpYaml *values, GHashTable *seen, GError **error)
{
    guint count = values && values->kind == CP_YAML_NULL ? 1 : cp_yaml_count(values);
    for (guint i = 0; i < count; i++) {
        const CpYaml *value = cp_yaml_at(values, i);
        const char *text = cp_axis_spelling(axis, value);
        if (!text)
            return refuse_benchmark(value, error);
        if (!cp_shell_check_value(value, error))
            return FALSE;
        if (seen && !g_hash_table_add(seen, (gpointer)text))
            continue;
        g_autoptr(CpYaml) spelt = cp_yaml_new_text(text, value->file, value->line);
        cp_yaml_append(axis->values, spelt);
    }
    return TRUE;
}

static gboolean add_axis(CpTest *test, CpAxisKind kind, const char *name, const CpYaml *first,
                         const CpYaml *second, GError **error)
{
    const CpYaml *origin = second ? second : first;
    if (!origin)
        return TRUE;
    CpAxis axis = {kind, name, cp_yaml_new(CP_YAML_LIST, origin->file, origin->line), 0};
    g_array_append_val(test->axes, axis);
    g_autoptr(GHashTable) seen = first && second ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    return add_values(&axis, first, seen, error) && add_values(&axis, second, seen, error);
}

static gboolean add_sweep(CpTest *test, CpAxisKind kind, const char *key, const char *strategy,
                          GError **error)
{
    const CpYaml *common = cp_yaml_get(test->common, key), *own = cp_yaml_get(test->own, key);
    gboolean merges = cp_schema_is(cp_test_get(test, strategy), "merge");
    g_autoptr(CpYaml) all = cp_yaml_new(CP_YAML_MAP, "", 0);
    for (guint i = 0; i < cp_yaml_count(common); i++)
        cp_yaml_put(all, cp_yaml_key_at(common, i), cp_yaml_at(common, i));
    for (guint i = 0; i < cp_yaml_count(own); i++)
        cp_yaml_put(all, cp_yaml_key_at(own, i), cp_yaml_at(own, i));

    for (guint i = 0; i < cp_yaml_count(all); i++) {
        const CpYaml *name = cp_yaml_key_at(all, i);
        gboolean both = merges && cp_yaml_has(own, name->text);
        if (kind == CP_AXIS_VARIABLE ? !cp_user_check_variable_name(name, error)
                                     : !cp_shell_check_value(name, error))
            return FALSE;
        if (!add_axis(test, kind, name->text, both ? cp_yaml_get(common, name->text) : NULL,
                      cp_yaml_at(all, i), error))
            return FALSE;
    }
    return TRUE;
}

static const CpYaml *get_text(const CpYaml *level, const char *key)
{
    const CpYaml *value = cp_yaml_get(level, key);
    return value && value->text[0] ? value : NULL;
}

static gboolean find_program(CpTest *test, GError **error)
{
    gboolean has_own = get_text(test->own, "binary") || cp_yaml_get(test->own, "benchmark");
    const CpYaml *level = has_own ? test->own : test->common;
    const CpYaml *binary = get_text(level, "binary"), *benchmark = cp_yaml_get(level, "benchmark");
    if (!binary == !benchmark)
        return cp_yaml_fail(binary ? binary : test->own, error,
                            "a test needs either 'benchmark', for a built-in one, or 'binary'");
    if (benchmark)
        return add_axis(test, CP_AXIS_SETTING, "benchmark", NULL, benchmark, error);

    const CpYaml *path = get_text(test->own, "path");
    path = path ? path : get_text(test->common, "path");
    test->program = path && binary->text[0] != '/'
                        ? g_build_filename(path->text, binary->text, NULL)
                        : g_strconcat(binary->text[0] == '@' ? "./" : "", binary->text, NULL);
    return cp_shell_check_value(binary, error) && (!path || cp_shell_check_value(path, error));
}

static CpYaml *collect_hook(const CpTest *test, const char *key)
{
    CpYaml *lines = cp_yaml_new(CP_YAML_LIST, test->own->file, test->own->line);
    gboolean merges = cp_schema_is(cp_test_get(test, "args_merge_strategy"), "merge");
    const CpYaml *const levels[] = {test->common, test->own};
    for (gsize i = 0; i < G_N_ELEMENTS(levels); i++) {
        const CpYaml *nested = cp_yaml_get(cp_yaml_get(levels[i], "sweep_custom_commands"), key);
        const CpYaml *direct = cp_yaml_get(levels[i], key);
        if (!merges && (nested || direct))
            g_ptr_array_set_size(lines->items, 0);
        cp_yaml_append_all(lines, nested);
        cp_yaml_append_all(lines, direct);
    }
    return lines;
}

static CpYaml *collect_list(const CpTest *test, const char *key)
{
    CpYaml *list = cp_yaml_new(CP_YAML_LIST, test->own->file, test->own->line);
    cp_yaml_append_all(list, cp_yaml_get(test->common, key));
    cp_yaml_append_all(list, cp_yaml_get(test->own, key));
    return list;
}

static gboolean check_scope(const CpTest *test, GError **error)
{
    const CpAxis *names = cp_test_find_axis(test, CP_AXIS_SETTING, "benchmark");
    const CpAxis *nodes = cp_test_find_axis(test, CP_AXIS_SETTING, "nodes");
    const char *scope = cp_test_scope(test);
    const CpYaml *where = cp_test_get(test, "scope");
    for (guint i = 0; names && i < cp_yaml_count(names->values); i++) {
        const CpYaml *name = cp_yaml_at(names->values, i);
        if (g_strv_contains(copy_benchmarks, name->text) != cp_test_copies(test))
            return cp_yaml_fail(name, error, "copies and collectives need separate tests");
        if (strcmp(scope, cp_test_copies(test) ? "all" : "gpu") == 0)
            return cp_yaml_fail(where, error, "%s cannot take scope '%s'; use '%s' or 'node'",
                                name->text, scope, cp_test_copies(test) ? "gpu" : "all");
        if (strcmp(cp_test_library(test), "nvshmem") == 0)
            return cp_yaml_fail(name, error, "%s has no nvshmem back end", name->text);
    }
    for (guint i = 0; nodes && strcmp(scope, "all") != 0 && i < cp_yaml_count(nodes->values); i++)
        if (cp_schema_is(cp_yaml_at(nodes->values, i), "doubling"))
            return cp_yaml_fail(nodes->values, error, "'doubling' needs scope 'all', not '%s'",
                                scope);
    return TRUE;
}

static gboolean check_default_params(const CpTest *test, GError **error)
{
    if (!cp_schema_flag(cp_yaml_get(test->top, "use_default_params"), FALSE))
        return TRUE;
    for (guint i = 0; i < test->axes->len; i++) {
        const CpAxis *axis = cp_test_axis(test, i);
        const char *key = axis->kind == CP_AXIS_VARIABLE ? "allowed_envs_to_sweep_on_default"
                                                         : "allowed_args_to_sweep_on_default";
        const CpYaml *allowed = cp_yaml_get(test->top, key);
        gboolean may = axis->kind == CP_AXIS_SETTING || cp_yaml_count(axis->values) < 2;
        for (guint k = 0; !may && k < cp_yaml_count(allowed); k++)
            may = strcmp(cp_yaml_at(allowed, k)->text, axis->name) == 0;
        if (!may)
            return cp_yaml_fail(axis->values, error,
                                "'%s' has several values, but use_default_params is on; list it "
                                "under '%s'",
                                axis->name, key);
    }
    return TRUE;
}

static gboolean resolve(CpTest *test, GError **error)
{
    test->arguments = collect_list(test, "args");
    test->exceptions = collect_list(test, "exceptions");
    test->pre_command = collect_hook(test, "pre_command");
    test->post_command = collect_hook(test, "post_command");
    test->labels =
        cp_yaml_merge(cp_yaml_get(test->common, "labels"), cp_yaml_get(test->own, "labels"));
    for (guint i = 0; i < cp_yaml_count(test->arguments); i++)
        if (!cp_shell_check_value(cp_yaml_at(test->arguments, i), error))
            return FALSE;
    if (!find_program(test, error) ||
        !add_axis(test, CP_AXIS_SETTING, "nodes", NULL, cp_test_get(test, "nodes"), error) ||
        !add_axis(test, CP_AXIS_SETTING, "ranks_per_node", NULL,
                  cp_test_get(test, "ranks_per_node"), error) ||
        !add_sweep(test, CP_AXIS_VARIABLE, "sweep_envs", "envs_merge_strategy", error) ||
        !add_sweep(test, CP_AXIS_ARGUMENT, "sweep_args", "args_merge_strategy", error))
        return FALSE;

    test->combinations = 1;
    for (guint i = test->axes->len; i-- > 0;) {
        CpAxis *axis = &g_array_index(test->axes, CpAxis, i);
        axis->stride = test->combinations;
        test->combinations = MIN(test->combinations, 1e300) * cp_yaml_count(axis->values);
    }
    return check_scope(test, error) && check_default_params(test, error);
}

static void clear_axis(gpointer axis)
{
    cp_yaml_unref(((CpAxis *)axis)->values);
}

CpTest *cp_test_new(const CpYaml *testset, const CpYaml *own, guint number, GError **error)
{
    CpTest *test = g_new(CpTest, 1);
    *test = (CpTest){number, own, cp_yaml_get(testset, "common"), testset,
                     .axes = g_array_new(FALSE, FALSE, sizeof(CpAxis))};
    g_array_set_clear_func(test->axes, clear_axis);
    if (!resolve(test, error))
        g_clear_pointer(&test, cp_test_free);
    return test;
}

void cp_test_free(CpTest *test)
{
    g_free(test->program);
    g_array_unref(test->axes);
    cp_yaml_unref(test->arguments);
    cp_yaml_unref(test->exceptions);
    cp_yaml_unref(test->pre_command);
    cp_yaml_unref(test->post_command);
    cp_yaml_unref(test->labels);
    g_free(test);
}

const CpAxis *cp_test_find_axis(const CpTest *test, CpAxisKind kind, const char *name)
{
    for (guint i = 0; i < test->axes->len; i++)
        if (cp_test_axis(test, i)->kind == kind && strcmp(cp_test_axis(test, i)->name, name) == 0)
            return cp_test_axis(test, i);
    return NULL;
}

const char *cp_axis_value(const CpAxis *axis, guint combination)
{
    return cp_yaml_at(axis->values, combination / (guint)axis->stride % cp_yaml_count(axis->values))
        ->text;
}

const char *cp_test_value(const CpTest *test, CpAxisKind kind, const char *name, guint combination)
{
    const CpAxis *axis = cp_test_find_axis(test, kind, name);
    return axis ? cp_axis_value(axis, combination) : NULL;
}

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

const char *cp_test_benchmark(const CpTest *test, guint combination)
{
    if (!test->program)
        return cp_test_value(test, CP_AXIS_SETTING, "benchmark", combination);
    CpCollectiveKind kind = cp_collective_find(base_name(test->program));
    return kind == CP_COLLECTIVE_UNKNOWN ? NULL : cp_collective_name(kind);
}

const char *cp_test_name(const CpTest *test, guint combination)
{
    return cp_yaml_get_text(test->own, "name",
                            test->program ? base_name(test->program)
                                          : cp_test_benchmark(test, combination));
}

const char *cp_test_library(const CpTest *test)
{
    const CpYaml *library = cp_test_get(test, "library_name");
    return library ? in_lower_case(library->text) : "auto";
}

const char *cp_test_scope(const CpTest *test)
{
    const CpYaml *scope = cp_test_get(test, "scope");
    return scope ? in_lower_case(scope->text) : cp_test_copies(test) ? "gpu" : "all";
}

guint cp_test_timeout_s(const CpTest *test)
{
    return (guint)ceil(cp_schema_number(cp_test_get(test, "timeout"), DEFAULT_TIMEOUT_S));
}

gboolean cp_test_copies(const CpTest *test)
{
    const CpAxis *names = cp_test_find_axis(test, CP_AXIS_SETTING, "benchmark");
    return names && cp_yaml_count(names->values) &&
           g_strv_contains(copy_benchmarks, cp_yaml_at(names->values, 0)->text);
}
