/* Correlates the samples of one timer with those of the other, so that neither a timer's own
 * rhythm nor its beat against a fast loop shows. Each scale looks at one octave of periods. */
#include "config.h"
#include "analysis/profile/period.h"

#include <complex.h>
#include <math.h>

#include "core/profile_format.h"

enum {
    FINEST_BIN_NS = 500 * 1000,
    MAX_BINS = 1 << 14,
    SHORTEST_LAG = 15,
    LONGEST_LAG = 33,
    LAGS = 5 * LONGEST_LAG / 2 + 4,
    SMOOTHED_LAGS = 4,
    REFINED_ITERATIONS = 128,
    REFINING_STEPS = 48,
    FEWEST_ITERATIONS = 6,
    FEWEST_TICKS = 40,
    MAX_SCALES = 48,
    MAX_DRIFT_TICKS = 4,
    LONGEST_TIME_SLICE_NS = 24 * 1000 * 1000,
};

typedef float Bin[CP_PERIOD_CHANNELS];

typedef struct {
    double period_ns;
    gint64 start_ns, end_ns; /* where it was seen */
} Period;

typedef struct {
    gint64 start_ns, bin_ns;
    int bins;
    gboolean by_mix; /* only which functions ran counts, and not how much ran */
    Bin *counts[2];  /* by timer, less what chance would give */
    double mean_product;
    double noise; /* the standard deviation of a smoothed correlation, by chance */
    double correlation[LAGS];
} Scale;

typedef struct {
    Period period;
    double strength; /* comparable between scales; 0 for none */
} Candidate;

/* With fewer than two pairs of samples to expect at each lag, nothing can stand out. */
static gboolean is_too_sparse(const Scale *scale, const CpTick *ticks, gsize count)
{
    gint64 end_ns = scale->start_ns + scale->bins * scale->bin_ns;
    double within = 0;
    for (const CpTick *tick = ticks; tick < ticks + count; tick++)
        within += tick->time_ns >= scale->start_ns && tick->time_ns < end_ns;
    return within * within / 2 < 2.0 * scale->bins;
}

static double sum_bin(const Bin bin)
{
    double sum = 0;
    for (int channel = 0; channel < CP_PERIOD_CHANNELS; channel++)
        sum += bin[channel];
    return sum;
}

static void fill_bins(Scale *scale, const CpTick *ticks, gsize count)
{
    double means[2][CP_PERIOD_CHANNELS] = {0}, variances[2][CP_PERIOD_CHANNELS] = {0};
    double totals[2] = {0};
    for (int timer = 0; timer < 2; timer++)
        memset(scale->counts[timer], 0, (gsize)scale->bins * sizeof(Bin));
    for (const CpTick *tick = ticks; tick < ticks + count; tick++) {
        gint64 bin = (tick->time_ns - scale->start_ns) / scale->bin_ns;
        if (tick->time_ns < scale->start_ns || bin >= scale->bins)
            continue;
        scale->counts[tick->timer][bin][tick->channel]++;
        means[tick->timer][tick->channel] += 1.0 / scale->bins;
        totals[tick->timer] += 1.0 / scale->bins;
    }
    for (int timer = 0; timer < 2; timer++) {
        for (int bin = 0; bin < scale->bins; bin++) {
            float *counts = scale->counts[timer][bin];
            double load = scale->by_mix ? sum_bin(counts) / MAX(totals[timer], DBL_MIN) : 1;
            for (int channel = 0; channel < CP_PERIOD_CHANNELS; channel++) {
                double left = counts[channel] -= (float)(load * means[timer][channel]);
                variances[timer][channel] += left * left;
            }
        }
    }
    double product = 0;
    for (int channel = 0; channel < CP_PERIOD_CHANNELS; channel++)
        product += variances[0][channel] * variances[1][channel] / scale->bins / scale->bins;
    scale->noise = sqrt(product / (2.0 * scale->bins) * 2 / (3 * SMOOTHED_LAGS));
    scale->mean_product = totals[0] * totals[1];
}

/* The mean over `bins` bins from `first`. */
static double correlate(const Scale *scale, int first, int bins, int lag)
{
    Bin sums = {0};
    Bin *a = scale->counts[0], *b = scale->counts[1];
    for (int bin = first; bin < first + bins; bin++)
        for (int channel = 0; channel < CP_PERIOD_CHANNELS; channel++)
            sums[channel] +=
                a[bin][channel] * b[bin + lag][channel] + b[bin][channel] * a[bin + lag][channel];
    return sum_bin(sums) / (2.0 * bins);
}

static double smooth(const Scale *scale, int lag)
{
    double sum = 0;
    for (int i = 1 - SMOOTHED_LAGS; i < SMOOTHED_LAGS; i++)
        sum += (SMOOTHED_LAGS - abs(i)) * scale->correlation[abs(lag + i)];
    return sum / (SMOOTHED_LAGS * SMOOTHED_LAGS);
}

/* The mean over one period around `lag`: what slow changes, such as a set-up phase, contribute. */
static double baseline(const Scale *scale, int lag, int period)
{
    double sum = 0;
    for (int i = lag - period / 2; i <= lag + period / 2; i++)
        sum += scale->correlation[abs(i)];
    int lags = period / 2 * 2 + 1;
    return sum / lags;
}

static double prominence(const Scale *scale, int lag, int period)
{
    return smooth(scale, lag) - baseline(scale, lag, period);
}

/* The Fourier power that both timers see, in the unit of a correlation. */
static double power_at(const Scale *scale, int first, int end, double period)
{
    double complex sums[2][CP_PERIOD_CHANNELS] = {0}, phase = 1, turn = cexp(2 * M_PI * I / period);
    for (int bin = first; bin < end; bin++, phase *= turn)
        for (int timer = 0; timer < 2; timer++)
            for (int channel = 0; channel < CP_PERIOD_CHANNELS; channel++)
                sums[timer][channel] += phase * scale->counts[timer][bin][channel];
    double power = 0;
    for (int channel = 0; channel < CP_PERIOD_CHANNELS; channel++)
        power += creal(sums[0][channel] * conj(sums[1][channel]));
    return power / (end - first) / (end - first);
}

/* Moves the period to the strongest Fourier component nearby, which all the iterations pin down
 * together, and returns its power. */
static double refine(const Scale *scale, Period *found)
{
    double rough = found->period_ns / (double)scale->bin_ns, strongest = 0;
    int first = (int)((found->start_ns - scale->start_ns) / scale->bin_ns);
    int end = (int)((found->end_ns - scale->start_ns) / scale->bin_ns);
    end = MIN(end, first + (int)(rough * REFINED_ITERATIONS));
    for (int step = -REFINING_STEPS; step <= REFINING_STEPS; step++) {
        double period = rough * (1 + 0.08 * step / REFINING_STEPS);
        double power = power_at(scale, first, end, period);
        if (power > strongest) {
            strongest = power;
            found->period_ns = period * (double)scale->bin_ns;
        }
    }
    return strongest;
}

/* A loop also repeats after several iterations; this says how many `period` holds. */
static int count_repeats(const Scale *scale, double period)
{
    int lag = (int)lround(period);
    double base = baseline(scale, lag, lag), height = scale->correlation[lag] - base;
    for (int repeats = lag / 3; repeats > 1; repeats--) {
        double sum = 0;
        for (int i = 1; i < repeats; i++)
            sum += scale->correlation[lround(period + period * i / repeats)] - base;
        if (sum / (repeats - 1) > 0.5 * height)
            return repeats;
    }
    return 1;
}

/* The stretch of `gains` whose sum, less `toll` for each, is greatest. Returns its mean. */
static double find_stretch(const double *gains, int count, double toll, int *first, int *end)
{
    double sum = 0, best = -INFINITY;
    for (int i = 0, start = 0; i < count; i++) {
        if (sum <= 0) {
            sum = 0;
            start = i;
        }
        sum += gains[i] - toll;
        if (sum > best) {
            best = sum;
            *first = start;
            *end = i + 1;
        }
    }
    return best / (*end - *first) + toll;
}

/* Where the peak at `lag` comes from. */
static void locate(const Scale *scale, int lag, int trough, Period *period)
{
    double gains[MAX_BINS / SHORTEST_LAG] = {0}, mean = 0;
    int count = (scale->bins - 2) / lag - 1, first = 0, end = count;
    for (int i = 0; i < count; i++) {
        for (int shift = -2; shift <= 2; shift++)
            gains[i] += correlate(scale, i * lag, lag, lag + shift) -
                        correlate(scale, i * lag, lag, abs(trough + shift));
        mean += gains[i] / count;
    }
    for (int round = 0; round < 2; round++)
        mean = find_stretch(gains, count, 0.4 * mean, &first, &end);
    period->start_ns = scale->start_ns + (gint64)first * lag * scale->bin_ns;
    period->end_ns = scale->start_ns + (gint64)(end + 1) * lag * scale->bin_ns;
}

/* A peak counts if it is far above the noise, keeps much of the height at lag 0, and comes again
 * after a second period. */
static Candidate rate_lag(const Scale *scale, int lag)
{
    int again = 2 * lag;
    for (int other = 2 * lag - 1; other <= 2 * lag + 1; other++)
        if (smooth(scale, other) > smooth(scale, again))
            again = other;
    double height = prominence(scale, lag, lag), second_height = prominence(scale, again, lag);
    if (height <= 5 * scale->noise || (scale->by_mix && height < 0.02 * scale->mean_product) ||
        height < 0.55 * prominence(scale, 0, lag) ||
        second_height < MAX(0.5 * height, 3.5 * scale->noise))
        return (Candidate){0};

    double bins = (lag + 2 * again) / 5.0;
    bins /= count_repeats(scale, bins);
    Candidate candidate = {.period.period_ns = bins * (double)scale->bin_ns,
                           .strength = height / scale->mean_product};
    locate(scale, lag, lag - (int)lround(bins / 2), &candidate.period);
    gint64 seen_ns = candidate.period.end_ns - candidate.period.start_ns;
    return seen_ns >= (FEWEST_ITERATIONS - 1) * (gint64)lag * scale->bin_ns ? candidate
                                                                            : (Candidate){0};
}

static Candidate search(Scale *scale)
{
    for (int lag = 0; lag < LAGS; lag++)
        scale->correlation[lag] = correlate(scale, 0, scale->bins - lag, lag);
    Candidate best = {0};
    for (int lag = SHORTEST_LAG; lag <= MIN(LONGEST_LAG, scale->bins / FEWEST_ITERATIONS); lag++) {
        if (smooth(scale, lag) < MAX(smooth(scale, lag - 1), smooth(scale, lag + 1)))
            continue;
        Candidate candidate = rate_lag(scale, lag);
        if (candidate.strength > best.strength)
            best = candidate;
    }
    /* A multiple of the true period correlates as well, but has no power of its own. */
    if (best.strength > 0 &&
        refine(scale, &best.period) < 0.1 * best.strength * scale->mean_product)
        return (Candidate){0};
    return best;
}

static gboolean find_period(const CpTick *ticks, gsize count, gboolean by_mix, double shortest_ns,
                            Period *found)
{
    gint64 first_ns = ticks[0].time_ns, length_ns = ticks[count - 1].time_ns - first_ns;
    g_autofree Bin *bins = g_new(Bin, (gsize)2 * MAX_BINS);
    Candidate candidates[MAX_SCALES];
    int scales = 0;
    double strongest = 0;
    for (gint64 bin_ns = FINEST_BIN_NS;
         length_ns / bin_ns >= MAX(LAGS + 1, SHORTEST_LAG * FEWEST_ITERATIONS); bin_ns *= 2) {
        Scale scale = {.bin_ns = bin_ns,
                       .bins = (int)MIN(length_ns / bin_ns, MAX_BINS),
                       .by_mix = by_mix,
                       .counts = {bins, bins + MAX_BINS}};
        gint64 window_ns = scale.bins * bin_ns;
        scale.start_ns = CLAMP(ticks[count / 2].time_ns - window_ns / 2, first_ns,
                               first_ns + length_ns - window_ns);
        if (is_too_sparse(&scale, ticks, count))
            continue;
        fill_bins(&scale, ticks, count);
        candidates[scales] = search(&scale);
        if (candidates[scales].period.period_ns >= shortest_ns)
            strongest = fmax(strongest, candidates[scales++].strength);
    }
    for (int i = 0; i < scales && strongest > 0; i++) {
        if (candidates[i].strength >= 0.6 * strongest) {
            *found = candidates[i].period;
            return TRUE;
        }
    }
    return FALSE;
}

static GArray *mark(const Period *found)
{
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (gint64 mark_ns = found->start_ns; mark_ns <= found->end_ns;
         mark_ns += (gint64)found->period_ns)
        g_array_append_val(marks, mark_ns);
    return marks;
}

/* Waiting for a core stretches iterations unevenly, but each still takes the same CPU time. So
 * this looks at the samples by their number, as if the program had run without a break. */
static GArray *mark_by_work(const CpTick *ticks, gsize count, double tick_ns)
{
    g_autofree CpTick *packed = g_memdup2(ticks, count * sizeof *ticks);
    double clocks[CP_SAMPLE_TIMERS] = {0}; /* in ticks */
    for (gsize i = 0; i < count; i++) {
        /* Each timer keeps its own rhythm, but lost samples must not let the two drift apart. */
        double *clock = &clocks[ticks[i].timer];
        *clock += 1 / cp_sample_timer_share(ticks[i].timer);
        *clock = CLAMP(*clock, (double)i - MAX_DRIFT_TICKS, (double)i + MAX_DRIFT_TICKS);
        packed[i].time_ns = (gint64)(*clock * tick_ns);
    }
    Period found;
    if (!find_period(packed, count, TRUE, 0, &found))
        return NULL;
    GArray *marks = mark(&found);
    for (guint i = 0; i < marks->len; i++) {
        gint64 *mark_ns = &g_array_index(marks, gint64, i);
        *mark_ns = ticks[MIN((gsize)lround((double)*mark_ns / tick_ns), count - 1)].time_ns;
    }
    return marks;
}

GArray *cp_period_find(const CpTick *ticks, gsize count, double tick_ns, double queueing)
{
    if (count < FEWEST_TICKS)
        return NULL;
    gboolean is_contended = queueing >= CP_PERIOD_CONTENDED;
    GArray *marks = is_contended ? mark_by_work(ticks, count, tick_ns) : NULL;
    /* Taking turns on a core is a loop too, and not the program's. */
    double turn_ns = is_contended ? LONGEST_TIME_SLICE_NS * (1 + queueing) : 1;
    Period found;
    return marks || !find_period(ticks, count, FALSE, turn_ns, &found) ? marks : mark(&found);
}
