#include "config.h"
#include "report/results/plot_config.h"

#include "core/collective.h"
#include "core/suggest.h"
#include "report/results/parameters.h"
#include "report/results/plot_settings.h"
#include "report/results/views.h"

enum { MAX_ITEMS = 100 };

static const char built_in[] =
#include "report/results/built_in.yaml.inc"
    ;

static const CpKey item_keys[] = {{"id", .type = CP_KEY_TEXT},
                                  {"name", .type = CP_KEY_TEXT},
                                  {"description", .type = CP_KEY_TEXT},
                                  {0}};

static const CpKey parameter_keys[] = {{"*", CP_KEY_TEXT, .list = TRUE}, {0}};

static const CpKey chart_keys[] = {
    {"performance_columns", CP_KEY_TEXT, .list = TRUE},
    {"fixed_params", CP_KEY_MAP, .keys = parameter_keys},
    {"chart_split_params", CP_KEY_MAP, .keys = parameter_keys},
    {"chart_combine_params", CP_KEY_MAP, .keys = parameter_keys},
    {"default_values", CP_KEY_MAP, .keys = parameter_keys},
    {.keys = item_keys},
};

static const CpKey profile_keys[] = {
    {"test_binaries", CP_KEY_TEXT, .list = TRUE},
    {"chart_types", CP_KEY_TEXT, .list = TRUE},
    {.keys = item_keys},
};

static const CpKey report_keys[] = {
    {"analysis_profiles", CP_KEY_TEXT, .list = TRUE},
    {.keys = item_keys},
};

static const CpKey file_keys[] = {
    {"chart", CP_KEY_MAP, .list = TRUE, .keys = chart_keys},
    {"analysis_profiles", CP_KEY_MAP, .list = TRUE, .keys = profile_keys},
    {"pdf_configs", CP_KEY_MAP, .list = TRUE, .keys = report_keys},
    {"settings", CP_KEY_MAP, .keys = cp_plot_settings_keys},
    {0},
};

static const char *id_of(const CpYaml *item)
{
    return cp_yaml_get_text(item, "id", "");
}

/* Each list multiplies the charts, or the searches among them. */
static gboolean check_length(const CpYaml *list, const char *name, GError **error)
{
    return cp_yaml_count(list) <= MAX_ITEMS ||
           cp_yaml_fail(list, error, "'%s' has %u items; at most %d", name, cp_yaml_count(list),
                        MAX_ITEMS);
}

static gboolean check_list(const CpYaml *file, const char *list, GError **error)
{
    const CpYaml *items = cp_yaml_get(file, list);
    if (items && items->kind != CP_YAML_LIST)
        return cp_yaml_fail(items, error, "'%s' takes a list; start each item with '- '", list);
    if (!check_length(items, list, error))
        return FALSE;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < cp_yaml_count(items); i++) {
        const CpYaml *item = cp_yaml_at(items, i);
        if (!*id_of(item))
            return cp_yaml_fail(item, error, "this item of '%s' needs an 'id'", list);
        if (!g_hash_table_add(seen, (gpointer)id_of(item)))
            return cp_yaml_fail(item, error, "'%s' has the id '%s' twice", list, id_of(item));
        for (guint k = 0; k < cp_yaml_count(item); k++)
            if (!check_length(cp_yaml_at(item, k), cp_yaml_key_at(item, k)->text, error))
                return FALSE;
    }
    return TRUE;
}

/* The user's item of that id, or else the built-in one, or NULL. */
static const CpYaml *find_item(const CpPlotConfig *config, const char *list,
                               CpSuggestion *suggestion)
{
    const CpYaml *lists[] = {cp_yaml_get(config->own, list), cp_yaml_get(config->built_in, list)};
    for (gsize l = 0; l < G_N_ELEMENTS(lists); l++)
        for (guint i = 0; i < cp_yaml_count(lists[l]); i++) {
            const CpYaml *item = cp_yaml_at(lists[l], i);
            if (g_ascii_strcasecmp(id_of(item), suggestion->typed) == 0)
                return item;
            cp_suggest_offer(suggestion, id_of(item));
        }
    return NULL;
}

static const CpRecipe *find_recipe(const CpPlotConfig *config, CpSuggestion *suggestion)
{
    for (guint i = 0; i < config->recipes->len; i++) {
        const CpRecipe *recipe = config->recipes->pdata[i];
        if (g_ascii_strcasecmp(recipe->id, suggestion->typed) == 0)
            return recipe;
        cp_suggest_offer(suggestion, recipe->id);
    }
    return NULL;
}

static void free_recipe(gpointer data)
{
    CpRecipe *recipe = data;
    g_clear_pointer(&recipe->metrics, g_array_unref);
    g_clear_pointer(&recipe->choices, g_array_unref);
    g_free(recipe);
}

static CpRecipe *add_recipe(CpPlotConfig *config, const char *id)
{
    CpRecipe *recipe = g_new0(CpRecipe, 1);
    recipe->id = id;
    g_ptr_array_add(config->recipes, recipe);
    return recipe;
}

static gboolean read_recipe(CpPlotConfig *config, const CpYaml *chart, GError **error)
{
    CpRecipe *recipe = add_recipe(config, id_of(chart));
    recipe->name = cp_yaml_get_text(chart, "name", recipe->id);
    recipe->description = cp_yaml_get_text(chart, "description", NULL);
    recipe->metrics = g_array_new(FALSE, FALSE, sizeof(CpMetric));
    const CpYaml *columns = cp_yaml_get(chart, "performance_columns");
    guint count = cp_yaml_count(columns);
    for (guint i = 0; i < MAX(count, 1); i++) {
        CpMetric metric;
        if (!cp_plot_settings_metric(config, count ? cp_yaml_at(columns, i) : NULL, &metric, error))
            return FALSE;
        g_array_append_val(recipe->metrics, metric);
    }
    recipe->choices = cp_choices_read(chart, error);
    return recipe->choices != NULL;
}

static gboolean read_recipes(CpPlotConfig *config, GError **error)
{
    const CpYaml *lists[] = {cp_yaml_get(config->own, "chart"),
                             cp_yaml_get(config->built_in, "chart")};
    for (gsize l = 0; l < G_N_ELEMENTS(lists); l++)
        for (guint i = 0; i < cp_yaml_count(lists[l]); i++)
            if (!read_recipe(config, cp_yaml_at(lists[l], i), error))
                return FALSE;
    for (const CpView *view = cp_views; view->id; view++)
        add_recipe(config, view->id)->view = view;
    return TRUE;
}

/* Checks that the user's items of `list` name only charts, or profiles, that exist. */
static gboolean check_references(const CpPlotConfig *config, const char *list, const char *key,
                                 GError **error)
{
    gboolean names_charts = g_str_equal(key, "chart_types");
    const CpYaml *items = cp_yaml_get(config->own, list);
    for (guint i = 0; i < cp_yaml_count(items); i++) {
        const CpYaml *names = cp_yaml_get(cp_yaml_at(items, i), key);
        if (cp_yaml_count(names) == 0)
            return cp_yaml_fail(cp_yaml_at(items, i), error, "this item needs '%s'", key);
        for (guint n = 0; n < cp_yaml_count(names); n++) {
            CpSuggestion wanted = {.typed = cp_yaml_at(names, n)->text};
            if (names_charts ? !find_recipe(config, &wanted) : !find_item(config, key, &wanted))
                return cp_yaml_fail(
                    cp_yaml_at(names, n), error, "unknown %s '%s'; did you mean '%s'?",
                    names_charts ? "chart" : "profile", wanted.typed, wanted.nearest);
        }
    }
    return TRUE;
}

/* A profile that draws the user's charts of every benchmark. */
static CpYaml *profile_of_charts(const CpYaml *charts)
{
    g_autoptr(CpYaml) ids = cp_yaml_new(CP_YAML_LIST, charts->file, charts->line);
    for (guint i = 0; i < cp_yaml_count(charts); i++)
        cp_yaml_append(ids, cp_yaml_get(cp_yaml_at(charts, i), "id"));
    CpYaml *profile = cp_yaml_new(CP_YAML_MAP, charts->file, charts->line);
    cp_yaml_put_named(profile, "chart_types", ids);
    return profile;
}

/* Without an id, the report is as much of one as the user's file has. */
static gboolean choose_report(CpPlotConfig *config, const char *id, GError **error)
{
    const CpYaml *reports = cp_yaml_get(config->own, "pdf_configs");
    const CpYaml *profiles = cp_yaml_get(config->own, "analysis_profiles");
    const CpYaml *charts = cp_yaml_get(config->own, "chart");
    if (!id && cp_yaml_count(reports) > 0)
        id = id_of(cp_yaml_at(reports, 0));
    for (guint i = 0; !id && i < cp_yaml_count(profiles); i++)
        g_ptr_array_add(config->profiles, cp_yaml_ref(cp_yaml_at(profiles, i)));
    if (!id && config->profiles->len == 0 && cp_yaml_count(charts) > 0)
        g_ptr_array_add(config->profiles, profile_of_charts(charts));
    if (config->profiles->len > 0)
        return TRUE;

    CpSuggestion wanted = {.typed = id ? id : "automatic_report"};
    const CpYaml *report = find_item(config, "pdf_configs", &wanted);
    if (!report) {
        g_set_error(error, CP_CONFIG_ERROR, CP_CONFIG_ERROR_INVALID,
                    "unknown report type '%s'; did you mean '%s'?", id, wanted.nearest);
        return FALSE;
    }
    config->title = cp_yaml_get_text(report, "name", NULL);
    const CpYaml *names = cp_yaml_get(report, "analysis_profiles");
    for (guint i = 0; i < cp_yaml_count(names); i++) {
        CpSuggestion name = {.typed = cp_yaml_at(names, i)->text};
        g_ptr_array_add(config->profiles,
                        cp_yaml_ref(find_item(config, "analysis_profiles", &name)));
    }
    return TRUE;
}

CpPlotConfig *cp_plot_config_new(const CpYaml *own, const char *report, GError **error)
{
    g_autoptr(CpPlotConfig) config = g_new0(CpPlotConfig, 1);
    config->own = own ? cp_yaml_ref(own) : NULL;
    config->built_in = cp_yaml_parse(built_in, sizeof built_in - 1, "built-in", NULL);
    config->recipes = g_ptr_array_new_with_free_func(free_recipe);
    config->profiles = g_ptr_array_new_with_free_func((GDestroyNotify)cp_yaml_unref);
    config->sort_order = g_ptr_array_new();
    gboolean is_valid =
        check_list(own, "chart", error) && check_list(own, "analysis_profiles", error) &&
        check_list(own, "pdf_configs", error) && cp_schema_check(own, file_keys, error) &&
        cp_plot_settings_read(config, error) && read_recipes(config, error) &&
        check_references(config, "analysis_profiles", "chart_types", error) &&
        check_references(config, "pdf_configs", "analysis_profiles", error) &&
        choose_report(config, report, error);
    return is_valid ? g_steal_pointer(&config) : NULL;
}

void cp_plot_config_free(CpPlotConfig *config)
{
    g_ptr_array_unref(config->sort_order);
    g_ptr_array_unref(config->profiles);
    g_ptr_array_unref(config->recipes);
    cp_yaml_unref(config->built_in);
    cp_yaml_unref(config->own);
    g_free(config);
}

gboolean cp_plot_config_means(const char *written, const char *benchmark)
{
    CpCollectiveKind kind = cp_collective_find(written);
    return g_ascii_strcasecmp(written, benchmark) == 0 ||
           (kind != CP_COLLECTIVE_UNKNOWN && kind == cp_collective_find(benchmark));
}

static gboolean lists_benchmark(const CpYaml *profile, const char *benchmark)
{
    const CpYaml *names = cp_yaml_get(profile, "test_binaries");
    for (guint i = 0; i < cp_yaml_count(names); i++)
        if (cp_plot_config_means(cp_yaml_at(names, i)->text, benchmark))
            return TRUE;
    return FALSE;
}

GPtrArray *cp_plot_config_recipes(const CpPlotConfig *config, const char *benchmark)
{
    gboolean is_listed = FALSE;
    for (guint p = 0; p < config->profiles->len; p++)
        is_listed |= lists_benchmark(config->profiles->pdata[p], benchmark);

    GPtrArray *recipes = g_ptr_array_new();
    for (guint p = 0; p < config->profiles->len; p++) {
        const CpYaml *profile = config->profiles->pdata[p];
        if (cp_yaml_get(profile, "test_binaries") &&
            !lists_benchmark(profile, is_listed ? benchmark : "others"))
            continue;
        const CpYaml *ids = cp_yaml_get(profile, "chart_types");
        for (guint i = 0; i < cp_yaml_count(ids); i++) {
            const CpRecipe *recipe =
                find_recipe(config, &(CpSuggestion){.typed = cp_yaml_at(ids, i)->text});
            if (!g_ptr_array_find(recipes, recipe, NULL))
                g_ptr_array_add(recipes, (gpointer)recipe);
        }
    }
    return recipes;
}
