#include "config.h"
#include "report/results/layout.h"

#include "analysis/check/expectation.h"
#include "report/results/marks.h"
#include "report/results/naming.h"
#include "report/results/styles.h"

/* Seven colours in two line styles. */
enum { COMFORTABLE_CURVES = 2 * CP_PALETTE_COLOURS };
enum { MIN_CURVES_A_PART = 3, MAX_REFERENCES = 8, MAX_TAGS = 12, MAX_UNSHOWN = 6, MAX_SPLITS = 64 };

/* What people seldom want to compare within one chart, least of all the first. */
static const char *const natural_splits[] = {
    "direction",
    "backend",
    "system",
    "info.gpu",
    "nodes",
    "ranks",
    "env.NCCL_TESTS_SPLIT_MASK",
    "info.groups",
    "dtype",
    "op",
    "placement",
    "residence",
    NULL,
};

typedef struct {
    CpSection *section;
    const CpPlan *plan;
    const char *titled[MAX_SPLITS + 1]; /* the labels that a title shows */
    guint titled_count;
} Layout;

void cp_layout_tag(const CpSurvey *survey, CpFields *tags, const CpLabels *labels)
{
    for (guint i = 0, count = 0; i < survey->varying->len && count < MAX_TAGS; i++) {
        const char *name = survey->varying->pdata[i], *value = cp_labels_get(labels, name);
        gboolean is_variable = g_str_has_prefix(name, "env.");
        if (cp_dimension_of(name) == CP_DIMENSION_PLACE && !g_str_equal(name, "system"))
            continue;
        count++;
        if (value || is_variable)
            cp_fields_set(tags, cp_labels_short_name(name), value ? value : "default");
    }
}

static gboolean is_in_title(const char *name, gconstpointer layout)
{
    return cp_label_is_mark(name) || g_strv_contains(((const Layout *)layout)->titled, name);
}

static gboolean is_in_note(const char *name, gconstpointer layout)
{
    return !is_in_title(name, layout) &&
           (cp_dimension_of(name) == CP_DIMENSION_OPERATION || g_str_has_prefix(name, "env.") ||
            g_strv_contains(CP_NAMES("backend", "file", "system", "info.gpu"), name));
}

static void explain_bands(GString *note, const GPtrArray *tracks, gboolean as_bars)
{
    guint repeats = 0;
    gboolean has_intervals = FALSE;
    for (guint t = 0; t < tracks->len; t++) {
        const CpTrack *track = tracks->pdata[t];
        repeats = MAX(repeats, track->repeats);
        for (guint i = 0; track->repeats == 1 && i < track->points->len; i++)
            has_intervals |=
                cp_point_at(track->points, i)->low < cp_point_at(track->points, i)->high;
    }
    if (repeats > 1)
        g_string_append_printf(note, " Medians of up to %u measurements%s.", repeats,
                               as_bars ? "" : "; bands span their range");
    if (has_intervals && !as_bars)
        g_string_append(note, repeats > 1 ? " A single measurement's band is its 95% interval."
                                          : " Bands are 95% intervals.");
}

static void set_note(const Layout *layout, CpChart *chart, const GPtrArray *tracks,
                     const CpLabels *common, const GPtrArray *unshown)
{
    g_autoptr(GArray) shared = cp_labels_filter(common, is_in_note, layout);
    g_autofree char *described = cp_labels_describe(shared);
    g_autoptr(GString) note = g_string_new(NULL);
    const char *cpu = cp_labels_get(common, "info.gpu") ? NULL : cp_labels_get(common, "info.cpu");
    if (*described)
        g_string_append_printf(note, "%s%s%s.", described, cpu ? ", " : "", cpu ? cpu : "");
    if (layout->plan->note)
        g_string_append_printf(note, " %s", layout->plan->note);
    explain_bands(note, tracks, layout->plan->as_bars);

    const char *caveat = NULL;
    for (guint i = 0; i < tracks->len && !caveat && layout->plan->label_peaks; i++)
        caveat = cp_series_caveat(((const CpSeries *)tracks->pdata[i])->labels);
    if (caveat)
        g_string_append_printf(note, " Note that %s.", caveat);

    for (guint i = 0; i < MIN(unshown->len, MAX_UNSHOWN); i++)
        g_string_append_printf(note, "%s %s", i ? "," : " The runs also differ in",
                               cp_labels_short_name(unshown->pdata[i]));
    if (unshown->len > 0)
        g_string_append(note, unshown->len > MAX_UNSHOWN ? " and more." : ".");
    cp_chart_set_note(chart, "%s", g_strchug(note->str));
}

/* What a line that holds for `holders` alone adds to its label: their scale, or else a name. */
static char *describe_holders(const GPtrArray *holders, const GPtrArray *tracks,
                              const CpNaming *naming)
{
    g_autoptr(GArray) common = cp_series_common(tracks);
    gint64 least = G_MAXINT64, most = 0;
    for (guint i = 0; i < holders->len; i++) {
        gint64 nodes = cp_labels_integer(((const CpSeries *)holders->pdata[i])->labels, "nodes", 0);
        least = MIN(least, nodes);
        most = MAX(most, nodes);
    }
    if (least == 0 || cp_labels_get(common, "nodes")) {
        g_autofree char *name = cp_naming_describe(naming, holders->pdata[0]);
        return g_strconcat(*name ? name : "defaults", holders->len > 1 ? " and others" : "", NULL);
    }
    if (least == most)
        return g_strdup_printf("%" G_GINT64_FORMAT " node%s", most, cp_plural((gsize)most));
    return g_strdup_printf("%" G_GINT64_FORMAT " to %" G_GINT64_FORMAT " nodes", least, most);
}

/* Adds the line of one track's slot, unless an earlier track has it too. */
static void add_reference(CpChart *chart, const GPtrArray *tracks, const CpNaming *naming,
                          const CpTrack *track, guint slot)
{
    CpReference wanted = track->references[slot];
    g_autoptr(GPtrArray) holders = g_ptr_array_new();
    gboolean has_rival = FALSE;
    for (guint i = 0; i < tracks->len && wanted.label; i++) {
        CpReference other = ((const CpTrack *)tracks->pdata[i])->references[slot];
        if (other.label && fabs(other.value - wanted.value) <= 0.005 * wanted.value)
            g_ptr_array_add(holders, tracks->pdata[i]);
        else
            has_rival |= other.label != NULL;
    }
    if (holders->len == 0 || holders->pdata[0] != track)
        return;
    g_autofree char *whose = has_rival ? describe_holders(holders, tracks, naming) : NULL;
    g_autofree char *label = g_strconcat(wanted.label, whose ? ", " : NULL, whose, NULL);
    cp_chart_add_reference(chart, label, wanted.value);
}

/* Where there are too many lines, the ceilings give way to what is expected. */
static void add_references(CpChart *chart, const GPtrArray *tracks, const CpNaming *naming)
{
    for (guint first = 0; first < CP_TRACK_REFERENCES; first++) {
        g_array_set_size(chart->references, 0);
        for (guint i = 0; i < tracks->len; i++)
            for (guint slot = first; slot < CP_TRACK_REFERENCES; slot++)
                add_reference(chart, tracks, naming, tracks->pdata[i], slot);
        if (chart->references->len <= MAX_REFERENCES)
            return;
    }
    g_array_set_size(chart->references, MAX_REFERENCES);
}

static void add_track(const Layout *layout, CpChart *chart, const CpTrack *track, const char *name)
{
    CpCurve *curve;
    if (chart->kind == CP_CHART_BARS) {
        curve = chart->curves->len ? chart->curves->pdata[0]
                                   : cp_chart_add_curve(chart, chart->y.label);
        cp_curve_add(curve, cp_chart_add_row(chart, name), cp_point_at(track->points, 0)->y);
    } else {
        curve = cp_chart_add_curve(chart, name);
        for (guint i = 0; i < track->points->len; i++) {
            const CpPoint *point = cp_point_at(track->points, i);
            cp_curve_add_band(curve, point->x, point->y, point->low, point->high);
        }
        cp_layout_tag(layout->plan->survey, curve->tags, track->series.labels);
    }
    cp_track_list_commands(track, curve->commands);
}

static void add_chart(const Layout *layout, const GPtrArray *tracks, const char *part)
{
    const CpPlan *plan = layout->plan;
    g_autoptr(GArray) common = cp_series_common(tracks);
    g_autoptr(GArray) titled = cp_labels_filter(common, is_in_title, layout);
    g_autofree char *what = cp_marks_describe_subject(titled);
    g_autofree char *title = g_strconcat(what, ": ", plan->subject, part, NULL);
    CpAxis value = plan->y;
    value.scale = plan->as_bars ? CP_SCALE_LINEAR : value.scale;
    CpChart *chart = plan->as_bars ? cp_chart_new_bars(title, "", value)
                                   : cp_chart_new_lines(title, plan->x, value);
    cp_section_add_chart(layout->section, chart);
    chart->label_peaks = plan->label_peaks && !plan->as_bars;
    chart->tabulate = !plan->as_bars;

    g_autoptr(CpNaming) naming = cp_naming_new(tracks, plan->combine);
    for (guint i = 0; i < tracks->len; i++) {
        const CpTrack *track = tracks->pdata[i];
        g_autofree char *name = cp_naming_describe(naming, &track->series);
        add_track(layout, chart, track, *name ? name : tracks->len > 1 ? "defaults" : what);
        chart->tabulate &= track->points->len <= CP_CHART_MAX_TABULATED;
    }
    add_references(chart, tracks, naming);
    if (plan->as_bars)
        cp_layout_tag(plan->survey, chart->tags, common);
    else
        cp_styles_apply(plan->survey->request->config, chart, tracks, naming);
    set_note(layout, chart, tracks, common, naming->unshown);
}

static guint capacity(const Layout *layout)
{
    return layout->plan->as_bars ? CP_CHART_MAX_BARS : CP_CHART_MAX_CURVES;
}

static void add_in_parts(const Layout *layout, const GPtrArray *tracks)
{
    guint parts = (tracks->len + capacity(layout) - 1) / capacity(layout);
    g_autoptr(GPtrArray) some = g_ptr_array_new();
    for (guint part = 1, next = 0; part <= parts; part++) {
        g_ptr_array_set_size(some, 0);
        while (next < (guint64)tracks->len * part / parts)
            g_ptr_array_add(some, tracks->pdata[next++]);
        g_autofree char *number = g_strdup_printf(" (%u of %u)", part, parts);
        add_chart(layout, some, parts > 1 ? number : NULL);
    }
}

static void share_out(Layout *layout, const GPtrArray *tracks);

/* Splits by the first of `names` that leaves curves to compare in the parts. */
static gboolean split(Layout *layout, const GPtrArray *tracks, const char *const *names,
                      const GPtrArray *varying, const char *const *kept_together)
{
    for (; *names && layout->titled_count < MAX_SPLITS; names++) {
        if (!g_strv_contains((const char *const *)varying->pdata, *names) ||
            (kept_together && g_strv_contains(kept_together, *names)))
            continue;
        g_autoptr(GPtrArray) parts =
            cp_series_partition(tracks, cp_dimension_is_among, CP_NAMES(*names));
        if (parts->len * MIN_CURVES_A_PART > tracks->len)
            continue;
        layout->titled[layout->titled_count++] = *names;
        for (guint i = 0; i < parts->len; i++)
            share_out(layout, parts->pdata[i]);
        layout->titled[--layout->titled_count] = NULL;
        return TRUE;
    }
    return FALSE;
}

static void share_out(Layout *layout, const GPtrArray *tracks)
{
    const char *const *combine = layout->plan->combine;
    gboolean is_full = tracks->len > capacity(layout);
    gboolean is_crowded = !combine && tracks->len > COMFORTABLE_CURVES;
    g_autoptr(GPtrArray) varying = cp_series_varying(tracks);
    const char *const *any = (const char *const *)varying->pdata;
    if ((is_full || is_crowded) && split(layout, tracks, natural_splits, varying, combine))
        return;
    if (is_full && split(layout, tracks, any, varying, combine))
        return;
    if (is_full && combine && split(layout, tracks, any, varying, NULL))
        return;
    add_in_parts(layout, tracks);
}

void cp_layout_add_charts(CpSection *section, GPtrArray *tracks, const CpPlan *plan)
{
    for (guint i = tracks->len; i-- > 0;)
        if (((const CpTrack *)tracks->pdata[i])->points->len == 0)
            g_ptr_array_remove_index_fast(tracks, i);
    cp_naming_sort(tracks, (const char *const *)plan->survey->request->config->sort_order->pdata);

    Layout layout = {section, plan, {"benchmark", "direction", "nodes", "ranks"}, 4};
    const char *const *names = plan->split ? plan->split : CP_NAMES("benchmark");
    for (guint i = 0; names[i] && layout.titled_count < MAX_SPLITS; i++)
        layout.titled[layout.titled_count++] = names[i];
    g_autoptr(GPtrArray) parts = cp_series_partition(tracks, cp_dimension_is_among, names);
    for (guint i = 0; i < parts->len; i++)
        share_out(&layout, parts->pdata[i]);
}
