#include "config.h"
#include "analysis/profile/iteration.h"

#include "analysis/profile/period.h"
#include "analysis/profile/rhythm.h"
#include "core/random.h"
#include "core/stats.h"

/* Of more spans, those in the middle of the run are examined; more samples are thinned. */
enum { MAX_SPANS = 1 << 18, MAX_TICKS = 1 << 18 };

/* By what share an iteration may differ from the others: as a rule, and when it waits for cores. */
static const double steady_tolerance = 0.25, contended_tolerance = 0.6;

typedef struct {
    gint64 start_ns, end_ns;
    guint64 symbol;
    CpIterationPart part;
} Span;

/* One GPU, or else one rank, or else the command on one host. */
typedef struct {
    const CpProfileHost *host;
    const CpProfileGpu *gpu;
    const CpProfileProcess *process;

    GArray *spans, *ticks;
    guint64 spans_to_skip;
    guint8 *channels; /* by function */
    double tick_ns;
    double queueing; /* the command's time waiting for a core, over its time on one */
    CpRandom random;
} Focus;

const char *cp_iteration_part_name(CpIterationPart part)
{
    static const char *const names[] = {"computing", "copying", "communication", "other"};
    return names[part];
}

static CpIterationPart part_of(CpActivity activity)
{
    if (activity == CP_ACTIVITY_COMMUNICATING)
        return CP_PART_COMMUNICATION;
    return activity == CP_ACTIVITY_COPYING ? CP_PART_COPYING : CP_PART_COMPUTING;
}

static gboolean is_watched(const Focus *focus, const CpProfileProcess *process)
{
    return focus->process ? process == focus->process
                          : process->host == focus->host && process->of_command;
}

static void choose_focus(const CpProfile *profile, Focus *focus)
{
    focus->host = ((const CpProfileLaunch *)profile->launches->pdata[0])->process->host;
    for (guint h = 0; h < profile->hosts->len; h++) {
        const CpProfileHost *host = profile->hosts->pdata[h];
        for (guint i = 0; i < host->gpus->len; i++) {
            const CpProfileGpu *gpu = host->gpus->pdata[i];
            if (cp_activities_sum(gpu->busy_ns) >
                (focus->gpu ? cp_activities_sum(focus->gpu->busy_ns) : 0)) {
                focus->gpu = gpu;
                focus->host = host;
            }
        }
    }
    for (guint i = 0; i < profile->processes->len && !focus->gpu; i++) {
        const CpProfileProcess *process = profile->processes->pdata[i];
        if (process->collectives && (!focus->process || process->rank < focus->process->rank)) {
            focus->process = process;
            focus->host = process->host;
        }
    }
}

/* The busiest functions get a channel each, and the rest are dealt out among them. */
static guint8 *assign_channels(const CpStacks *stacks)
{
    g_autoptr(GPtrArray) sorted = cp_stacks_rank_functions(stacks);
    guint8 *channels = g_new(guint8, sorted->len);
    for (guint i = 0; i < sorted->len; i++)
        channels[((const CpFunction *)sorted->pdata[i])->index] = i % CP_PERIOD_CHANNELS;
    return channels;
}

static void take_sample(const CpProfileSample *sample, gpointer data)
{
    Focus *focus = data;
    if (!is_watched(focus, sample->process) ||
        cp_random_unit(&focus->random) * focus->tick_ns > sample->weight_ns)
        return;
    const CpTick tick = {sample->time_ns, focus->channels[sample->stack->function->index],
                         (guint8)sample->timer, (guint8)part_of(sample->stack->activity)};
    g_array_append_val(focus->ticks, tick);
}

static void take_span(const CpProfileSpan *span, gpointer data)
{
    Focus *focus = data;
    if (span->gpu != focus->gpu || (!span->gpu && span->process != focus->process))
        return;
    if (focus->spans_to_skip > 0) {
        focus->spans_to_skip--;
    } else if (focus->spans->len < MAX_SPANS) {
        const Span kept = {span->end_ns - span->blocked_ns, span->end_ns,
                           cp_random_mix((guint64)span->bytes) + span->operation->index,
                           part_of(span->operation->activity)};
        g_array_append_val(focus->spans, kept);
    }
}

/* For both Span and CpTick, which start with their time. */
static int compare_starts(gconstpointer left, gconstpointer right)
{
    gint64 a = *(const gint64 *)left, b = *(const gint64 *)right;
    return (a > b) - (a < b);
}

/* Samples from outside the spans that were kept would seem to be free of them. */
static void drop_ticks_outside_spans(Focus *focus)
{
    gint64 start_ns = g_array_index(focus->spans, Span, 0).start_ns;
    gint64 end_ns = g_array_index(focus->spans, Span, focus->spans->len - 1).end_ns;
    guint kept = 0;
    for (guint i = 0; i < focus->ticks->len; i++) {
        CpTick tick = g_array_index(focus->ticks, CpTick, i);
        if (tick.time_ns >= start_ns && tick.time_ns <= end_ns)
            g_array_index(focus->ticks, CpTick, kept++) = tick;
    }
    g_array_set_size(focus->ticks, kept);
}

static void gather(CpProfile *profile, Focus *focus)
{
    double sampled_ns = 0;
    for (guint i = 0; i < focus->host->processes->len; i++) {
        const CpProfileProcess *process = focus->host->processes->pdata[i];
        sampled_ns += is_watched(focus, process) ? cp_activities_sum(process->sampled_ns) : 0;
    }
    guint64 spans = focus->gpu       ? focus->gpu->works
                    : focus->process ? focus->process->collectives
                                     : 0;
    focus->tick_ns = MAX(profile->heaviest_sample_ns, sampled_ns / MAX_TICKS);
    const double *totals = focus->host->totals;
    focus->queueing =
        totals[CP_METRIC_PROCESS_QUEUED_NS] /
        MAX(totals[CP_METRIC_COMMAND_USER_NS] + totals[CP_METRIC_COMMAND_SYSTEM_NS], 1);
    focus->spans_to_skip = spans > MAX_SPANS ? (spans - MAX_SPANS) / 2 : 0;
    const CpProfileVisitor visitor = {.sample = take_sample,
                                      .gpu_work = focus->gpu ? take_span : NULL,
                                      .collective = focus->process ? take_span : NULL};
    cp_profile_visit(profile, &visitor, focus);
    g_array_sort(focus->spans, compare_starts);
    g_array_sort(focus->ticks, compare_starts);
    if (focus->spans->len == MAX_SPANS)
        drop_ticks_outside_spans(focus);
}

static gboolean mark_by_spans(const Focus *focus, CpIteration *iteration)
{
    g_autofree CpBeat *beats = g_new(CpBeat, focus->spans->len);
    for (guint i = 0; i < focus->spans->len; i++) {
        const Span *span = &g_array_index(focus->spans, Span, i);
        /* Ranks leave a collective together, however unevenly they arrive. */
        beats[i] = (CpBeat){span->symbol, focus->gpu ? span->start_ns : span->end_ns};
    }
    gboolean is_contended = focus->queueing >= CP_PERIOD_CONTENDED;
    iteration->marks = cp_rhythm_find(beats, focus->spans->len, steady_tolerance);
    if (!iteration->marks && is_contended)
        iteration->marks = cp_rhythm_find(beats, focus->spans->len, contended_tolerance);
    if (!iteration->marks)
        return FALSE;
    guint count = iteration->marks->len - 1;
    g_autofree double *lengths = g_new(double, count);
    for (guint i = 0; i < count; i++)
        lengths[i] =
            (double)(cp_iteration_mark_ns(iteration, i + 1) - cp_iteration_mark_ns(iteration, i));
    cp_stats_sort(lengths, count);
    iteration->evidence = focus->gpu ? "GPU work" : "collectives";
    iteration->is_exact = TRUE;
    iteration->period_ns = is_contended ? cp_stats_mean(lengths, count)
                                        : cp_stats_sorted_quantile(lengths, count, 0.5);
    iteration->fastest_ns = lengths[0];
    iteration->slowest_ns = lengths[count - 1];
    return TRUE;
}

static gboolean mark_by_ticks(const Focus *focus, CpIteration *iteration)
{
    iteration->marks = cp_period_find((const CpTick *)(const void *)focus->ticks->data,
                                      focus->ticks->len, focus->tick_ns, focus->queueing);
    if (!iteration->marks)
        return FALSE;
    guint count = iteration->marks->len - 1;
    iteration->evidence = "stack samples";
    iteration->period_ns =
        (double)(cp_iteration_mark_ns(iteration, count) - cp_iteration_mark_ns(iteration, 0)) /
        count;
    return TRUE;
}

/* The time within the range that spans of the parts in the mask cover. */
static double cover_ns(const GArray *spans, guint mask, gint64 start_ns, gint64 end_ns)
{
    gint64 covered_ns = 0;
    for (guint i = 0; i < spans->len; i++) {
        const Span *span = &g_array_index(spans, Span, i);
        gint64 until_ns = MIN(span->end_ns, end_ns);
        if (mask & 1U << span->part && until_ns > MAX(span->start_ns, start_ns)) {
            covered_ns += until_ns - MAX(span->start_ns, start_ns);
            start_ns = until_ns;
        }
    }
    return (double)covered_ns;
}

/* Shares out the time outside collectives. Several threads together can fill no more than that. */
static void add_ticks(const Focus *focus, gint64 start_ns, gint64 end_ns, double free_ns,
                      double *part_ns)
{
    double sampled_ns[CP_PARTS] = {0}, total_ns = 0;
    gint64 busy_until_ns = G_MININT64;
    for (guint i = 0, next = 0; i < focus->ticks->len; i++) {
        const CpTick *tick = &g_array_index(focus->ticks, CpTick, i);
        for (; next < focus->spans->len &&
               g_array_index(focus->spans, Span, next).start_ns <= tick->time_ns;
             next++)
            busy_until_ns = MAX(busy_until_ns, g_array_index(focus->spans, Span, next).end_ns);
        if (tick->time_ns >= MAX(start_ns, busy_until_ns) && tick->time_ns < end_ns) {
            sampled_ns[tick->label] += focus->tick_ns;
            total_ns += focus->tick_ns;
        }
    }
    for (int part = 0; part < CP_PART_OTHER; part++)
        part_ns[part] += sampled_ns[part] * (total_ns > free_ns ? free_ns / total_ns : 1);
}

/* Communication and copies count only where no computing hides them. */
static void split(const Focus *focus, CpIteration *iteration)
{
    static const CpIterationPart order[] = {CP_PART_COMPUTING, CP_PART_COMMUNICATION,
                                            CP_PART_COPYING};
    guint count = iteration->marks->len - 1, mask = 0;
    gint64 start_ns = cp_iteration_mark_ns(iteration, 0);
    gint64 end_ns = cp_iteration_mark_ns(iteration, count);
    double *part_ns = iteration->part_ns, covered_ns = 0, left_ns = (double)(end_ns - start_ns);
    for (gsize i = 0; i < G_N_ELEMENTS(order); i++) {
        mask |= 1U << order[i];
        part_ns[order[i]] = cover_ns(focus->spans, mask, start_ns, end_ns) - covered_ns;
        covered_ns += part_ns[order[i]];
    }
    if (!focus->gpu)
        add_ticks(focus, start_ns, end_ns, left_ns - covered_ns, part_ns);
    for (int part = 0; part < CP_PART_OTHER; part++) {
        left_ns -= part_ns[part];
        part_ns[part] /= count;
    }
    part_ns[CP_PART_OTHER] = MAX(left_ns, 0) / count;
}

static char *describe_focus(const Focus *focus)
{
    if (focus->gpu)
        return g_strdup_printf("GPU %u on %s", focus->gpu->number, focus->host->name);
    if (focus->process)
        return g_strdup_printf("rank %d on %s", MAX(focus->process->rank, 0), focus->host->name);
    return g_strdup(focus->host->name);
}

CpIteration *cp_iteration_find(CpProfile *profile)
{
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Span));
    g_autoptr(GArray) ticks = g_array_new(FALSE, FALSE, sizeof(CpTick));
    g_autofree guint8 *channels = assign_channels(profile->stacks);
    Focus focus = {.spans = spans, .ticks = ticks, .channels = channels};
    choose_focus(profile, &focus);
    gather(profile, &focus);

    CpIteration iteration = {0};
    if (!mark_by_spans(&focus, &iteration) && !mark_by_ticks(&focus, &iteration))
        return NULL;
    split(&focus, &iteration);
    iteration.place = describe_focus(&focus);
    return g_memdup2(&iteration, sizeof iteration);
}

void cp_iteration_free(CpIteration *iteration)
{
    if (!iteration)
        return;
    g_free(iteration->place);
    g_array_unref(iteration->marks);
    g_free(iteration);
}
