#include "config.h"
#include "analysis/launches.h"

#include <math.h>

#include "core/stats.h"

/* Other tools print hundredths, so that much of a figure without an interval is rounding. */
#define ROUNDING 0.005
#define LEAST_NOISE 0.001

typedef struct {
    guint launch;
    double value;
} Entry;

typedef struct {
    GHashTable *numbers; /* of each run's launch, counted in the order of their starts */
    guint count;
    const char *first_start, *last_start; /* NULL if a run does not say */
    GArray *entries;                      /* of Entry, size after size */
    GArray *offsets;                      /* of guint: where each size's entries start and end */
    double *sums, *values;                /* scratch, for each launch */
    guint *terms, *touched;
} Side;

struct CpLaunches {
    GArray *sizes; /* of CpSharedSize */
    Side sides[CP_SIDES];
    gboolean alternated;
};

static int compare_starts(gconstpointer a, gconstpointer b)
{
    return g_strcmp0((*(const CpRun *const *)a)->started, (*(const CpRun *const *)b)->started);
}

static Side side_of(const CpSeries *series)
{
    Side side = {.numbers = g_hash_table_new(NULL, NULL),
                 .entries = g_array_new(FALSE, FALSE, sizeof(Entry)),
                 .offsets = g_array_new(FALSE, TRUE, sizeof(guint))};
    g_array_set_size(side.offsets, 1);
    g_autoptr(GPtrArray) runs = g_ptr_array_copy(series->runs, NULL, NULL);
    g_ptr_array_sort(runs, compare_starts);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < runs->len; i++) {
        CpRun *run = runs->pdata[i];
        gpointer number;
        if (!run->launch || !g_hash_table_lookup_extended(by_name, run->launch, NULL, &number))
            number = GUINT_TO_POINTER(side.count++);
        if (run->launch)
            g_hash_table_insert(by_name, run->launch, number);
        g_hash_table_insert(side.numbers, run, number);
        side.first_start = i == 0 ? run->started : side.first_start;
        side.last_start = run->started;
    }
    side.sums = g_new0(double, side.count);
    side.values = g_new(double, side.count);
    side.terms = g_new0(guint, side.count);
    side.touched = g_new(guint, side.count);
    return side;
}

void cp_launches_free(CpLaunches *launches)
{
    for (Side *side = launches->sides; side < launches->sides + CP_SIDES; side++) {
        g_hash_table_unref(side->numbers);
        g_array_unref(side->entries);
        g_array_unref(side->offsets);
        g_free(side->sums);
        g_free(side->values);
        g_free(side->terms);
        g_free(side->touched);
    }
    g_array_unref(launches->sizes);
    g_free(launches);
}

typedef enum { FROM_TIME, FROM_ALGBW, FROM_BUSBW, FROM_STALLS } Source;

/* Not finite if the sample lacks the figure. */
static double value_of(const CpSample *sample, Source source, double *noise)
{
    if (source == FROM_STALLS) {
        *noise = 0.01;
        return log(sample->time_mean_us / sample->time_us);
    }
    const double figures[] = {sample->time_us, sample->algbw_gb_s, sample->busbw_gb_s};
    *noise = log((double)sample->time_high_us / sample->time_low_us) / 4;
    if (!isfinite(*noise))
        *noise = ROUNDING / figures[source];
    return (source == FROM_TIME ? 1 : -1) * log(figures[source]);
}

static int compare_launches(gconstpointer a, gconstpointer b)
{
    guint left = ((const Entry *)a)->launch, right = ((const Entry *)b)->launch;
    return (left > right) - (left < right);
}

/* Appends each launch's median to the side's entries, and each sample's noise to `noises`. */
static void add_entries(Side *side, const CpSeriesPoint *point, Source source, GArray *noises)
{
    g_autofree Entry *samples = g_new(Entry, point->count);
    g_autofree double *values = g_new(double, point->count);
    gsize count = 0;
    for (const CpSample *sample = point->samples; sample < point->samples + point->count;
         sample++) {
        double noise, value = value_of(sample, source, &noise);
        if (sample->skipped || !isfinite(value))
            continue;
        samples[count++] =
            (Entry){GPOINTER_TO_UINT(g_hash_table_lookup(side->numbers, sample->run)), value};
        g_array_append_val(noises, noise);
    }
    qsort(samples, count, sizeof *samples, compare_launches);
    for (gsize first = 0, end = 0; first < count; first = end) {
        for (; end < count && samples[end].launch == samples[first].launch; end++)
            values[end - first] = samples[end].value;
        Entry entry = {samples[first].launch, cp_stats_median(values, end - first)};
        g_array_append_val(side->entries, entry);
    }
}

/* FALSE, with nothing added, unless both points have figures from that source. */
static gboolean add_size(CpLaunches *launches, const CpSeriesPoint *const *points, Source source)
{
    CpSharedSize size = {.size_bytes = points[CP_BASE]->size_bytes,
                         .is_rate = source == FROM_ALGBW || source == FROM_BUSBW};
    g_autoptr(GArray) noises = g_array_new(FALSE, FALSE, sizeof(double));
    for (CpSide s = 0; s < CP_SIDES; s++) {
        guint before = launches->sides[s].entries->len;
        add_entries(&launches->sides[s], points[s], source, noises);
        size.launches[s] = launches->sides[s].entries->len - before;
    }
    gboolean shared = size.launches[CP_BASE] > 0 && size.launches[CP_NEW] > 0;
    for (CpSide s = 0; s < CP_SIDES; s++) {
        Side *side = &launches->sides[s];
        guint first = side->entries->len - size.launches[s];
        if (!shared) {
            g_array_set_size(side->entries, first);
            continue;
        }
        g_array_append_val(side->offsets, side->entries->len);
        for (guint i = 0; i < size.launches[s]; i++)
            side->values[i] = g_array_index(side->entries, Entry, first + i).value;
        size.typical[s] = cp_stats_median(side->values, size.launches[s]);
        size.lowest[s] = side->values[0];
        size.highest[s] = side->values[size.launches[s] - 1];
        if (s == CP_BASE)
            size.base_upper_quartile = side->values[size.launches[s] - 1 - size.launches[s] / 4];
    }
    if (shared) {
        size.noise = fmax(cp_stats_median((double *)noises->data, noises->len), LEAST_NOISE);
        g_array_append_val(launches->sizes, size);
    }
    return shared;
}

static gboolean started_before_end_of(const Side *side, const Side *other)
{
    return side->first_start && other->first_start &&
           strcmp(side->first_start, other->last_start) < 0;
}

CpLaunches *cp_launches_new(const CpSeries *base, const CpSeries *new, CpAspect aspect)
{
    CpLaunches *launches = g_new(CpLaunches, 1);
    *launches = (CpLaunches){.sizes = g_array_new(FALSE, FALSE, sizeof(CpSharedSize)),
                             .sides = {side_of(base), side_of(new)}};
    const Side *a = &launches->sides[CP_BASE], *b = &launches->sides[CP_NEW];
    launches->alternated =
        a->count == b->count && started_before_end_of(a, b) && started_before_end_of(b, a);

    for (guint i = 0; i < base->points->len; i++) {
        const CpSeriesPoint *point = cp_series_point(base, i);
        const CpSeriesPoint *points[CP_SIDES] = {point, cp_series_find(new, point->size_bytes)};
        if (points[CP_NEW] && aspect == CP_ASPECT_STALLS)
            add_size(launches, points, FROM_STALLS);
        else if (points[CP_NEW])
            for (Source source = FROM_TIME; source <= FROM_BUSBW; source++)
                if (add_size(launches, points, source))
                    break;
    }
    return launches;
}

gboolean cp_launches_alternated(const CpLaunches *launches)
{
    return launches->alternated;
}

guint cp_launches_sizes(const CpLaunches *launches)
{
    return launches->sizes->len;
}

const CpSharedSize *cp_launches_size(const CpLaunches *launches, guint index)
{
    return &g_array_index(launches->sizes, CpSharedSize, index);
}

/* Puts each launch's mean over those sizes in the side's `values`, and its number in `touched`.
 * Each size is taken about its own level, since a launch may lack some. */
static guint average(CpLaunches *launches, Side *side, guint first, guint count)
{
    guint found = 0;
    for (guint i = first; i < first + count; i++) {
        double level = cp_launches_size(launches, i)->typical[CP_BASE];
        const guint *ends = &g_array_index(side->offsets, guint, i);
        for (guint e = ends[0]; e < ends[1]; e++) {
            const Entry *entry = &g_array_index(side->entries, Entry, e);
            if (side->terms[entry->launch]++ == 0)
                side->touched[found++] = entry->launch;
            side->sums[entry->launch] += entry->value - level;
        }
    }
    for (guint i = 0; i < found; i++) {
        guint launch = side->touched[i];
        side->values[i] = side->sums[launch] / side->terms[launch];
        side->sums[launch] = 0;
        side->terms[launch] = 0;
    }
    return found;
}

CpShift cp_launches_shift(CpLaunches *launches, guint first, guint count)
{
    Side *base = &launches->sides[CP_BASE], *new = &launches->sides[CP_NEW];
    guint in_base = average(launches, base, first, count);
    guint in_new = average(launches, new, first, count);
    double squares = 0;
    for (guint i = first; i < first + count; i++)
        squares += pow(cp_launches_size(launches, i)->noise, 2);
    double noise = sqrt(squares) / count;

    CpShift paired = {.error = INFINITY};
    if (launches->alternated && in_base == in_new &&
        memcmp(base->touched, new->touched, in_base * sizeof *base->touched) == 0) {
        g_autofree double *differences = g_new(double, in_base);
        for (guint i = 0; i < in_base; i++)
            differences[i] = new->values[i] - base->values[i];
        paired = cp_shift_of_differences(differences, in_base, noise);
    }
    CpShift apart = cp_shift_between(base->values, in_base, new->values, in_new, noise);
    paired.more_disturbed = apart.more_disturbed;
    paired.disturbed_chance = apart.disturbed_chance;
    /* Pairing cancels drift, but halves the degrees of freedom. */
    return paired.error < 0.75 * apart.error ? paired : apart;
}

CpShift cp_launches_shift_of_all(CpLaunches *launches, guint index)
{
    Side *base = &launches->sides[CP_BASE], *new = &launches->sides[CP_NEW];
    guint in_base = average(launches, base, index, 1), in_new = average(launches, new, index, 1);
    return cp_shift_of_all(base->values, in_base, new->values, in_new,
                           cp_launches_size(launches, index)->noise);
}
