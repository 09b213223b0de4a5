/* Stack samples, in a lane for each of the busiest processes, and the tree that they point into. */
#include "config.h"
#include "report/profile/lanes.h"

#include "core/random.h"

enum { MAX_SAMPLES = 1 << 20, LANES_PER_HOST = 16 };

typedef struct {
    guint32 tick, stack;
} Sample;

typedef struct {
    const CpProfile *profile;
    GArray **by_process; /* of Sample */
    double sample_ns;
    CpRandom random;
} Samples;

static void take_sample(const CpProfileSample *sample, gpointer data)
{
    Samples *samples = data;
    const Sample kept = {cp_lanes_tick(samples->profile, sample->time_ns), sample->stack->index};
    GArray *lane = samples->by_process[sample->process->index];
    if (lane && cp_random_unit(&samples->random) * samples->sample_ns <= sample->weight_ns)
        g_array_append_val(lane, kept);
}

static int compare_processes(gconstpointer left, gconstpointer right)
{
    double a = cp_activities_sum((*(CpProfileProcess *const *)left)->sampled_ns);
    double b = cp_activities_sum((*(CpProfileProcess *const *)right)->sampled_ns);
    return (a < b) - (a > b);
}

static char *name_process(const CpProfileProcess *process)
{
    return process->rank >= 0 ? g_strdup_printf("%s, rank %d", process->name, process->rank)
                              : g_strdup_printf("%s, pid %d", process->name, process->pid);
}

/* A process with under 1% of the busiest one's time shares the last lane. */
static void lay_out(Samples *samples, const CpProfileHost *host, json_t *lanes, GPtrArray *arrays)
{
    g_autoptr(GPtrArray) ranked = g_ptr_array_copy(host->processes, NULL, NULL);
    g_ptr_array_sort(ranked, compare_processes);
    gboolean is_shared = FALSE;
    for (guint i = 0; i < ranked->len; i++) {
        const CpProfileProcess *process = ranked->pdata[i], *busiest = ranked->pdata[0];
        double sampled_ns = cp_activities_sum(process->sampled_ns);
        if (sampled_ns == 0)
            break;
        if (!is_shared) {
            is_shared =
                i == LANES_PER_HOST || sampled_ns < 0.01 * cp_activities_sum(busiest->sampled_ns);
            g_autofree char *name = is_shared ? g_strdup("other processes") : name_process(process);
            cp_lanes_add(lanes, host, "CPU", "samples", name);
            g_ptr_array_add(arrays, g_array_new(FALSE, FALSE, sizeof(Sample)));
        }
        samples->by_process[process->index] = arrays->pdata[arrays->len - 1];
    }
}

static void add_tree(const CpStacks *stacks, json_t *page)
{
    json_t *functions = json_array();
    for (guint i = 0; i < stacks->functions->len; i++) {
        const CpFunction *function = stacks->functions->pdata[i];
        json_array_append_new(functions, json_pack("[ss]", function->name, function->library));
    }
    g_autoptr(GArray) tree = g_array_new(FALSE, FALSE, sizeof(gint32));
    for (guint i = 0; i < stacks->stacks->len; i++) {
        const CpStack *stack = stacks->stacks->pdata[i];
        const gint32 node[] = {stack->parent ? (gint32)stack->parent->index : -1,
                               (gint32)(stack->function->index * CP_ACTIVITIES + stack->activity)};
        g_array_append_vals(tree, node, G_N_ELEMENTS(node));
    }
    json_object_set_new(page, "functions", functions);
    json_object_set_new(page, "tree", cp_lanes_pack(tree->data, tree->len * sizeof(gint32)));
}

void cp_lanes_add_samples(CpProfile *profile, json_t *page)
{
    json_t *lanes = json_object_get(page, "lanes");
    gsize first_lane = json_array_size(lanes);
    g_autoptr(GPtrArray) arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autofree GArray **by_process = g_new0(GArray *, profile->processes->len);
    Samples samples = {
        .profile = profile,
        .by_process = by_process,
        .sample_ns = MAX(profile->heaviest_sample_ns, profile->sampled_ns / MAX_SAMPLES),
    };
    for (guint i = 0; i < profile->hosts->len; i++)
        lay_out(&samples, profile->hosts->pdata[i], lanes, arrays);
    cp_profile_visit(profile, &(CpProfileVisitor){.sample = take_sample}, &samples);

    for (guint i = 0; i < arrays->len; i++) {
        const GArray *kept = arrays->pdata[i];
        json_object_set_new(json_array_get(lanes, first_lane + i), "data",
                            cp_lanes_pack(kept->data, kept->len * sizeof(Sample)));
    }
    json_object_set_new(page, "sampleSeconds", json_real(samples.sample_ns / 1e9));
    add_tree(profile->stacks, page);
}
