#include "config.h"
#include "report/results/naming.h"

#include "report/results/marks.h"

static gboolean is_always_shown(const char *name, const char *const *wanted)
{
    return cp_label_is_mark(name) || cp_dimension_of(name) == CP_DIMENSION_OPERATION ||
           g_str_has_prefix(name, "env.") ||
           g_strv_contains(CP_NAMES("backend", "system", "file", "info.gpu"), name) ||
           (wanted && g_strv_contains(wanted, name));
}

/* Of the others, a lower rank says more about why two curves differ. */
static int rank_of(const char *name)
{
    if (g_strv_contains(CP_NAMES("tool", "name"), name))
        return 0;
    if (g_str_has_prefix(name, "param.") || g_str_has_prefix(name, "info.env."))
        return 1;
    if (cp_dimension_of(name) == CP_DIMENSION_PLATFORM)
        return 2;
    return 3;
}

static int compare_ranks(gconstpointer a, gconstpointer b)
{
    return rank_of(*(const char *const *)a) - rank_of(*(const char *const *)b);
}

static void show(CpNaming *naming, const GPtrArray *series, const char *name)
{
    for (guint i = 0; i < series->len; i++)
        cp_labels_add(g_hash_table_lookup(naming->shown, series->pdata[i]), name,
                      cp_labels_get(((const CpSeries *)series->pdata[i])->labels, name));
    g_ptr_array_remove(naming->unshown, (gpointer)name);
}

/* Splits each of `namesakes` by one more label, and shows it in those that it splits. */
static GPtrArray *tell_apart(CpNaming *naming, const GPtrArray *namesakes, const char *name)
{
    GPtrArray *left = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < namesakes->len; i++) {
        if (((const GPtrArray *)namesakes->pdata[i])->len < 2)
            continue;
        GPtrArray *parts =
            cp_series_partition(namesakes->pdata[i], cp_dimension_is_among, CP_NAMES(name));
        if (parts->len > 1)
            show(naming, namesakes->pdata[i], name);
        g_ptr_array_extend_and_steal(left, parts);
    }
    return left;
}

/* A curve without namesakes may have no name yet, or only its ending. It then says where it ran,
 * and the first other thing that sets it apart. */
static void name_loner(CpNaming *naming, const CpSeries *series, const GPtrArray *others)
{
    CpLabels *shown = g_hash_table_lookup(naming->shown, series);
    if (shown->len > (cp_labels_get(shown, CP_MARK_ENDING) ? 1 : 0))
        return;
    for (guint i = 0, named = 0; i < others->len; i++) {
        const char *name = others->pdata[i], *value = cp_labels_get(series->labels, name);
        if (value && (g_str_equal(name, "hosts") || named++ == 0))
            cp_labels_add(shown, name, value);
    }
}

CpNaming *cp_naming_new(const GPtrArray *series, const char *const *wanted)
{
    CpNaming *naming = g_new(CpNaming, 1);
    naming->shown = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    naming->unshown = g_ptr_array_new();

    g_autoptr(GPtrArray) varying = cp_series_varying(series), always = g_ptr_array_new();
    for (guint i = 0; i < varying->len; i++)
        g_ptr_array_add(is_always_shown(varying->pdata[i], wanted) ? always : naming->unshown,
                        varying->pdata[i]);
    naming->sweeps_variables = FALSE;
    for (guint i = 0; i < always->len; i++)
        naming->sweeps_variables |= g_str_has_prefix(always->pdata[i], "env.");
    g_ptr_array_add(always, NULL);
    for (guint i = 0; i < series->len; i++)
        g_hash_table_insert(naming->shown, series->pdata[i],
                            cp_labels_filter(((const CpSeries *)series->pdata[i])->labels,
                                             cp_dimension_is_among, always->pdata));

    g_autoptr(GPtrArray) others = g_ptr_array_copy(naming->unshown, NULL, NULL);
    g_ptr_array_sort(others, compare_ranks);
    GPtrArray *namesakes = cp_series_partition(series, cp_dimension_is_among, always->pdata);
    for (guint i = 0; i < others->len; i++) {
        g_autoptr(GPtrArray) earlier = namesakes;
        namesakes = tell_apart(naming, earlier, others->pdata[i]);
    }
    g_ptr_array_unref(namesakes);
    for (guint i = 0; i < series->len && !naming->sweeps_variables; i++)
        name_loner(naming, series->pdata[i], others);
    return naming;
}

void cp_naming_free(CpNaming *naming)
{
    g_hash_table_unref(naming->shown);
    g_ptr_array_unref(naming->unshown);
    g_free(naming);
}

char *cp_naming_describe(const CpNaming *naming, const CpSeries *series)
{
    const CpLabels *shown = g_hash_table_lookup(naming->shown, series);
    gboolean is_untuned = naming->sweeps_variables;
    for (guint i = 0; i < shown->len; i++)
        is_untuned &= !g_str_has_prefix(cp_labels_at(shown, i)->name, "env.");
    g_autofree char *name = cp_marks_describe(shown);
    return g_strconcat(is_untuned ? "defaults" : "", is_untuned && *name ? ", " : "", name, NULL);
}

int cp_naming_compare_values(const char *a, const char *b)
{
    if (a == b || !a || !b)
        return !!a - !!b;
    /* The usual case comes first, and so gets the solid line. */
    static const char *const usual[] = {"out-of-place", "memory", "NEW", NULL};
    int order = g_strv_contains(usual, b) - g_strv_contains(usual, a);
    if (order == 0 && g_str_has_prefix(a, "0x") && g_str_has_prefix(b, "0x"))
        order = (int)strlen(a) - (int)strlen(b);
    return order ? order : strverscmp(a, b);
}

static int compare_series(gconstpointer a, gconstpointer b, gpointer data)
{
    const GPtrArray *names = data;
    const CpSeries *left = *(const CpSeries *const *)a, *right = *(const CpSeries *const *)b;
    int order = 0;
    for (guint i = 0; order == 0 && i < names->len; i++)
        order = cp_naming_compare_values(cp_labels_get(left->labels, names->pdata[i]),
                                         cp_labels_get(right->labels, names->pdata[i]));
    return order;
}

void cp_naming_sort(GPtrArray *series, const char *const *first)
{
    g_autoptr(GPtrArray) varying = cp_series_varying(series), names = g_ptr_array_new();
    for (; first && *first; first++)
        g_ptr_array_add(names, (gpointer)*first);
    /* Curves that share a colour stay together in the legend. */
    const char *const *last = CP_NAMES("placement", "residence", CP_MARK_SIDE);
    for (int is_optional = FALSE; is_optional <= TRUE; is_optional++)
        for (guint i = 0; i < varying->len; i++)
            if (!g_strv_contains(last, varying->pdata[i]) &&
                is_always_shown(varying->pdata[i], NULL) != is_optional)
                g_ptr_array_add(names, varying->pdata[i]);
    for (; *last; last++)
        g_ptr_array_add(names, (gpointer)*last);
    g_ptr_array_sort_with_data(series, compare_series, names);
}
