#include "config.h"
#include "analysis/compare/match.h"

enum { BASE, NEW, SIDES };

typedef struct {
    GHashTable *in_base; /* a set of series */
    GPtrArray *pairs;
    GPtrArray *identities; /* for each pair, a series with only the labels that made it one */
} Matcher;

typedef struct {
    GPtrArray *of[SIDES]; /* borrowed series */
} Sides;

static void clear_sides(Sides *sides)
{
    g_ptr_array_unref(sides->of[BASE]);
    g_ptr_array_unref(sides->of[NEW]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sides, clear_sides)

static Sides sides_of(const Matcher *matcher, const GPtrArray *series)
{
    Sides sides = {{g_ptr_array_new(), g_ptr_array_new()}};
    for (guint i = 0; i < series->len; i++)
        g_ptr_array_add(
            sides.of[g_hash_table_contains(matcher->in_base, series->pdata[i]) ? BASE : NEW],
            series->pdata[i]);
    return sides;
}

static void free_pair(gpointer data)
{
    CpPair *pair = data;
    cp_series_free(pair->base);
    cp_series_free(pair->new);
    g_free(pair->title);
    g_free(pair);
}

static void free_identity(gpointer data)
{
    g_array_unref(((CpSeries *)data)->labels);
    g_free(data);
}

static gboolean is_identifying(const char *name, gconstpointer names)
{
    return cp_dimension_is_operation(name, NULL) || cp_dimension_is_among(name, names);
}

/* `names` are the labels, beyond the operation, that set `series` apart from others. */
static void add_pair(Matcher *matcher, const GPtrArray *series, const GPtrArray *names)
{
    g_auto(Sides) sides = sides_of(matcher, series);
    CpPair *pair = g_new0(CpPair, 1);
    pair->base = sides.of[BASE]->len ? cp_series_pool(sides.of[BASE]) : NULL;
    pair->new = sides.of[NEW]->len ? cp_series_pool(sides.of[NEW]) : NULL;
    g_ptr_array_add(matcher->pairs, pair);

    CpSeries *identity = g_new0(CpSeries, 1);
    identity->labels = cp_labels_filter((pair->base ? pair->base : pair->new)->labels,
                                        is_identifying, names->pdata);
    g_ptr_array_add(matcher->identities, identity);
}

/* A node's GPU 3 is like another node's GPU 3, but in a matrix of hosts a peer is a place. */
static gboolean names_hosts(const char *name, gconstpointer series)
{
    const char *benchmark = cp_labels_get(((const CpSeries *)series)->labels, "benchmark");
    return g_str_equal(name, "system") || g_str_equal(name, "hosts") || g_str_equal(name, "host") ||
           (g_str_equal(name, "peer") && g_strcmp0(benchmark, "pairs") == 0);
}

/* Adds those labels that vary within either side and that are, or are not, about hosts. */
static GPtrArray *with_varying(const GPtrArray *names, const Sides *sides, gboolean about_hosts)
{
    GPtrArray *more = g_ptr_array_new();
    for (guint i = 0; names && names->pdata[i]; i++)
        g_ptr_array_add(more, names->pdata[i]);
    for (int side = 0; side < SIDES; side++) {
        g_autoptr(GPtrArray) varying = cp_series_varying(sides->of[side]);
        for (guint i = 0; i < varying->len; i++)
            if (cp_dimension_of(varying->pdata[i]) != CP_DIMENSION_PLATFORM &&
                names_hosts(varying->pdata[i], sides->of[side]->pdata[0]) == about_hosts)
                g_ptr_array_add(more, varying->pdata[i]);
    }
    g_ptr_array_add(more, NULL);
    return more;
}

/* Whether one job measured in several of `places`, as a test on each node does. Otherwise they
 * are just where the scheduler put each launch. */
static gboolean were_tested_apart(const GPtrArray *places)
{
    g_autoptr(GHashTable) place_of_job = g_hash_table_new(NULL, NULL);
    for (guint p = 0; p < places->len; p++) {
        const GPtrArray *place = places->pdata[p];
        for (guint s = 0; s < place->len; s++) {
            const GPtrArray *runs = ((const CpSeries *)place->pdata[s])->runs;
            for (guint r = 0; r < runs->len; r++) {
                const CpRun *run = runs->pdata[r];
                gconstpointer job = run->job ? (gconstpointer)g_intern_string(run->job) : run;
                const GPtrArray *earlier = g_hash_table_lookup(place_of_job, job);
                if (earlier && earlier != place)
                    return TRUE;
                g_hash_table_insert(place_of_job, (gpointer)job, (gpointer)place);
            }
        }
    }
    return FALSE;
}

static gboolean has_both_sides(const Matcher *matcher, const GPtrArray *series)
{
    g_auto(Sides) sides = sides_of(matcher, series);
    return sides.of[BASE]->len > 0 && sides.of[NEW]->len > 0;
}

/* Whether both sides went through the same places equally often, as a script of the user's does. */
static gboolean were_repeated(const Matcher *matcher, const GPtrArray *places)
{
    guint shared = 0;
    for (guint p = 0; p < places->len; p++) {
        g_auto(Sides) sides = sides_of(matcher, places->pdata[p]);
        guint runs[SIDES] = {0};
        for (int side = 0; side < SIDES; side++)
            for (guint s = 0; s < sides.of[side]->len; s++)
                runs[side] += ((const CpSeries *)sides.of[side]->pdata[s])->runs->len;
        if (runs[BASE] && runs[NEW] && runs[BASE] != runs[NEW])
            return FALSE;
        shared += runs[BASE] == runs[NEW];
    }
    return shared >= 2 && 2 * shared > places->len;
}

static void match_places(Matcher *matcher, const GPtrArray *test, const GPtrArray *settings)
{
    g_auto(Sides) sides = sides_of(matcher, test);
    g_autoptr(GPtrArray) names = with_varying(settings, &sides, TRUE);
    g_autoptr(GPtrArray) places = cp_series_partition(test, cp_dimension_is_among, names->pdata);
    g_autoptr(GPtrArray) strays = g_ptr_array_new();
    for (guint i = 0; i < places->len; i++)
        if (!has_both_sides(matcher, places->pdata[i]))
            g_ptr_array_extend(strays, places->pdata[i], NULL, NULL);
    if (strays->len == test->len ||
        (strays->len > 0 && !were_tested_apart(places) && !were_repeated(matcher, places))) {
        add_pair(matcher, test, settings);
        return;
    }
    /* Hosts that were swapped for others are compared with those. */
    gboolean swapped = has_both_sides(matcher, strays);
    for (guint i = 0; i < places->len; i++)
        if (!swapped || has_both_sides(matcher, places->pdata[i]))
            add_pair(matcher, places->pdata[i], names);
    if (swapped)
        add_pair(matcher, strays, names);
}

static void match_settings(Matcher *matcher, const GPtrArray *operation)
{
    g_auto(Sides) sides = sides_of(matcher, operation);
    g_autoptr(GPtrArray) names = with_varying(NULL, &sides, FALSE);
    g_autoptr(GPtrArray) tests =
        cp_series_partition(operation, cp_dimension_is_among, names->pdata);
    for (guint i = 0; i < tests->len; i++)
        match_places(matcher, tests->pdata[i], names);
}

GPtrArray *cp_match(const GPtrArray *base_runs, const GPtrArray *new_runs)
{
    g_autoptr(GPtrArray) all = cp_series_collect(base_runs, NULL, NULL);
    g_autoptr(GHashTable) in_base = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < all->len; i++)
        g_hash_table_add(in_base, all->pdata[i]);
    g_ptr_array_extend_and_steal(all, cp_series_collect(new_runs, NULL, NULL));

    g_autoptr(GPtrArray) identities = g_ptr_array_new_with_free_func(free_identity);
    Matcher matcher = {in_base, g_ptr_array_new_with_free_func(free_pair), identities};
    g_autoptr(GPtrArray) operations = cp_series_partition(all, cp_dimension_is_operation, NULL);
    for (guint i = 0; i < operations->len; i++)
        match_settings(&matcher, operations->pdata[i]);

    g_autoptr(GPtrArray) varying = cp_series_varying(identities);
    for (guint i = 0; i < identities->len; i++)
        ((CpPair *)matcher.pairs->pdata[i])->title = cp_labels_title(
            ((const CpSeries *)identities->pdata[i])->labels, (const char *const *)varying->pdata);
    return matcher.pairs;
}
