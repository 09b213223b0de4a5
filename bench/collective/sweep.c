#include "config.h"
#include "bench/collective/sweep.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NCCL_TESTS_ALIGNMENT = 16 };

CpShape cp_shape_of(const CpBench *bench, int64_t requested_bytes, CpDtype dtype, int ranks)
{
    const CpOperation *operation = bench->operation;
    int width = cp_dtype_bytes(dtype);
    bool divided = operation->sends_blocks || operation->receives_blocks;
    int64_t block_bytes = requested_bytes / (divided ? ranks : 1);
    block_bytes -= block_bytes % (divided && bench->on_nccl ? NCCL_TESTS_ALIGNMENT : width);

    CpShape shape = {.count = block_bytes / width,
                     .send_bytes = block_bytes * (operation->sends_blocks ? ranks : 1),
                     .receive_bytes = block_bytes * (operation->receives_blocks ? ranks : 1)};
    if (operation->uneven)
        shape.send_bytes = shape.receive_bytes =
            cp_traffic_busiest(&bench->traffic, ranks, block_bytes);
    shape.bytes = shape.send_bytes > shape.receive_bytes ? shape.send_bytes : shape.receive_bytes;
    return shape;
}

bool cp_sweep_has_placement(const CpBench *bench, bool in_place)
{
    if (in_place && bench->operation->placement == CP_PLACEMENT_NONE)
        return false;
    return bench->options->placement != (in_place ? CP_OUT_OF_PLACE : CP_IN_PLACE);
}

bool cp_sweep_is_staged(const CpBench *bench)
{
    return bench->operation->placement == CP_PLACEMENT_STAGED && !bench->on_nccl;
}

static void add_points(CpSweep *sweep, const CpBench *bench, CpLine *line, int64_t bytes)
{
    for (int in_place = 0; in_place < 2; in_place++) {
        if (!cp_sweep_has_placement(bench, in_place))
            continue;
        line->points[in_place] = &sweep->points[sweep->point_count++];
        *line->points[in_place] =
            (CpPoint){bytes, cp_shape_of(bench, bytes, sweep->dtype, bench->ranks), in_place,
                      .wrong = CP_NO_INTEGER};
    }
}

void cp_sweep_plan(CpSweep *sweep, const CpBench *bench)
{
    const CpOptions *options = bench->options;
    size_t sizes = 0;
    for (int64_t bytes = options->min_bytes; bytes >= 0;
         bytes = cp_options_next_size(options, bytes))
        sizes++;
    sweep->lines = cp_session_allocate(sizes, sizeof *sweep->lines);
    sweep->points = cp_session_allocate(2 * sizes, sizeof *sweep->points);

    /* Groups may differ in size, but all must have the same points. */
    int most_ranks = bench->groups->most_processes * bench->local_ranks;
    for (int64_t bytes = options->min_bytes; bytes >= 0;
         bytes = cp_options_next_size(options, bytes)) {
        CpLine *line = &sweep->lines[sweep->line_count++];
        bool empty = bytes > 0 && cp_shape_of(bench, bytes, sweep->dtype, most_ranks).bytes == 0;
        if (bytes > bench->largest_bytes)
            line->left_out = "does not fit in memory";
        else if (empty && line > sweep->lines)
            *line = line[-1]; /* nccl-tests times and prints these as size 0; once is enough */
        else
            add_points(sweep, bench, line, empty ? 0 : bytes);
        if (empty && !line->left_out)
            line->left_out = "rounds down to no elements";
        line->requested_bytes = bytes;
    }
}

void cp_sweep_clear(CpSweep *sweep)
{
    for (size_t i = 0; i < sweep->point_count; i++) {
        free(sweep->points[i].iterations.times_us);
        free(sweep->points[i].iterations.all_times_us);
    }
    free(sweep->points);
    free(sweep->lines);
}

CpMeasurement cp_sweep_row(const CpSweep *sweep, const CpBench *bench, bool in_place)
{
    CpMeasurement row = cp_measurement_empty();
    if (!bench->operation->without_data)
        row.dtype = cp_dtype_name(sweep->dtype);
    if (bench->operation->reduces)
        row.op = cp_reduction_name(sweep->reduction);
    if (bench->operation->rooted)
        row.root = sweep->root;
    if (bench->operation->placement != CP_PLACEMENT_NONE)
        row.placement = cp_placement_names[in_place ? CP_IN_PLACE : CP_OUT_OF_PLACE];
    if (bench->options->overlap)
        row.method = "non-blocking";
    row.elapsed_s = bench->elapsed_s;
    return row;
}

void cp_sweep_announce(const CpSweep *sweep, const CpBench *bench, const CpPoint *point,
                       const char *doing, int64_t iterations)
{
    /* NCCL only queues, so a whole batch may pass without a tick. */
    cp_watchdog_step(bench->on_nccl ? point->iteration_s * (double)iterations : 0,
                     "%s of %" PRId64 " bytes (%s, %s%s)",
                     cp_collective_name(bench->operation->kind), point->shape.bytes,
                     cp_dtype_name(sweep->dtype), point->in_place ? "in-place" : "out-of-place",
                     doing);
}
