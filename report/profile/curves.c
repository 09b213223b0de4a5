/* Counters, as curves over equal steps of time. */
#include "config.h"
#include "report/profile/lanes.h"

enum { MAX_VALUES = 1 << 20, FEWEST_STEPS = 16, MOST_STEPS = 1 << 14, MAX_LAYERS = 3 };

typedef enum {
    SUMMED,     /* one lane for the host */
    BY_SUBJECT, /* one for each device */
    AS_ROWS,    /* one for the host, with a row for each subject that sums the metrics */
} Arrangement;

typedef struct {
    const char *group, *kind, *name, *unit;
    Arrangement arrangement;
    struct {
        const char *label;
        CpHostMetric metric;
    } layers[MAX_LAYERS];
} Layout;

#define LINK_LAYERS(kind)                                                                          \
    {                                                                                              \
        {"received", CP_METRIC_##kind##_RECEIVED_BYTES},                                           \
        {                                                                                          \
            "sent", CP_METRIC_##kind##_SENT_BYTES                                                  \
        }                                                                                          \
    }

// clang-format off
static const Layout layouts[] = {
    {"CPU", "stack", "all cores", "cores", SUMMED,
     {{"user", CP_METRIC_CORE_USER_NS}, {"system", CP_METRIC_CORE_SYSTEM_NS},
      {"I/O wait", CP_METRIC_CORE_IOWAIT_NS}}},
    {"CPU", "rows", "each core", "cores", AS_ROWS,
     {{"user", CP_METRIC_CORE_USER_NS}, {"system", CP_METRIC_CORE_SYSTEM_NS}}},
    {"GPU", "lines", "load of GPU ", "%", BY_SUBJECT, {{"in use", CP_METRIC_GPU_USE_PERCENT}}},
    {"GPU", "lines", "memory of GPU ", "B", BY_SUBJECT, {{"used", CP_METRIC_GPU_MEMORY_BYTES}}},
    {"Network", "lines", "", "B/s", BY_SUBJECT, LINK_LAYERS(IB)},
    {"Network", "lines", "", "B/s", BY_SUBJECT, LINK_LAYERS(NET)},
    {"Network", "lines", "NVLink of GPU ", "B/s", BY_SUBJECT, LINK_LAYERS(NVLINK)},
    {"Disk", "lines", "", "B/s", BY_SUBJECT,
     {{"read", CP_METRIC_DISK_READ_BYTES}, {"written", CP_METRIC_DISK_WRITTEN_BYTES}}},
    {"Disk", "lines", "the command's", "B/s", SUMMED,
     {{"read", CP_METRIC_COMMAND_STORAGE_READ_BYTES},
      {"written", CP_METRIC_COMMAND_STORAGE_WRITTEN_BYTES}}},
    {"Memory", "lines", "in use", "B", SUMMED,
     {{"host", CP_METRIC_MEMORY_USED_BYTES}, {"command", CP_METRIC_COMMAND_RESIDENT_BYTES}}},
};
// clang-format on

/* A series feeds at most two curves; 0 is none. */
typedef guint Targets[2];

typedef struct {
    const CpProfile *profile;
    json_t *lanes;
    Targets *targets; /* by series */
    guint curves, steps;
    float *values;
} Curves;

static guint add_curve(Curves *curves, json_t *lane, const char *label)
{
    json_array_append_new(json_object_get(lane, "curves"),
                          json_pack("[si]", label, (int)curves->curves));
    return ++curves->curves;
}

/* Returns the target of the first layer; those of the others follow it. */
static guint add_subject(Curves *curves, const Layout *layout, const CpProfileSeries *series,
                         json_t **lane)
{
    if (!*lane || layout->arrangement == BY_SUBJECT) {
        g_autofree char *name = g_strconcat(
            layout->name, layout->arrangement == BY_SUBJECT ? series->subject : "", NULL);
        *lane = cp_lanes_add(curves->lanes, series->host, layout->group, layout->kind, name);
        json_object_set_new(*lane, "unit", json_string(layout->unit));
        json_object_set_new(*lane, "cores", json_integer(series->host->cores));
        json_object_set_new(*lane, "curves", json_array());
    }
    if (layout->arrangement == AS_ROWS)
        return add_curve(curves, *lane, series->subject);
    guint first = curves->curves + 1;
    for (int layer = 0; layer < MAX_LAYERS && layout->layers[layer].label; layer++)
        add_curve(curves, *lane, layout->layers[layer].label);
    return first;
}

static void lay_out(Curves *curves, const CpProfileHost *host, const Layout *layout)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *lane = NULL;
    for (guint i = 0; i < host->series->len; i++) {
        const CpProfileSeries *series = host->series->pdata[i];
        for (guint layer = 0; layer < MAX_LAYERS && layout->layers[layer].label; layer++) {
            if (layout->layers[layer].metric != series->metric)
                continue;
            const char *key = layout->arrangement == SUMMED ? "" : series->subject;
            guint first = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, key));
            if (first == 0) {
                first = add_subject(curves, layout, series, &lane);
                g_hash_table_insert(firsts, (gpointer)key, GUINT_TO_POINTER(first));
            }
            gboolean is_row = layout->arrangement == AS_ROWS;
            curves->targets[series->index][is_row] = is_row ? first : first + layer;
        }
    }
}

static void spread(float *steps, double start, double end, double height)
{
    for (guint step = (guint)start; step < end; step++)
        steps[step] += (float)(height * (MIN(end, step + 1) - MAX(start, step)));
}

static void take_reading(const CpProfileReading *reading, gpointer data)
{
    const Curves *curves = data;
    const guint *targets = curves->targets[reading->series->index];
    double steps_per_tick = (double)curves->steps / G_MAXUINT32;
    double start = cp_lanes_tick(curves->profile, reading->start_ns) * steps_per_tick;
    double end =
        MIN(cp_lanes_tick(curves->profile, reading->end_ns) * steps_per_tick, curves->steps);
    double height = reading->value;
    if (!cp_host_metric_is_level(reading->series->metric)) {
        gboolean is_time = reading->series->metric <= CP_METRIC_CORE_STOLEN_NS;
        height *= (is_time ? 1 : 1e9) / (double)MAX(reading->end_ns - reading->start_ns, 1);
    }
    for (int i = 0; i < 2; i++)
        if (targets[i])
            spread(curves->values + (gsize)(targets[i] - 1) * curves->steps, start, end, height);
}

void cp_lanes_add_curves(CpProfile *profile, json_t *page)
{
    g_autofree Targets *targets = g_new0(Targets, profile->series->len);
    Curves curves = {
        .profile = profile, .lanes = json_object_get(page, "lanes"), .targets = targets};
    for (guint i = 0; i < profile->hosts->len; i++)
        for (gsize layout = 0; layout < G_N_ELEMENTS(layouts); layout++)
            lay_out(&curves, profile->hosts->pdata[i], &layouts[layout]);

    guint64 readings = 0;
    for (guint i = 0; i < profile->series->len; i++)
        readings = MAX(readings, ((const CpProfileSeries *)profile->series->pdata[i])->readings);
    guint64 steps = MIN(MIN(4 * readings, MOST_STEPS), MAX_VALUES / MAX(curves.curves, 1));
    curves.steps = (guint)MAX(steps, FEWEST_STEPS);
    gsize count = (gsize)curves.curves * curves.steps;
    g_autofree float *values = curves.values = g_new0(float, count);
    cp_profile_visit(profile, &(CpProfileVisitor){.reading = take_reading}, &curves);
    json_object_set_new(page, "steps", json_integer(curves.steps));
    json_object_set_new(page, "values", cp_lanes_pack(values, count * sizeof *values));
}
