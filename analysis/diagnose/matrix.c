#include "config.h"
#include "analysis/diagnose/matrix.h"

#include <math.h>

#include "core/stats.h"

/* Enough links to know their level and spread to a fraction of a percent. */
enum { LEVEL_SAMPLE = 1 << 15, LEVEL_STEPS = 64, ENOUGH_UNREPEATED = 128 };

CpMatrix *cp_matrix_new(void)
{
    CpMatrix *matrix = g_new0(CpMatrix, 1);
    matrix->hosts = g_ptr_array_new();
    matrix->links = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    matrix->numbers = g_hash_table_new(NULL, NULL);
    return matrix;
}

void cp_matrix_free(CpMatrix *matrix)
{
    g_ptr_array_unref(matrix->hosts);
    g_ptr_array_unref(matrix->links);
    g_hash_table_unref(matrix->numbers);
    g_free(matrix);
}

static guint32 number_of(CpMatrix *matrix, const char *host)
{
    gpointer number;
    if (g_hash_table_lookup_extended(matrix->numbers, host, NULL, &number))
        return GPOINTER_TO_UINT(number);
    g_hash_table_insert(matrix->numbers, (gpointer)host, GUINT_TO_POINTER(matrix->hosts->len));
    g_ptr_array_add(matrix->hosts, (gpointer)host);
    g_ptr_array_add(matrix->links, g_array_new(FALSE, FALSE, sizeof(CpLink)));
    return matrix->hosts->len - 1;
}

static void merge_link(CpLink *into, const CpLink *link)
{
    into->samples += link->samples;
    into->out = fmaxf(into->out, link->out);
    into->in = fmaxf(into->in, link->in);
}

static void add_link(GArray *links, CpLink link)
{
    /* A pair's two directions usually come together, and merging them now halves the memory. */
    CpLink *last = links->len ? &g_array_index(links, CpLink, links->len - 1) : NULL;
    if (last && last->partner == link.partner)
        merge_link(last, &link);
    else
        g_array_append_val(links, link);
}

void cp_matrix_add(CpMatrix *matrix, const char *from, const char *to, double time_us)
{
    guint32 sender = number_of(matrix, from), receiver = number_of(matrix, to);
    float speed = (float)-log(time_us);
    add_link(matrix->links->pdata[sender], (CpLink){receiver, 1, speed, NAN});
    add_link(matrix->links->pdata[receiver], (CpLink){sender, 1, NAN, speed});
}

double cp_link_speed(const CpLink *link)
{
    return isnan(link->out) ? link->in : isnan(link->in) ? link->out : (link->out + link->in) / 2;
}

/* Leaves one link for each partner. `slots` is scratch space, one for each host. */
static void merge_repeats(GArray *array, guint *slots)
{
    CpLink *links = (CpLink *)(void *)array->data;
    guint kept = 0;
    for (guint i = 0; i < array->len; i++) {
        guint *slot = &slots[links[i].partner];
        if (*slot < kept && links[*slot].partner == links[i].partner) {
            merge_link(&links[*slot], &links[i]);
        } else {
            *slot = kept;
            links[kept++] = links[i];
        }
    }
    g_array_set_size(array, kept);
}

static gsize count_below(const double *sorted, gsize count, double limit)
{
    gsize below = 0;
    while (below < count && sorted[below] < limit)
        below++;
    return below;
}

/* The standard deviation of the normal curve whose upper half is `sorted`, less any outliers. */
static double deviation(const double *sorted, gsize count, double centre)
{
    double rough = CP_STATS_MAD_TO_SIGMA * (cp_stats_sorted_quantile(sorted, count, 0.5) - centre);
    gsize kept = MAX(1, count_below(sorted, count, centre + 4 * rough));
    double squares = 0;
    for (gsize i = 0; i < kept; i++)
        squares += (sorted[i] - centre) * (sorted[i] - centre);
    return sqrt(squares / (double)kept);
}

/* A median would be the slow level when most links are slow: two bad nodes of six, or a switch.
 * So start at the top and walk down to the middle of the fastest cluster of speeds, taking the
 * spread from that cluster's upper half, which faults do not reach. */
static void find_level(CpMatrix *matrix, double *speeds, gsize count, double start,
                       double least_noise, double tolerance)
{
    cp_stats_sort(speeds, count);
    matrix->healthy = MIN(start, speeds[count - 1]);
    for (int step = 0; step < LEVEL_STEPS; step++) {
        gsize lower = count_below(speeds, count, matrix->healthy);
        double spread = deviation(speeds + lower, count - lower, matrix->healthy);
        matrix->noise = fmax(least_noise, spread);
        gsize slow =
            count_below(speeds, count, matrix->healthy - fmax(3 * matrix->noise, tolerance));
        double level = cp_stats_sorted_quantile(speeds + slow, count - slow, 0.5);
        if (level == matrix->healthy)
            break;
        matrix->healthy = level;
    }
}

void cp_matrix_finish(CpMatrix *matrix, double tolerance)
{
    guint hosts = matrix->hosts->len;
    g_autofree guint *slots = g_new0(guint, hosts);
    gsize total = 0, once = 0;
    for (guint host = 0; host < hosts; host++) {
        merge_repeats(matrix->links->pdata[host], slots);
        guint count;
        const CpLink *links = cp_matrix_links(matrix, host, &count);
        total += count;
        for (guint i = 0; i < count; i++)
            once += links[i].samples <= 2;
    }
    /* The best of several repeats is quicker and steadier than the single figures beside it. */
    gboolean skip_repeats = once >= ENOUGH_UNREPEATED && 3 * once >= total;
    matrix->pairs = total / 2;

    gsize stride = total / LEVEL_SAMPLE + 1, seen = 0, sampled = 0, two_way = 0;
    g_autofree double *bests = g_new(double, hosts);
    g_autofree double *speeds = g_new(double, LEVEL_SAMPLE + 1);
    g_autofree double *asymmetries = g_new(double, LEVEL_SAMPLE + 1);
    for (guint host = 0; host < hosts; host++) {
        guint count;
        const CpLink *links = cp_matrix_links(matrix, host, &count);
        bests[host] = -INFINITY;
        for (const CpLink *link = links; link < links + count; link++) {
            bests[host] = fmax(bests[host], cp_link_speed(link));
            if ((skip_repeats && link->samples > 2) || seen++ % stride != 0)
                continue;
            speeds[sampled++] = isnan(link->out) ? link->in : link->out;
            if (!isnan(link->out - link->in))
                asymmetries[two_way++] = fabsf(link->out - link->in);
        }
    }

    /* A pair's directions differ by noise alone, whatever the topology: that is its floor. */
    cp_stats_sort(asymmetries, two_way);
    double least_noise = two_way > 6 ? deviation(asymmetries, two_way, 0) / G_SQRT2 : 0;
    cp_stats_sort(bests, hosts);
    find_level(matrix, speeds, sampled, cp_stats_sorted_quantile(bests, hosts, 0.75), least_noise,
               tolerance);
}
