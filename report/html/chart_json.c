#include "config.h"
#include "report/html/chart_json.h"

#include "report/reduce.h"

static json_t *text_json(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    return json_string(valid);
}

static json_t *texts_json(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(array, text_json(texts->pdata[i]));
    return array;
}

/* Pairs, not an object: a name from the inputs must not become a JavaScript property. */
static json_t *tags_json(const CpFields *tags)
{
    json_t *array = json_array();
    for (guint i = 0; i < tags->len; i++) {
        const CpField *tag = cp_fields_at(tags, i);
        json_array_append_new(array,
                              json_pack("[oo]", text_json(tag->name), text_json(tag->value)));
    }
    return array;
}

static json_t *colour_json(guint32 rgb)
{
    char text[sizeof "#rrggbb"];
    g_snprintf(text, sizeof text, "#%06x", rgb & 0xffffff);
    return json_string(text);
}

static json_t *axis_json(const CpAxis *axis, const CpRuler *ruler)
{
    static const char *const scales[] = {
        [CP_SCALE_LINEAR] = "linear", [CP_SCALE_LOG] = "log",         [CP_SCALE_BYTES] = "bytes",
        [CP_SCALE_COUNT] = "count",   [CP_SCALE_INTEGER] = "integer", [CP_SCALE_DATE] = "date",
    };
    json_t *ticks = json_array();
    for (guint i = 0; i < ruler->tick_count; i++) {
        const CpTick *tick = &ruler->ticks[i];
        json_array_append_new(
            ticks, json_pack("[fio]", tick->value, tick->number, text_json(tick->label)));
    }
    g_autofree char *title = cp_axis_title(axis);
    return json_pack("{so so ss sf sf so sb}", "title", text_json(title), "unit",
                     text_json(axis->unit), "scale", scales[ruler->scale], "min", ruler->min, "max",
                     ruler->max, "ticks", ticks, "labelsAll", ruler->labels_all);
}

/* Numbers travel as one text of "x y" or "x y low high" between commas: a JSON value for each would
 * cost more than all the rest of a large report, here and when the page opens. */
static json_t *points_json(const GArray *points)
{
    g_autoptr(GString) text = g_string_sized_new((gsize)points->len * 32);
    for (guint i = 0; i < points->len; i++) {
        const CpPoint *point = cp_point_at(points, i);
        char one[128];
        int length = snprintf(one, sizeof one, "%s%.15g %.6g", i ? "," : "", point->x, point->y);
        if (!isnan(point->low))
            snprintf(one + length, sizeof one - length, " %.5g %.5g", point->low, point->high);
        g_string_append(text, one);
    }
    return json_stringn_nocheck(text->str, text->len);
}

static json_t *curves_json(const CpChart *chart, const CpRuler *x, const CpOutputOptions *options)
{
    json_t *curves = json_array();
    for (guint i = 0; i < chart->curves->len; i++) {
        const CpCurve *curve = chart->curves->pdata[i];
        g_autoptr(GArray) points =
            chart->kind == CP_CHART_LINES ? cp_reduce_curve(curve, x) : g_array_ref(curve->points);
        json_array_append_new(
            curves, json_pack("{so so si si so so so}", "label", text_json(curve->label), "colour",
                              colour_json(curve->rgb), "line", curve->line, "marker", curve->marker,
                              "tags", tags_json(curve->tags), "commands",
                              options->commands ? texts_json(curve->commands) : json_array(),
                              "points", points_json(points)));
    }
    return curves;
}

static json_t *references_json(const CpChart *chart)
{
    json_t *references = json_array();
    for (guint i = 0; i < chart->references->len; i++) {
        const CpReference *reference = &g_array_index(chart->references, CpReference, i);
        json_array_append_new(references,
                              json_pack("[of]", text_json(reference->label), reference->value));
    }
    return references;
}

static json_t *heat_json(const CpChart *chart, const CpRuler *values)
{
    CpHeatGrid grid = cp_reduce_heat(chart);
    g_autoptr(GString) cells = g_string_new(NULL);
    for (guint i = 0; i < grid.rows * grid.columns; i++) {
        const CpHeatCell *cell = grid.worst[i];
        if (cell)
            g_string_append_printf(cells, "%s%u %u %.6g %u", cells->len ? "," : "", cell->row,
                                   cell->column, cell->value, cp_heat_shade(values, cell->value));
    }
    g_free(grid.worst);

    json_t *shades = json_array();
    for (guint shade = 0; shade < CP_HEAT_SHADES; shade++)
        json_array_append_new(shades, colour_json(cp_heat_rgb(chart, shade)));
    return json_pack("{si so so so ss}", "step", grid.step, "rowTitle", text_json(chart->row_title),
                     "columns", texts_json(chart->columns), "shades", shades, "cells", cells->str);
}

char *cp_chart_json(const CpChart *chart, const CpOutputOptions *options)
{
    static const char *const kinds[] = {
        [CP_CHART_LINES] = "lines", [CP_CHART_BARS] = "bars", [CP_CHART_HEAT] = "heat"};
    CpRuler x, y;
    cp_ruler_fit_x(&x, chart);
    cp_ruler_fit_y(&y, chart);
    json_t *json = json_pack("{ss so so so so so so sb sb si}", "kind", kinds[chart->kind], "x",
                             axis_json(&chart->x, &x), "y", axis_json(&chart->y, &y), "tags",
                             tags_json(chart->tags), "curves", curves_json(chart, &x, options),
                             "references", references_json(chart), "rows", texts_json(chart->rows),
                             "peaks", chart->label_peaks, "tabulate",
                             chart->tabulate && options->data_tables, "maxBars", CP_CHART_MAX_BARS);
    if (chart->kind == CP_CHART_HEAT)
        json_object_set_new(json, "heat", heat_json(chart, &y));
    char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(json);
    return text;
}
