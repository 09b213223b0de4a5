#include "config.h"
#include "analysis/change.h"

#include <math.h>

/* More than launches of one system differ by, even where too few are known to measure that. GPUs
 * repeat well; on hosts, the cores that the ranks happen to get can change a time severalfold. */
#define GROSS_ON_GPUS 1.2
#define GROSS_ON_HOSTS 5.0

/* With this much more of NEW's launches far slower than its others, it is not the same. */
#define MOST_DISTURBED 0.25

/* So much slower is not put down to noise, however wide the interval. */
#define GLARING 1.5

enum { MOST_LAUNCHES_ADVISED = 100 };

const char *cp_verdict_name(CpVerdict verdict)
{
    static const char *const names[] = {"not enough data", "same", "faster", "slower"};
    return names[verdict];
}

double cp_change_percent(double shift)
{
    return 100 * expm1(shift);
}

/* Gives the verdict to those sizes of a window that carry its shift. A shorter window may have
 * explained all of it already. */
static void mark(CpChange *change, guint first, guint count, CpVerdict verdict)
{
    double sign = verdict == CP_VERDICT_SLOWER ? 1 : -1, excess = 0;
    for (guint i = first; i < first + count; i++)
        if (change->verdicts[i] == CP_VERDICT_UNSURE)
            excess += sign * change->shifts[i].estimate - change->tolerance;
    for (guint i = first; excess >= 0 && i < first + count; i++)
        if (change->verdicts[i] == CP_VERDICT_UNSURE &&
            sign * change->shifts[i].estimate >= change->tolerance / 2)
            change->verdicts[i] = verdict;
}

/* Tries overlapping windows of one length, which share `risk`. */
static void scan(CpChange *change, guint length, double risk)
{
    guint step = MAX(length / 2, 1), last = change->count - length;
    guint windows = (last + step - 1) / step + 1;
    /* What a machine drifts between one side's time and the other's shows in neither's noise. */
    double drift = cp_launches_alternated(change->launches) ? 0 : change->tolerance / 2;
    for (guint w = 0; w < windows; w++) {
        guint first = MIN(w * step, last);
        CpShift shift = length == 1 ? change->shifts[first]
                                    : cp_launches_shift(change->launches, first, length);
        if (fabs(shift.estimate) >= change->tolerance &&
            cp_shift_chance(&shift, copysign(drift, shift.estimate)) <= risk / windows)
            mark(change, first, length, shift.estimate > 0 ? CP_VERDICT_SLOWER : CP_VERDICT_FASTER);
    }
}

static CpVerdict gross_verdict(const CpChange *change, guint index, double limit)
{
    if (index >= change->count)
        return CP_VERDICT_UNSURE;
    const CpSharedSize *size = cp_launches_size(change->launches, index);
    /* nccl-tests prints size 0 for calls that do nothing. */
    double gap = size->size_bytes == 0 ? INFINITY : limit + 4 * size->noise;
    /* A cold first launch in BASE must not excuse all of NEW's. */
    double base = size->launches[CP_NEW] >= 4 ? size->base_upper_quartile : size->highest[CP_BASE];
    return size->lowest[CP_NEW] - base > gap                     ? CP_VERDICT_SLOWER
           : size->lowest[CP_BASE] - size->highest[CP_NEW] > gap ? CP_VERDICT_FASTER
                                                                 : CP_VERDICT_UNSURE;
}

/* One size of one launch may have met a hiccup, so it needs a neighbour to agree. */
static void find_gross(CpChange *change, double limit)
{
    for (guint i = 0; i < change->count; i++) {
        CpVerdict verdict = gross_verdict(change, i, limit);
        CpSide worse = verdict == CP_VERDICT_SLOWER ? CP_NEW : CP_BASE;
        if (change->verdicts[i] == CP_VERDICT_UNSURE &&
            (change->count == 1 || cp_launches_size(change->launches, i)->launches[worse] > 1 ||
             (i > 0 && gross_verdict(change, i - 1, limit) == verdict) ||
             gross_verdict(change, i + 1, limit) == verdict))
            change->verdicts[i] = verdict;
    }
}

static gboolean is_on_gpus(const CpSeries *series)
{
    const char *backend = cp_labels_get(series->labels, "backend");
    return backend && (g_str_has_suffix(backend, "ccl") || g_str_equal(backend, "cuda"));
}

static gboolean is_same(const CpShift *shift, double tolerance)
{
    return fabs(shift->estimate) < tolerance && shift->more_disturbed < MOST_DISTURBED &&
           cp_shift_chance(shift, copysign(2 * tolerance, shift->estimate)) <= 0.025;
}

CpChange *cp_change_new(const CpSeries *base, const CpSeries *new, CpAspect aspect,
                        const CpChangeRules *rules)
{
    CpChange *change = g_new0(CpChange, 1);
    change->launches = cp_launches_new(base, new, aspect);
    change->count = cp_launches_sizes(change->launches);
    change->shifts = g_new(CpShift, change->count);
    change->verdicts = g_new0(CpVerdict, change->count);
    change->tolerance = log1p(rules->tolerance_percent / 100);
    if (change->count == 0)
        return change;
    for (guint i = 0; i < change->count; i++)
        change->shifts[i] = cp_launches_shift(change->launches, i, 1);

    /* Lengths 1, 2, 4, ... and all sizes, each with an equal share of the risk. */
    guint lengths = change->count == 1 ? 1 : g_bit_storage(change->count - 1) + 1;
    for (guint i = 0; i < lengths; i++)
        scan(change, MIN(1U << i, change->count), rules->risk / lengths);
    find_gross(change,
               MAX(log(is_on_gpus(base) ? GROSS_ON_GPUS : GROSS_ON_HOSTS), change->tolerance));
    for (guint i = 0; i < change->count; i++)
        if (change->verdicts[i] == CP_VERDICT_UNSURE &&
            is_same(&change->shifts[i], change->tolerance))
            change->verdicts[i] = CP_VERDICT_SAME;
    /* A host's slow spell may fall on one side alone, unless the sides took turns. */
    change->often_slow =
        (is_on_gpus(base) || cp_launches_alternated(change->launches)) &&
        cp_launches_shift(change->launches, 0, change->count).disturbed_chance <= rules->risk;
    return change;
}

void cp_change_count_disturbed(CpChange *change)
{
    for (guint i = 0; i < change->count; i++)
        if (change->verdicts[i] == CP_VERDICT_UNSURE &&
            change->shifts[i].more_disturbed >= MOST_DISTURBED)
            change->shifts[i] = cp_launches_shift_of_all(change->launches, i);
}

void cp_change_free(CpChange *change)
{
    if (!change)
        return;
    cp_launches_free(change->launches);
    g_free(change->shifts);
    g_free(change->verdicts);
    g_free(change);
}

guint cp_change_stretch(const CpChange *change, guint first)
{
    guint end = first + 1;
    while (end < change->count && change->verdicts[end] == change->verdicts[first])
        end++;
    return end - first;
}

gboolean cp_change_looks_slower(const CpChange *change, guint index)
{
    double tolerance = change->tolerance;
    const CpShift *shift = &change->shifts[index];
    if (change->verdicts[index] != CP_VERDICT_UNSURE || shift->estimate < tolerance)
        return FALSE;
    const guint *launches = cp_launches_size(change->launches, index)->launches;
    /* With these launches a system must pass against itself, so noise alone must not do. */
    if (MIN(launches[CP_BASE], launches[CP_NEW]) >= CP_RECOMMENDED_LAUNCHES)
        return shift->estimate >= 2 * tolerance &&
               (shift->estimate >= log(GLARING) || cp_shift_chance(shift, tolerance) <= 0.025);
    return shift->estimate >= 2 * tolerance ||
           (index > 0 && change->shifts[index - 1].estimate >= tolerance) ||
           (index + 1 < change->count && change->shifts[index + 1].estimate >= tolerance);
}

guint cp_change_launches_needed(const CpChange *change, guint index)
{
    const CpSharedSize *size = cp_launches_size(change->launches, index);
    const CpShift *shift = &change->shifts[index];
    double have = MIN(size->launches[CP_BASE], size->launches[CP_NEW]);
    /* Enough for a change of twice the tolerance to stand five errors clear. */
    double needed = have < 3 ? 0 : have * pow(5 * shift->error / (2 * change->tolerance), 2);
    needed = fmax(fmin(needed, MOST_LAUNCHES_ADVISED), fmax(1.5 * have, CP_RECOMMENDED_LAUNCHES));
    return 5 * (guint)ceil(needed / 5);
}
