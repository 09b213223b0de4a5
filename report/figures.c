#include "config.h"
#include "report/figures.h"

#include "report/ruler.h"

/* NULL past the curve's end. */
static const CpPoint *point_of(const CpChart *chart, guint curve, guint index)
{
    const GArray *points = ((const CpCurve *)chart->curves->pdata[curve])->points;
    return index < points->len ? cp_point_at(points, index) : NULL;
}

CpTable *cp_chart_figures(const CpChart *chart, const char *title, guint first, guint count)
{
    count = MIN(count, chart->curves->len - first);
    g_autofree char *with_unit =
        g_strconcat(title, chart->y.unit ? ", in " : NULL, chart->y.unit, NULL);
    g_autofree char *xs = cp_axis_title(&chart->x);
    CpTable *table = cp_table_new(with_unit, xs, NULL);
    for (guint i = 0; i < count; i++)
        cp_table_add_heading(table, ((const CpCurve *)chart->curves->pdata[first + i])->label);

    g_autofree guint *next = g_new0(guint, count);
    for (;;) {
        double x = INFINITY;
        for (guint i = 0; i < count; i++) {
            const CpPoint *point = point_of(chart, first + i, next[i]);
            x = point ? fmin(x, point->x) : x;
        }
        if (isinf(x))
            return table;
        cp_table_add_row(table, CP_SEVERITY_NOTE);
        cp_table_add_cell(table, x, "%s", cp_value_format(chart->x.scale, x).text);
        for (guint i = 0; i < count; i++) {
            const CpPoint *point = point_of(chart, first + i, next[i]);
            gboolean is_here = point && point->x == x;
            if (is_here)
                cp_table_add_cell(table, point->y, "%s",
                                  cp_value_format(chart->y.scale, point->y).text);
            else
                cp_table_add_text(table, NULL);
            next[i] += is_here;
        }
    }
}
