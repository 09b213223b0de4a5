#include "config.h"
#include "report/chart.h"

/* Okabe and Ito's colours for colour-blind readers, without the yellow, which fades on white. */
static const guint32 palette[CP_PALETTE_COLOURS] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                                                    0xe69f00, 0x56b4e9, 0x333333};

static const char *keep(CpChart *chart, const char *text)
{
    return text ? g_string_chunk_insert(chart->texts, text) : NULL;
}

static CpAxis keep_axis(CpChart *chart, CpAxis axis)
{
    axis.label = keep(chart, axis.label ? axis.label : "");
    axis.unit = keep(chart, axis.unit);
    return axis;
}

static void free_curve(gpointer data)
{
    CpCurve *curve = data;
    g_array_unref(curve->points);
    g_array_unref(curve->tags);
    g_ptr_array_unref(curve->commands);
    g_free(curve);
}

static CpChart *new_chart(CpChartKind kind, const char *title, CpAxis x, CpAxis y)
{
    CpChart *chart = g_new0(CpChart, 1);
    chart->texts = g_string_chunk_new(512);
    chart->kind = kind;
    chart->title = keep(chart, title);
    chart->x = keep_axis(chart, x);
    chart->y = keep_axis(chart, y);
    chart->curves = g_ptr_array_new_with_free_func(free_curve);
    chart->references = g_array_new(FALSE, FALSE, sizeof(CpReference));
    chart->x_ticks = g_array_new(FALSE, FALSE, sizeof(CpReference));
    chart->tags = cp_fields_new();
    chart->rows = g_ptr_array_new();
    chart->columns = g_ptr_array_new();
    chart->cells = g_array_new(FALSE, FALSE, sizeof(CpHeatCell));
    return chart;
}

void cp_chart_free(CpChart *chart)
{
    g_ptr_array_unref(chart->curves);
    g_array_unref(chart->references);
    g_array_unref(chart->x_ticks);
    g_array_unref(chart->tags);
    g_ptr_array_unref(chart->rows);
    g_ptr_array_unref(chart->columns);
    g_array_unref(chart->cells);
    g_string_chunk_free(chart->texts);
    g_free(chart);
}

CpChart *cp_chart_new_lines(const char *title, CpAxis x, CpAxis y)
{
    return new_chart(CP_CHART_LINES, title, x, y);
}

CpChart *cp_chart_new_bars(const char *title, const char *categories, CpAxis value)
{
    return new_chart(CP_CHART_BARS, title, (CpAxis){.label = categories}, value);
}

CpChart *cp_chart_new_heat(const char *title, const char *rows, const char *columns, CpAxis value)
{
    CpChart *chart = new_chart(CP_CHART_HEAT, title, (CpAxis){.label = columns}, value);
    chart->row_title = keep(chart, rows);
    return chart;
}

void cp_chart_set_note(CpChart *chart, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    chart->note = keep(chart, note);
}

void cp_chart_add_reference(CpChart *chart, const char *label, double value)
{
    CpReference reference = {keep(chart, label), value};
    if (isfinite(value))
        g_array_append_val(chart->references, reference);
}

void cp_chart_add_x_tick(CpChart *chart, const char *label, double value)
{
    CpReference tick = {keep(chart, label), value};
    g_array_append_val(chart->x_ticks, tick);
}

CpCurve *cp_chart_add_curve(CpChart *chart, const char *label)
{
    guint index = chart->curves->len;
    CpCurve *curve = g_new(CpCurve, 1);
    *curve = (CpCurve){
        .label = keep(chart, label),
        .points = g_array_new(FALSE, FALSE, sizeof(CpPoint)),
        .tags = cp_fields_new(),
        .commands = g_ptr_array_new_with_free_func(g_free),
    };
    /* Seven colours and five markers first repeat a pair at the 36th curve. */
    curve->rgb = cp_palette_rgb(index);
    curve->marker = index % CP_MARKER_COUNT;
    curve->line = index / CP_PALETTE_COLOURS % CP_LINE_NONE;
    g_ptr_array_add(chart->curves, curve);
    return curve;
}

guint32 cp_palette_rgb(guint index)
{
    return palette[index % CP_PALETTE_COLOURS];
}

void cp_curve_add(CpCurve *curve, double x, double y)
{
    cp_curve_add_band(curve, x, y, NAN, NAN);
}

void cp_curve_add_band(CpCurve *curve, double x, double y, double low, double high)
{
    gboolean banded = isfinite(low) && isfinite(high) && low < high;
    CpPoint point = {x, y, banded ? low : NAN, banded ? high : NAN};
    if (isfinite(x) && isfinite(y))
        g_array_append_val(curve->points, point);
}

const CpPoint *cp_curve_peak(const CpCurve *curve)
{
    const CpPoint *peak = NULL;
    for (guint i = 0; i < curve->points->len; i++)
        if (!peak || cp_point_at(curve->points, i)->y > peak->y)
            peak = cp_point_at(curve->points, i);
    return peak;
}

void cp_chart_add_cell(CpChart *chart, guint row, guint column, double value)
{
    CpHeatCell cell = {row, column, value};
    if (isfinite(value))
        g_array_append_val(chart->cells, cell);
}

guint cp_chart_add_row(CpChart *chart, const char *name)
{
    g_ptr_array_add(chart->rows, (gpointer)keep(chart, name));
    return chart->rows->len - 1;
}

guint cp_chart_add_column(CpChart *chart, const char *name)
{
    g_ptr_array_add(chart->columns, (gpointer)keep(chart, name));
    return chart->columns->len - 1;
}
