#include "config.h"
#include "analysis/profile/rhythm.h"

#include <math.h>

#include "core/stats.h"

enum { FEWEST_ITERATIONS = 5, LONGEST_PATTERN = 128 };
static const double same_period = 0.25, steady = 0.75, unsteady = 0.55;

/* Every `stride`th occurrence of one symbol. */
typedef struct {
    const CpBeat *beats;
    gsize stride, intervals;
    double period_ns, tolerance;
    double evenness; /* the share of the intervals near the period, by count and by time */
} Candidate;

static gint64 mark_ns(const Candidate *candidate, gsize index)
{
    return candidate->beats[index * candidate->stride].time_ns;
}

static double interval_ns(const Candidate *candidate, gsize index)
{
    return (double)(mark_ns(candidate, index + 1) - mark_ns(candidate, index));
}

static gboolean is_even(const Candidate *candidate, gsize index)
{
    return fabs(interval_ns(candidate, index) - candidate->period_ns) <
           candidate->tolerance * candidate->period_ns;
}

/* Leaves out the uneven intervals at both ends, which are warm-up and clean-up. */
static Candidate rate(const CpBeat *beats, gsize count, gsize stride, double tolerance,
                      double *scratch)
{
    Candidate candidate = {beats, stride, (count - 1) / stride, 0, tolerance, 0};
    gsize all = candidate.intervals, even = 0;
    for (gsize i = 0; i < all; i++)
        scratch[i] = interval_ns(&candidate, i);
    candidate.period_ns = cp_stats_median(scratch, all);
    for (; candidate.intervals > 0 && !is_even(&candidate, 0); candidate.intervals--)
        candidate.beats += stride;
    while (candidate.intervals > 0 && !is_even(&candidate, candidate.intervals - 1))
        candidate.intervals--;

    double even_ns = 0;
    for (gsize i = 0; i < candidate.intervals; i++) {
        if (is_even(&candidate, i)) {
            even++;
            even_ns += interval_ns(&candidate, i);
        }
    }
    if (even >= FEWEST_ITERATIONS)
        candidate.evenness = MIN(
            (double)even / (double)all,
            even_ns / (double)(mark_ns(&candidate, candidate.intervals) - mark_ns(&candidate, 0)));
    return candidate;
}

/* After how many occurrences the gaps between them repeat, as when each step makes five equal
 * calls. 1 if they do not. */
static gsize find_pattern(const CpBeat *beats, gsize count, double *gaps)
{
    gsize total = count - 1, longest = MIN(LONGEST_PATTERN, total / FEWEST_ITERATIONS);
    for (gsize i = 0; i < total; i++)
        gaps[i] = (double)(beats[i + 1].time_ns - beats[i].time_ns);
    cp_stats_sort(gaps, total);
    double ceiling = gaps[total - MAX(3, total / LONGEST_PATTERN / 2)]; /* against single stalls */
    for (gsize i = 0; i < total; i++)
        gaps[i] = MIN((double)(beats[i + 1].time_ns - beats[i].time_ns), ceiling);

    double unlike[LONGEST_PATTERN + 1] = {0}, least = INFINITY;
    for (gsize stride = 1; stride <= longest; stride++) {
        for (gsize i = stride; i < total; i++)
            unlike[stride] += fabs(gaps[i] - gaps[i - stride]);
        unlike[stride] /= (double)(total - stride);
        least = MIN(least, unlike[stride]);
    }
    for (gsize stride = 2; stride <= longest; stride++)
        if (unlike[stride] <= least + 0.15 * unlike[1] && unlike[stride] < 0.35 * unlike[1])
            return stride;
    return 1;
}

/* The shortest of the steady loops: a longer one is a multiple, such as logging every 100 steps. */
static gboolean is_better(const Candidate *a, const Candidate *b)
{
    if (a->evenness < unsteady || b->evenness < unsteady ||
        (a->evenness >= steady) != (b->evenness >= steady))
        return a->evenness > b->evenness;
    if (fabs(a->period_ns - b->period_ns) > same_period * b->period_ns)
        return a->period_ns < b->period_ns;
    double a_even = a->evenness * (double)a->intervals, b_even = b->evenness * (double)b->intervals;
    return fabs(a_even - b_even) > 0.5 ? a_even > b_even : mark_ns(a, 0) < mark_ns(b, 0);
}

static int compare_beats(const void *left, const void *right)
{
    const CpBeat *a = left, *b = right;
    if (a->symbol != b->symbol)
        return a->symbol < b->symbol ? -1 : 1;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

/* A loop must take in half of the events, or half of their time. */
static gboolean is_main_loop(const Candidate *candidate, const double *times, gsize count)
{
    double start_ns = (double)mark_ns(candidate, 0);
    double end_ns = (double)mark_ns(candidate, candidate->intervals);
    gsize before = 0;
    for (gsize high = count; before < high;) {
        gsize middle = (before + high) / 2;
        if (times[middle] < start_ns)
            before = middle + 1;
        else
            high = middle;
    }
    return 2 * (end_ns - start_ns) >= times[count - 1] - times[0] ||
           (before + count / 2 < count && times[before + count / 2] <= end_ns);
}

GArray *cp_rhythm_find(CpBeat *beats, gsize count, double tolerance)
{
    if (count <= FEWEST_ITERATIONS)
        return NULL;
    g_autofree double *scratch = g_new(double, count);
    g_autofree double *times = g_new(double, count);
    for (gsize i = 0; i < count; i++)
        times[i] = (double)beats[i].time_ns;
    cp_stats_sort(times, count);
    qsort(beats, count, sizeof *beats, compare_beats);

    Candidate best = {0};
    for (gsize first = 0, length; first < count; first += length) {
        const CpBeat *same = beats + first;
        for (length = 1; first + length < count && same[length].symbol == same->symbol;)
            length++;
        if (length <= FEWEST_ITERATIONS)
            continue;
        Candidate candidate = rate(same, length, 1, tolerance, scratch);
        if (candidate.evenness < steady)
            candidate = rate(same, length, find_pattern(same, length, scratch), tolerance, scratch);
        if (is_better(&candidate, &best) && is_main_loop(&candidate, times, count))
            best = candidate;
    }
    if (best.evenness < unsteady)
        return NULL;
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (gsize i = 0; i <= best.intervals; i++)
        g_array_append_vals(marks, &(gint64){mark_ns(&best, i)}, 1);
    return marks;
}
