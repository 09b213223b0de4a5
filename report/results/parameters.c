#include "config.h"
#include "report/results/parameters.h"

#include "config/schema.h"
#include "core/suggest.h"

/* nvcomms-perf's names of columns, whole or as a prefix that ends with a dot. */
static const struct {
    const char *theirs, *ours;
} other_names[] = {
    {"num_nodes", "nodes"},
    {"num_processes", "ranks"},
    {"node_list", "hosts"},
    {"cluster_name", "system"},
    {"library", "backend"},
    {"library_version", "info.nccl_version"},
    {"tool_binary", "benchmark"},
    {"system_info.gpu_arch_type", "info.gpu"},
    {"system_info.cuda_driver_version", "info.driver_version"},
    {"test_result.type", "dtype"},
    {"test_result.redop", "op"},
    {"test_result.root", "root"},
    {"test_config.datatype", "dtype"},
    {"test_config.op", "op"},
    {"datatype", "dtype"},
    {"type", "dtype"},
    {"redop", "op"},
    {"user_buffer_registration", "param.local_register"},
    {"local_register", "param.local_register"},
    {"nthreads", "param.nthreads"},
    {"ngpus", "param.ngpus"},
    {"warmup_iters", "param.warmup_iters"},
    {"iters", "param.iters"},
    {"agg_iters", "param.agg_iters"},
    {"cudagraph", "param.cudagraph"},
    {"blocking", "param.blocking"},
    {"test_env_vars.", "env."},
    {"test_config.", "param."},
};

static char *translate(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(other_names); i++) {
        const char *theirs = other_names[i].theirs;
        if (g_str_has_suffix(theirs, ".") ? g_str_has_prefix(name, theirs)
                                          : g_str_equal(name, theirs))
            return g_strconcat(other_names[i].ours, name + strlen(theirs), NULL);
    }
    return g_strconcat(g_ascii_isupper(*name) ? "env." : "", name, NULL);
}

const char *cp_parameter_label(const CpYaml *name, GError **error)
{
    g_autofree char *label = translate(name->text);
    if (cp_dimension_of(label) != CP_DIMENSION_NONE)
        return g_intern_string(label);

    CpSuggestion suggestion = {.typed = name->text};
    const CpColumn *tables[] = {cp_run_columns, cp_measurement_columns};
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const CpColumn *column = tables[i]; column->name; column++)
            if (cp_dimension_of(column->name) != CP_DIMENSION_NONE)
                cp_suggest_offer(&suggestion, column->name);
    for (gsize i = 0; i < G_N_ELEMENTS(other_names); i++)
        cp_suggest_offer(&suggestion, other_names[i].theirs);
    cp_yaml_fail(name, error,
                 "charts cannot be chosen by '%s'; did you mean '%s'? Write env.NAME for a "
                 "variable and param.NAME for a flag",
                 name->text, suggestion.nearest);
    return NULL;
}

/* Buffer registration is a number in nccl-tests and a word in nvcomms-perf. */
static const char *plain_value(const char *label, const char *value)
{
    static const char *const modes[][2] = {
        {"default", "0"},
        {"disabled", "0"},
        {"local_register_all", "1"},
        {"symmetric_register_all", "2"},
    };
    value = value ? value : "default";
    for (gsize i = 0; g_str_equal(label, "param.local_register") && i < G_N_ELEMENTS(modes); i++)
        if (g_ascii_strcasecmp(value, modes[i][0]) == 0)
            return modes[i][1];
    return value;
}

gboolean cp_parameter_matches(const char *label, const char *value, const char *written)
{
    return g_ascii_strcasecmp(plain_value(label, value), plain_value(label, written)) == 0;
}

static gboolean add_choice(GArray *choices, CpRole role, const CpYaml *name, const CpYaml *values,
                           GError **error)
{
    gboolean is_all = values->kind == CP_YAML_NULL || cp_schema_is(values, "all");
    CpChoice choice = {role, cp_parameter_label(name, error), is_all ? NULL : values};
    if (!choice.label)
        return FALSE;
    for (guint i = 0; i < choices->len; i++)
        if (g_array_index(choices, CpChoice, i).label == choice.label)
            return cp_yaml_fail(name, error, "this chart names '%s' twice; give it one role",
                                name->text);
    if (role == CP_ROLE_DEFAULT && values->kind != CP_YAML_TEXT)
        return cp_yaml_fail(name, error, "'%s' takes a single default value", name->text);
    g_array_append_val(choices, choice);
    return TRUE;
}

GArray *cp_choices_read(const CpYaml *chart, GError **error)
{
    static const char *const keys[] = {
        [CP_ROLE_FIXED] = "fixed_params",
        [CP_ROLE_SPLIT] = "chart_split_params",
        [CP_ROLE_COMBINE] = "chart_combine_params",
        [CP_ROLE_DEFAULT] = "default_values",
    };
    g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(CpChoice));
    for (CpRole role = 0; role < G_N_ELEMENTS(keys); role++) {
        const CpYaml *map = cp_yaml_get(chart, keys[role]);
        for (guint i = 0; i < cp_yaml_count(map); i++)
            if (!add_choice(choices, role, cp_yaml_key_at(map, i), cp_yaml_at(map, i), error))
                return NULL;
    }
    return g_steal_pointer(&choices);
}

/* A variable that the site set is not at its default either. */
static const char *value_in_force(const CpLabels *labels, const char *label)
{
    return g_str_has_prefix(label, "env.") ? cp_labels_variable(labels, label + strlen("env."))
                                           : cp_labels_get(labels, label);
}

gboolean cp_choices_apply(const GArray *choices, CpLabels *labels)
{
    for (guint c = 0; c < choices->len; c++) {
        const CpChoice *choice = &g_array_index(choices, CpChoice, c);
        const char *value = value_in_force(labels, choice->label);
        gboolean is_chosen = !choice->values || choice->role == CP_ROLE_DEFAULT;
        for (guint i = 0; !is_chosen && i < cp_yaml_count(choice->values); i++)
            is_chosen =
                cp_parameter_matches(choice->label, value, cp_yaml_at(choice->values, i)->text);
        if (!is_chosen)
            return FALSE;
        if (!value && choice->role == CP_ROLE_DEFAULT && choice->values)
            value = choice->values->text;
        if (!cp_labels_get(labels, choice->label))
            cp_labels_add(labels, choice->label, value);
    }
    return TRUE;
}

GPtrArray *cp_choices_labels(const GArray *choices, CpRole role)
{
    GPtrArray *labels = g_ptr_array_new();
    for (guint i = 0; i < choices->len; i++)
        if (g_array_index(choices, CpChoice, i).role == role)
            g_ptr_array_add(labels, (gpointer)g_array_index(choices, CpChoice, i).label);
    g_ptr_array_add(labels, NULL);
    return labels;
}

char *cp_choices_describe(const GArray *choices)
{
    GString *text = g_string_new(NULL);
    for (guint c = 0; c < choices->len; c++) {
        const CpChoice *choice = &g_array_index(choices, CpChoice, c);
        if (!choice->values || choice->role == CP_ROLE_DEFAULT)
            continue;
        g_string_append_printf(text, "%s%s=", text->len ? " and " : "",
                               cp_labels_short_name(choice->label));
        for (guint i = 0; i < cp_yaml_count(choice->values); i++)
            g_string_append_printf(text, "%s%s", i ? " or " : "",
                                   cp_yaml_at(choice->values, i)->text);
    }
    return g_string_free(text, FALSE);
}
