#include "config.h"
#include "report/results/styles.h"

#include "report/results/marks.h"
#include "report/results/plot_settings.h"

/* The place of `item` in `seen`, to which it is added if it is new. */
static guint number_of(GPtrArray *seen, gconstpointer item, GEqualFunc equal)
{
    guint index;
    if (g_ptr_array_find_with_equal_func(seen, item, equal, &index))
        return index;
    g_ptr_array_add(seen, (gpointer)item);
    return seen->len - 1;
}

static const char *value_of(const GPtrArray *tracks, guint index, const char *name)
{
    return cp_labels_get(((const CpSeries *)tracks->pdata[index])->labels, name);
}

static int compare_values(gconstpointer a, gconstpointer b)
{
    return cp_naming_compare_values(*(const char *const *)a, *(const char *const *)b);
}

/* Gives curves that differ in `name` alone one colour, and each value a line, if there are enough
 * of both. */
static gboolean style_by(const CpPlotConfig *config, CpChart *chart, const GPtrArray *tracks,
                         const CpNaming *naming, const char *name)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new(), families = g_ptr_array_new();
    g_autoptr(GPtrArray) rests = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < tracks->len; i++) {
        g_ptr_array_add(rests,
                        cp_labels_filter(g_hash_table_lookup(naming->shown, tracks->pdata[i]),
                                         cp_label_is_not_among, CP_NAMES(name)));
        number_of(families, rests->pdata[i], cp_labels_equal);
        number_of(values, value_of(tracks, i, name), NULL);
    }
    if (values->len < 2 || values->len > CP_LINE_NONE || families->len > CP_PALETTE_COLOURS)
        return FALSE;

    g_ptr_array_sort(values, compare_values);
    for (guint i = 0; i < tracks->len; i++) {
        CpCurve *curve = chart->curves->pdata[i];
        guint family = number_of(families, rests->pdata[i], cp_labels_equal);
        curve->line = number_of(values, value_of(tracks, i, name), NULL);
        curve->marker = (family + curve->line) % CP_MARKER_COUNT;
        curve->rgb = cp_palette_rgb(families->len > 1 ? family : curve->line);
        cp_plot_settings_style(config, name, value_of(tracks, i, name), curve);
    }
    return TRUE;
}

void cp_styles_apply(const CpPlotConfig *config, CpChart *chart, const GPtrArray *tracks,
                     const CpNaming *naming)
{
    const char *const *name = CP_NAMES(CP_MARK_SIDE, config->style_label, "placement", "residence");
    while (*name && !style_by(config, chart, tracks, naming, *name))
        name++;
    for (guint i = 0; i < chart->curves->len; i++)
        cp_plot_settings_colour(config, chart->curves->pdata[i]);
}
