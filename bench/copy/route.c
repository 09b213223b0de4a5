#include "config.h"
#include "bench/copy/route.h"

#include <math.h>
#include <stdlib.h>

#include "bench/copy/table.h"
#include "bench/cuda/presence.h"

typedef struct {
    CpMethod method;
    CpMeasurement *row;
} Point;

/* The sizes of one residence. Residences are not interleaved, since each would undo the other. */
typedef struct {
    CpCopyRun *run;
    CpRoute *route;
    bool rotating;
    int64_t offset; /* shared by the points, so each copy takes the bytes longest unused */
    CpMeasurement *rows;
    Point *points; /* the rows that are being sampled */
    size_t row_count, point_count;
} Pass;

CpRoute cp_route_new(const CpCopyRun *run, const CpSweep *sweep)
{
    CpRoute route = {.labels = cp_measurement_empty(),
                     .lanes = 1,
                     .numa_node = run->numa_node,
                     .peak_gb_s = NAN};
    route.labels.host = cp_this_host();
    route.labels.direction = cp_direction_names[sweep->direction];
    for (int method = 0; method < CP_METHODS; method++)
        route.largest[method] = cp_measurement_empty();
    return route;
}

static CpRegion *region_at(CpRoute *route, int index)
{
    return index % 2 ? &route->to[index / 2] : &route->from[index / 2];
}

void cp_route_close(CpRoute *route)
{
    for (int i = 0; i < 2 * route->lanes; i++)
        cp_region_release(region_at(route, i));
}

/* The most that each buffer can have. */
static bool find_room(const CpCopyRun *run, CpRoute *route, int64_t *least, CpError *error)
{
    *least = INT64_MAX;
    for (int i = 0; i < 2 * route->lanes; i++) {
        const CpRegion *region = region_at(route, i);
        int64_t room, sharers = 1;
        if (!cp_copy_room(run, region, &room, error))
            return false;
        for (int j = 0; j < 2 * route->lanes; j++) {
            const CpRegion *other = region_at(route, j);
            sharers += j != i && other->kind->on_gpu == region->kind->on_gpu &&
                       (!region->kind->on_gpu || other->gpu == region->gpu);
        }
        *least = room / sharers < *least ? room / sharers : *least;
    }
    return true;
}

static bool is_wanted(const CpRoute *route, const CpSweep *sweep, CpResidence residence,
                      int64_t size)
{
    return sweep->residences & 1U << residence &&
           (residence == CP_IN_MEMORY ||
            (route->within_one_memory && cp_copy_fits_cache(size, route->cache_bytes / 2)));
}

/* Room for the largest size that fits, and to rotate out of the caches. 0 if no size fits. */
static int64_t buffer_bytes_within(const CpRoute *route, const CpSweep *sweep, int64_t room)
{
    int64_t bytes = 0;
    for (int i = 0; i < sweep->size_count; i++) {
        int64_t size = sweep->sizes[i], guarded = cp_region_round_up(size) + CP_REGION_ALIGNMENT;
        if (guarded <= room && (is_wanted(route, sweep, CP_IN_CACHE, size) ||
                                is_wanted(route, sweep, CP_IN_MEMORY, size)))
            bytes = guarded;
    }
    if (bytes == 0 || !(sweep->residences & 1U << CP_IN_MEMORY))
        return bytes;
    int64_t rotation = cp_copy_bytes_beyond_cache(route->all_caches_bytes);
    rotation = rotation < room ? rotation : room - room % CP_REGION_ALIGNMENT;
    return bytes > rotation ? bytes : rotation;
}

/* Leaves the buffers unallocated if no size fits. */
static bool allocate_buffers(const CpCopyRun *run, CpRoute *route, const CpSweep *sweep,
                             CpError *error)
{
    int64_t room;
    if (!find_room(run, route, &room, error))
        return false;
    for (int64_t bytes; (bytes = buffer_bytes_within(route, sweep, room)) > 0;
         room = bytes / 4 * 3) {
        bool complete = true;
        for (int i = 0; complete && i < 2 * route->lanes; i++) {
            if (!cp_region_allocate(region_at(route, i), bytes, error))
                return false;
            complete = region_at(route, i)->start != NULL;
        }
        if (complete)
            return true;
        cp_route_close(route);
    }
    return true;
}

bool cp_route_open(const CpCopyRun *run, CpRoute *route, const CpSweep *sweep, CpError *error)
{
    if (!allocate_buffers(run, route, sweep, error))
        return false;
    for (int i = 0; i < 2 * route->lanes && region_at(route, i)->start; i++) {
        if (!cp_region_fill(region_at(route, i), error))
            return false;
        cp_copy_check_node(run, region_at(route, i), route->numa_node);
    }
    return true;
}

static int64_t usable_bytes(const CpRoute *route)
{
    return route->from[0].start ? route->from[0].bytes - CP_REGION_ALIGNMENT : 0;
}

static CpWalk walk_of(const Pass *pass, const Point *point)
{
    int64_t bytes = point->row->size_bytes;
    return (CpWalk){.bytes = bytes,
                    .offset = pass->offset,
                    .stride = pass->rotating ? cp_region_round_up(bytes) : 0,
                    .last_offset = usable_bytes(pass->route) - bytes};
}

static bool run_batch(void *context, size_t index, int64_t copies, bool warming,
                      int64_t *elapsed_ns, CpError *error)
{
    Pass *pass = context;
    const Point *point = &pass->points[index];
    CpWalk walk = walk_of(pass, point);
    bool ok =
        pass->route->copy(pass->route, point->method, &walk, copies, warming, elapsed_ns, error);
    pass->offset = walk.offset;
    return ok;
}

static void set_bandwidth(const CpRoute *route, CpMeasurement *row)
{
    cp_copy_set_bandwidth(row, row->size_bytes * (route->within_one_memory ? 2 : 1),
                          route->peak_gb_s);
}

static void record_first_sample(void *context, size_t index, double time_us)
{
    const Pass *pass = context;
    CpMeasurement row = *pass->points[index].row;
    row.time_us = time_us;
    set_bandwidth(pass->route, &row);
    cp_output_provisional(pass->run->output, &row);
}

/* The point's next copy, made as the timed ones were, into a destination that is all wrong. */
static bool verify(Pass *pass, size_t index, CpError *error)
{
    const CpRoute *route = pass->route;
    CpMeasurement *row = pass->points[index].row;
    CpWalk walk = walk_of(pass, &pass->points[index]);
    int64_t offset = cp_walk_next(&walk), ignored_ns;
    bool ok = true;
    for (int lane = 0; ok && lane < route->lanes; lane++)
        ok = cp_region_spoil(&route->to[lane], offset, row->size_bytes, error);
    ok = ok && run_batch(pass, index, 1, true, &ignored_ns, error);
    row->wrong = 0;
    for (int lane = 0; ok && lane < route->lanes; lane++)
        ok = cp_region_check(&route->to[lane], offset, row->size_bytes, &row->wrong, error);
    return ok;
}

static void add_row(Pass *pass, int64_t size, CpMethod method)
{
    const CpRoute *route = pass->route;
    CpMeasurement *row = &pass->rows[pass->row_count++];
    *row = route->labels;
    row->size_bytes = size;
    row->method = cp_method_names[method];
    row->residence = pass->rotating ? "memory" : "cache";
    row->skipped = route->obstacle[method] || size > usable_bytes(route);
    if (row->skipped)
        row->note = route->obstacle[method] ? route->obstacle[method] : "does not fit in memory";
    else if (pass->rotating &&
             route->from[0].bytes < cp_copy_bytes_beyond_cache(route->all_caches_bytes))
        row->residence = "mixed";
}

static void choose_points(Pass *pass, unsigned methods)
{
    pass->point_count = 0;
    for (CpMeasurement *row = pass->rows; row < pass->rows + pass->row_count; row++)
        for (int method = 0; method < CP_METHODS; method++)
            if (methods & 1U << method && row->method == cp_method_names[method] && !row->skipped)
                pass->points[pass->point_count++] = (Point){method, row};
}

static bool sample(Pass *pass, unsigned methods, CpError *error)
{
    CpRoute *route = pass->route;
    choose_points(pass, methods);
    CpSampling sampling =
        cp_copy_sampling(pass->run, route->from[0].kind->on_gpu || route->to[0].kind->on_gpu);
    CpSamplerOps ops = {.run = run_batch, .first_sample = record_first_sample, .context = pass};
    CpSamples *samples = cp_sampler_run(&sampling, &ops, pass->point_count, error);
    bool ok = samples != NULL;
    for (size_t i = 0; ok && i < pass->point_count; i++) {
        CpMeasurement *row = pass->points[i].row;
        ok = cp_samples_describe(samples[i].own_us, samples[i].count, &sampling, row)
                 ? verify(pass, i, error)
                 : cp_error_set(error, "out of memory for samples");
        set_bandwidth(route, row);
        route->largest[pass->points[i].method] = *row;
    }
    cp_samples_free(samples, pass->point_count);
    return ok;
}

static bool run_pass(CpCopyRun *run, CpRoute *route, const CpSweep *sweep, CpResidence residence,
                     CpError *error)
{
    size_t most = (size_t)sweep->size_count * CP_METHODS;
    Pass pass = {.run = run,
                 .route = route,
                 .rotating = residence == CP_IN_MEMORY,
                 .rows = calloc(most, sizeof *pass.rows),
                 .points = calloc(most, sizeof *pass.points)};
    /* The pass before has left the start of the buffers in the cache. */
    pass.offset = pass.rotating ? cp_region_round_up(route->cache_bytes) : 0;
    bool ok = pass.rows && pass.points;
    if (!ok)
        cp_error_set(error, "out of memory for the rows");
    for (int i = 0; ok && i < sweep->size_count; i++)
        for (int method = 0; method < CP_METHODS; method++)
            if (sweep->methods & 1U << method &&
                is_wanted(route, sweep, residence, sweep->sizes[i]))
                add_row(&pass, sweep->sizes[i], method);

    /* Asked for alone, a residence that no size can have must not end as an empty success. */
    if (ok && pass.row_count == 0 && sweep->residences == 1U << residence) {
        add_row(&pass, sweep->sizes[0], __builtin_ctz(sweep->methods));
        pass.rows[0].skipped = true;
        pass.rows[0].note = "does not stay in a cache";
    }
    /* In the cache the methods go one by one, since streaming stores drive the data out. */
    for (int turn = 0; ok && turn < (pass.rotating ? 1 : CP_METHODS); turn++)
        ok = sample(&pass, pass.rotating ? ~0U : 1U << turn, error);
    if (ok)
        cp_copy_record(run, pass.rows, pass.row_count);
    if (ok && route->title[0] && pass.row_count > 0)
        cp_table_print_sweep(run, route, pass.rows, pass.row_count);
    free(pass.rows);
    free(pass.points);
    return ok;
}

bool cp_route_measure(CpCopyRun *run, CpRoute *route, const CpSweep *sweep, CpError *error)
{
    return run_pass(run, route, sweep, CP_IN_CACHE, error) &&
           run_pass(run, route, sweep, CP_IN_MEMORY, error);
}

bool cp_route_sweep(CpCopyRun *run, CpRoute *route, const CpSweep *sweep, CpError *error)
{
    bool ok = cp_route_open(run, route, sweep, error) && cp_route_measure(run, route, sweep, error);
    cp_route_close(route);
    return ok;
}
