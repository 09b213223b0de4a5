#include "config.h"
#include "report/results/plot_settings.h"

#include "core/suggest.h"
#include "report/results/marks.h"
#include "report/results/parameters.h"
#include "report/ruler.h"

/* Each in the order of its enumeration, and then again as matplotlib writes it. */
static const char *const lines[] = {"solid", "dashed", "dotted", "none", "-", "--", ":", NULL};
static const char *const markers[] = {"circle", "triangle", "cross", "square", "diamond", "o",
                                      "^",      "x",        "s",     "d",      NULL};
static const char *const scales[] = {"semilogx", "log", "linear", NULL};

#define ANY_KEY(...) ((const CpKey[]){{"*", __VA_ARGS__}, {0}})
#define MAP_OF(...) CP_KEY_MAP, .keys = ((const CpKey[]){__VA_ARGS__, {0}})
#define AMOUNT CP_KEY_REAL, .max = 1e12

static const CpKey limit_keys[] = {
    {"auto_detect_margin", CP_KEY_REAL, .max = 100},
    {"auto_detect_round_to", AMOUNT},
    {"default_min", AMOUNT},
    {"default_max", AMOUNT},
    {"p2p_min", AMOUNT},
    {"p2p_max", AMOUNT},
    {"test_binaries", CP_KEY_MAP, .keys = ANY_KEY(MAP_OF({"min", AMOUNT}, {"max", AMOUNT}))},
    {0},
};

static const CpKey metric_keys[] = {
    {"sources", CP_KEY_TEXT, .list = TRUE},
    {"operation", CP_KEY_TEXT, .choices = cp_operation_names},
    {"description", .type = CP_KEY_TEXT},
    {"default", .type = CP_KEY_FLAG},
    {0},
};

const CpKey cp_plot_settings_keys[] = {
    {"x_axis",
     MAP_OF({"scale", CP_KEY_TEXT, .choices = scales}, {"ticks", CP_KEY_BYTES, .list = TRUE},
            {"labels", CP_KEY_TEXT, .list = TRUE})},
    {"y_axis", MAP_OF({"limits", CP_KEY_MAP, .keys = limit_keys})},
    {"chart_ordering", MAP_OF({"enable_sorting", .type = CP_KEY_FLAG},
                              {"sort_order", CP_KEY_MAP, .keys = ANY_KEY(.type = CP_KEY_FLAG)},
                              {"parameter_mappings", .type = CP_KEY_ANY})},
    {"style_mappings",
     MAP_OF({"style_column", .type = CP_KEY_TEXT},
            {"line_styles", CP_KEY_MAP, .keys = ANY_KEY(CP_KEY_TEXT, .choices = lines)},
            {"marker_styles", CP_KEY_MAP, .keys = ANY_KEY(CP_KEY_TEXT, .choices = markers)},
            {"default_colors", CP_KEY_MAP, .keys = ANY_KEY(.type = CP_KEY_TEXT)})},
    {"data_processing",
     MAP_OF({"default_performance_column", .type = CP_KEY_TEXT},
            {"size_column", CP_KEY_TEXT, .choices = CP_NAMES("size_bytes", "test_result.size")},
            {"dtypes", .type = CP_KEY_ANY},
            {"performance_columns", CP_KEY_MAP, .keys = ANY_KEY(CP_KEY_MAP, .keys = metric_keys)})},
    {0},
};

static const CpYaml *setting_in(const CpYaml *file, const char *group, const char *key)
{
    return cp_yaml_get(cp_yaml_get(cp_yaml_get(file, "settings"), group), key);
}

static const CpYaml *setting(const CpPlotConfig *config, const char *group, const char *key)
{
    const CpYaml *own = setting_in(config->own, group, key);
    return own ? own : setting_in(config->built_in, group, key);
}

static guint index_among(const CpYaml *value, const char *const *choices)
{
    guint index = 0;
    while (!cp_schema_is(value, choices[index]))
        index++;
    return index;
}

static gboolean parse_colour(const char *text, guint32 *rgb)
{
    static const char *const names[CP_PALETTE_COLOURS] = {"blue",   "red",       "green", "purple",
                                                          "orange", "lightblue", "black"};
    for (guint i = 0; i < CP_PALETTE_COLOURS; i++)
        if (g_ascii_strcasecmp(text, names[i]) == 0) {
            *rgb = cp_palette_rgb(i);
            return TRUE;
        }
    guint64 number;
    if (text[0] != '#' || strlen(text) != strlen("#rrggbb") ||
        !g_ascii_string_to_unsigned(text + 1, 16, 0, 0xffffff, &number, NULL))
        return FALSE;
    *rgb = (guint32)number;
    return TRUE;
}

static gboolean read_source(const CpYaml *name, CpMetric *metric, GError **error)
{
    if (metric->source_count == CP_METRIC_MAX_SOURCES)
        return cp_yaml_fail(name, error, "at most %d sources", CP_METRIC_MAX_SOURCES);
    CpMetricSource *source = &metric->sources[metric->source_count++];
    if (!cp_metric_source_parse(name->text, source)) {
        CpSuggestion suggestion = {.typed = name->text};
        for (const char *const *known = CP_NAMES("max_bus_bw", "min_bus_bw", "min_latency"); *known;
             known++)
            cp_suggest_offer(&suggestion, *known);
        for (guint i = 0; i < CP_FIGURE_COUNT; i++)
            cp_suggest_offer(&suggestion, cp_figures[i].column);
        return cp_yaml_fail(name, error, "unknown performance column '%s'; did you mean '%s'?",
                            name->text, suggestion.nearest);
    }
    const char *unit = cp_figures[metric->sources->figure].axis.unit;
    return g_str_equal(cp_figures[source->figure].axis.unit, unit) ||
           cp_yaml_fail(name, error, "'%s' is not in %s, as the first source is", name->text, unit);
}

static gboolean read_metric(const CpYaml *definition, CpMetric *metric, GError **error)
{
    const CpYaml *sources = cp_yaml_get(definition, "sources");
    const CpYaml *operation = cp_yaml_get(definition, "operation");
    *metric = (CpMetric){.operation = operation ? index_among(operation, cp_operation_names)
                                                : CP_OPERATION_NONE};
    for (guint i = 0; i < cp_yaml_count(sources); i++)
        if (!read_source(cp_yaml_at(sources, i), metric, error))
            return FALSE;
    if (metric->source_count == 0)
        return cp_yaml_fail(definition, error, "a performance column needs 'sources'");
    return metric->source_count == 1 || metric->operation != CP_OPERATION_NONE ||
           cp_yaml_fail(sources, error, "several sources need an 'operation', such as max");
}

static const CpYaml *default_metric_name(const CpPlotConfig *config)
{
    const CpYaml *own = setting_in(config->own, "data_processing", "performance_columns");
    gboolean is_named = !!setting_in(config->own, "data_processing", "default_performance_column");
    for (guint i = 0; !is_named && i < cp_yaml_count(own); i++)
        if (cp_schema_flag(cp_yaml_get(cp_yaml_at(own, i), "default"), FALSE))
            return cp_yaml_key_at(own, i);
    return setting(config, "data_processing", "default_performance_column");
}

gboolean cp_plot_settings_metric(const CpPlotConfig *config, const CpYaml *name, CpMetric *metric,
                                 GError **error)
{
    name = name ? name : default_metric_name(config);
    const CpYaml *files[] = {config->own, config->built_in};
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        const CpYaml *definition =
            cp_yaml_get(setting_in(files[i], "data_processing", "performance_columns"), name->text);
        if (definition)
            return read_metric(definition, metric, error);
    }
    *metric = (CpMetric){0};
    return read_source(name, metric, error);
}

static gboolean check_ticks_and_colours(const CpPlotConfig *config, GError **error)
{
    const CpYaml *ticks = setting(config, "x_axis", "ticks");
    const CpYaml *labels = setting(config, "x_axis", "labels");
    if (cp_yaml_count(ticks) > CP_RULER_MAX_TICKS)
        return cp_yaml_fail(ticks, error, "at most %d ticks", CP_RULER_MAX_TICKS);
    for (guint i = 1; i < cp_yaml_count(ticks); i++)
        if (cp_schema_bytes(cp_yaml_at(ticks, i), 0) <=
            cp_schema_bytes(cp_yaml_at(ticks, i - 1), 0))
            return cp_yaml_fail(cp_yaml_at(ticks, i), error, "the ticks must rise");
    if (labels && cp_yaml_count(labels) != cp_yaml_count(ticks))
        return cp_yaml_fail(labels, error, "%u labels for %u ticks", cp_yaml_count(labels),
                            cp_yaml_count(ticks));

    const CpYaml *colours = setting(config, "style_mappings", "default_colors");
    for (guint i = 0, rgb; i < cp_yaml_count(colours); i++)
        if (!parse_colour(cp_yaml_at(colours, i)->text, &rgb))
            return cp_yaml_fail(cp_yaml_at(colours, i), error,
                                "bad colour '%s'; expected \"#rrggbb\" in quotes, or blue, red, "
                                "green, purple, orange, lightblue or black",
                                cp_yaml_at(colours, i)->text);
    return TRUE;
}

gboolean cp_plot_settings_read(CpPlotConfig *config, GError **error)
{
    const CpYaml *order = setting(config, "chart_ordering", "sort_order");
    gboolean sorts = cp_schema_flag(setting(config, "chart_ordering", "enable_sorting"), TRUE);
    for (guint i = 0; i < cp_yaml_count(order); i++) {
        const char *label = cp_parameter_label(cp_yaml_key_at(order, i), error);
        if (!label)
            return FALSE;
        if (sorts && cp_schema_flag(cp_yaml_at(order, i), FALSE))
            g_ptr_array_add(config->sort_order, (gpointer)label);
    }
    g_ptr_array_add(config->sort_order, NULL);
    config->style_label =
        cp_parameter_label(setting(config, "style_mappings", "style_column"), error);
    return config->style_label && check_ticks_and_colours(config, error);
}

static void set_x_axis(const CpPlotConfig *config, CpChart *chart)
{
    if (cp_schema_is(setting(config, "x_axis", "scale"), "linear"))
        chart->x = (CpAxis){chart->x.label, "bytes", .scale = CP_SCALE_INTEGER};
    const CpYaml *ticks = setting(config, "x_axis", "ticks");
    const CpYaml *labels = setting(config, "x_axis", "labels");
    for (guint i = 0; i < cp_yaml_count(ticks); i++) {
        double bytes = (double)cp_schema_bytes(cp_yaml_at(ticks, i), 0);
        CpValueText usual = cp_value_format(CP_SCALE_BYTES, bytes);
        cp_chart_add_x_tick(chart, labels ? cp_yaml_at(labels, i)->text : usual.text, bytes);
    }
}

/* `end` is "min" or "max". The narrowest setting counts. */
static double limit_for(const CpYaml *limits, const char *benchmark, const char *end)
{
    g_autofree char *usual = g_strconcat("default_", end, NULL);
    g_autofree char *p2p = g_strconcat("p2p_", end, NULL);
    double limit = cp_schema_number(cp_yaml_get(limits, usual), 0);
    if (g_strv_contains(CP_NAMES("sendrecv", "alltoall"), benchmark))
        limit = cp_schema_number(cp_yaml_get(limits, p2p), limit);
    const CpYaml *binaries = cp_yaml_get(limits, "test_binaries");
    for (guint i = 0; i < cp_yaml_count(binaries); i++)
        if (cp_plot_config_means(cp_yaml_key_at(binaries, i)->text, benchmark))
            limit = cp_schema_number(cp_yaml_get(cp_yaml_at(binaries, i), end), limit);
    return limit;
}

void cp_plot_settings_set_axes(const CpPlotConfig *config, CpChart *chart, const char *benchmark,
                               gboolean is_bandwidth)
{
    set_x_axis(config, chart);
    const CpYaml *limits = setting(config, "y_axis", "limits");
    if (!limits || !is_bandwidth)
        return;
    double top = 0, step = cp_schema_number(cp_yaml_get(limits, "auto_detect_round_to"), 0);
    for (guint i = 0; i < chart->curves->len; i++)
        top = fmax(top, cp_curve_peak(chart->curves->pdata[i])->y);
    top *= 1 + cp_schema_number(cp_yaml_get(limits, "auto_detect_margin"), 0.1);
    top = step > 0 ? ceil(top / step) * step : top;
    chart->y.min = limit_for(limits, benchmark, "min");
    chart->y.max = fmax(top, limit_for(limits, benchmark, "max"));
}

static const CpYaml *style_for(const CpPlotConfig *config, const char *key, const char *value)
{
    /* The built-in styles are for the built-in column. */
    gboolean is_own = !!setting_in(config->own, "style_mappings", "style_column");
    const CpYaml *styles = is_own ? setting_in(config->own, "style_mappings", key)
                                  : setting(config, "style_mappings", key);
    for (guint i = 0; i < cp_yaml_count(styles); i++)
        if (cp_yaml_at(styles, i)->kind == CP_YAML_TEXT &&
            cp_parameter_matches(config->style_label, value, cp_yaml_key_at(styles, i)->text))
            return cp_yaml_at(styles, i);
    return NULL;
}

void cp_plot_settings_style(const CpPlotConfig *config, const char *label, const char *value,
                            CpCurve *curve)
{
    if (!g_str_equal(label, config->style_label))
        return;
    const CpYaml *line = style_for(config, "line_styles", value);
    const CpYaml *marker = style_for(config, "marker_styles", value);
    if (line)
        curve->line = index_among(line, lines) % (CP_LINE_NONE + 1);
    if (marker)
        curve->marker = index_among(marker, markers) % CP_MARKER_COUNT;
}

void cp_plot_settings_colour(const CpPlotConfig *config, CpCurve *curve)
{
    const CpYaml *colours = setting(config, "style_mappings", "default_colors");
    for (guint i = 0; i < cp_yaml_count(colours); i++)
        if (cp_schema_is(cp_yaml_key_at(colours, i), curve->label))
            parse_colour(cp_yaml_at(colours, i)->text, &curve->rgb);
}
