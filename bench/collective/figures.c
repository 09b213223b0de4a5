#include "config.h"
#include "bench/collective/figures.h"

#include <stdlib.h>
#include <string.h>

#include "bench/collective/batch.h"
#include "core/stats.h"

enum { SLOW_FACTOR = 2 };

/* A point's figures over some processes. It travels between them, so it holds no pointers. */
typedef struct {
    CpMeasurement row; /* the numbers only */
    int slowest_process, slow_batches;
    double stall_us;
} Figures;

/* MPI_DOUBLE_INT */
typedef struct {
    double time_us;
    int process;
} Slowest;

static double operations_of(const CpBench *bench, const CpSweep *sweep, const CpPoint *point)
{
    return (double)cp_batch_operations(bench, &point->shape, sweep->dtype);
}

static void set_size_and_bandwidth(const CpBench *bench, const CpPoint *point, CpMeasurement *row)
{
    const CpOperation *operation = bench->operation;
    row->size_bytes = point->shape.bytes;
    if (operation->without_data)
        return;
    row->count = bench->traffic.matrix ? CP_NO_INTEGER : point->shape.count;
    double factor = operation->bandwidth_factor ? operation->bandwidth_factor(bench->ranks) : 1;
    row->algbw_gb_s = factor * (double)row->size_bytes / row->time_us / 1e3;
    row->busbw_gb_s = row->algbw_gb_s * cp_collective_bus_factor(operation->kind, bench->ranks);
}

void cp_figures_provisional(const CpBench *bench, const CpSweep *sweep, const CpPoint *point,
                            double iteration_us)
{
    if (point->shape.bytes == 0 && bench->options->min_bytes > 0)
        return;
    CpMeasurement row = cp_sweep_row(sweep, bench, point->in_place);
    row.time_us = iteration_us / operations_of(bench, sweep, point);
    set_size_and_bandwidth(bench, point, &row);
    cp_output_provisional(bench->launch->output, &row);
}

/* Replaces the values of the first of `processes` by those that -a asks for. */
static void combine(double *values, size_t count, CpAverage average, MPI_Comm processes)
{
    if (average == CP_OF_FIRST_RANK)
        return;
    MPI_Op op = average == CP_MEAN_OF_RANKS  ? MPI_SUM
                : average == CP_FASTEST_RANK ? MPI_MIN
                                             : MPI_MAX;
    PMPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, op, processes);
    int size;
    PMPI_Comm_size(processes, &size);
    for (size_t i = 0; average == CP_MEAN_OF_RANKS && i < count; i++)
        values[i] /= size;
}

static void describe_samples(const CpBench *bench, const double *times_us, size_t count,
                             double batch_operations, Figures *figures)
{
    CpMeasurement *row = &figures->row;
    cp_bench_require(bench, cp_samples_describe(times_us, count, &bench->sampling, row),
                     &(CpError){"out of memory for samples"});
    for (size_t i = 0; i < count; i++)
        figures->slow_batches += times_us[i] > SLOW_FACTOR * row->time_us;
    figures->stall_us = (row->time_max_us - row->time_us) * batch_operations;
}

static Figures describe_point(const CpBench *bench, const CpSweep *sweep, const CpPoint *point,
                              const CpSamples *samples, MPI_Comm processes)
{
    double operations = operations_of(bench, sweep, point);
    double *times_us = cp_session_allocate(2 * samples->count, sizeof *times_us);
    double *scratch = times_us + samples->count;
    for (size_t i = 0; i < samples->count; i++)
        scratch[i] = times_us[i] = samples->own_us[i] / operations;
    Slowest slowest = {cp_stats_median(scratch, samples->count), bench->launch->session.process};
    PMPI_Allreduce(MPI_IN_PLACE, &slowest, 1, MPI_DOUBLE_INT, MPI_MAXLOC, processes);
    combine(times_us, samples->count, (CpAverage)bench->options->average, processes);

    Figures figures = {cp_measurement_empty(), .slowest_process = slowest.process};
    CpMeasurement *row = &figures.row;
    describe_samples(bench, times_us, samples->count, operations * (double)samples->iterations,
                     &figures);
    free(times_us);
    set_size_and_bandwidth(bench, point, row);
    row->slowest_time_us = slowest.time_us;
    row->slowest_rank = (int64_t)slowest.process * bench->local_ranks;
    if (point->wrong != CP_NO_INTEGER)
        PMPI_Allreduce(&point->wrong, &row->wrong, 1, MPI_INT64_T, MPI_SUM, processes);
    if (bench->options->report_cpu_time)
        row->cpu_time_us =
            (double)point->issue_ns / 1e3 / (double)point->timed_iterations / operations;
    return figures;
}

static Figures *describe_points(const CpBench *bench, const CpSweep *sweep,
                                const CpSamples *samples, MPI_Comm processes)
{
    Figures *figures = cp_session_allocate(sweep->point_count, sizeof *figures);
    for (size_t i = 0; i < sweep->point_count; i++) {
        figures[i] = describe_point(bench, sweep, &sweep->points[i], &samples[i], processes);
        cp_watchdog_tick();
    }
    return figures;
}

/* By nearest rank, as in nccl-tests. */
static double percentile(const double *sorted, size_t count, size_t percent)
{
    return sorted[(count * percent + 99) / 100 - 1];
}

static double *gather_iterations(const CpBench *bench, const double *times_us)
{
    const CpSession *session = &bench->launch->session;
    int count = (int)bench->options->sampling.iterations;
    if (!bench->options->json_path || session->processes == 1)
        return NULL;
    double *all = NULL;
    if (session->process == 0)
        all = cp_session_allocate((size_t)count * (size_t)session->processes, sizeof *all);
    PMPI_Gather(times_us, count, MPI_DOUBLE, all, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return all;
}

static void describe_iterations(const CpBench *bench, CpIterations *iterations)
{
    const CpOptions *options = bench->options;
    double *all_times_us = gather_iterations(bench, iterations->times_us);
    combine(iterations->times_us, (size_t)options->sampling.iterations, CP_SLOWEST_RANK,
            MPI_COMM_WORLD);
    size_t count = (size_t)(options->sampling.iterations - options->skipped_iterations);
    double *sorted = cp_session_allocate(count, sizeof *sorted), squares = 0;
    memcpy(sorted, iterations->times_us + options->skipped_iterations, count * sizeof *sorted);
    cp_stats_sort(sorted, count);
    double mean_us = cp_stats_mean(sorted, count);
    for (size_t i = 0; i < count; i++)
        squares += (sorted[i] - mean_us) * (sorted[i] - mean_us);
    *iterations = (CpIterations){sorted[0],
                                 sorted[count - 1],
                                 mean_us,
                                 sorted[count / 2],
                                 percentile(sorted, count, 95),
                                 percentile(sorted, count, 99),
                                 sqrt(squares / (double)count),
                                 iterations->times_us,
                                 all_times_us};
    free(sorted);
}

static CpMeasurement make_row(const CpBench *bench, const CpSweep *sweep, const CpPoint *point,
                              const Figures *figures)
{
    CpMeasurement row = cp_sweep_row(sweep, bench, point->in_place);
    for (const CpColumn *column = cp_measurement_columns; column->name; column++) {
        if (column->type == CP_COLUMN_TEXT || cp_column_is_empty(column, &figures->row))
            continue;
        if (column->type == CP_COLUMN_REAL)
            CP_CELL_REAL(&row, column) = CP_CELL_REAL(&figures->row, column);
        else
            CP_CELL_INTEGER(&row, column) = CP_CELL_INTEGER(&figures->row, column);
    }
    row.slowest_host = bench->launch->session.all[figures->slowest_process].host;
    return row;
}

static void finish_point(const CpBench *bench, const CpSweep *sweep, CpPoint *point,
                         const Figures *figures)
{
    point->row = make_row(bench, sweep, point, figures);
    if (bench->options->overlap)
        point->row.overlap_percent = point->overlap_percent;
    if (bench->options->per_iteration) {
        describe_iterations(bench, &point->iterations);
        point->row.time_max_us = fmax(point->row.time_max_us, point->iterations.max_us);
        point->row.time_p99_us = point->iterations.p99_us;
    }
    if (figures->slow_batches == 0)
        return;
    snprintf(point->note, sizeof point->note, "%d slow batch%s, by up to %.0f us",
             figures->slow_batches, figures->slow_batches > 1 ? "es" : "", figures->stall_us);
    point->row.note = point->note;
}

/* One placement's rows: of the whole run, or of a group with its `figures`. */
static void write_rows(const CpBench *bench, const CpSweep *sweep, bool in_place,
                       const CpGroup *group, const Figures *figures)
{
    CpMeasurement *rows = cp_session_allocate(sweep->line_count, sizeof *rows), *row = rows;
    for (const CpLine *line = sweep->lines; line < sweep->lines + sweep->line_count; line++) {
        const CpPoint *point = line->points[in_place];
        if (!line->left_out && group) {
            *row = make_row(bench, sweep, point, &figures[point - sweep->points]);
            row->group = group->name;
            row++->host = group->hosts;
        } else if (!line->left_out) {
            *row++ = point->row;
        } else if (!group) {
            *row = cp_sweep_row(sweep, bench, in_place);
            row->size_bytes = line->requested_bytes;
            row->note = line->left_out;
            row++->skipped = true;
        }
    }
    cp_output_rows(bench->launch->output, rows, (size_t)(row - rows));
    free(rows);
}

static void write_placements(const CpBench *bench, const CpSweep *sweep, const CpGroup *group,
                             const Figures *figures)
{
    for (int in_place = 0; bench->launch->leader && in_place < 2; in_place++)
        if (cp_sweep_has_placement(bench, in_place))
            write_rows(bench, sweep, in_place, group, figures);
}

static void write_groups(const CpBench *bench, const CpSweep *sweep, const CpSamples *samples)
{
    const CpGroups *groups = bench->groups;
    size_t points = sweep->point_count, count = bench->launch->leader ? (size_t)groups->count : 0;
    Figures *own = describe_points(bench, sweep, samples, groups->own);
    Figures *all = cp_session_allocate(count * points, sizeof *all);
    int bytes = (int)(points * sizeof *own);
    if (groups->heads != MPI_COMM_NULL)
        PMPI_Gather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, 0, groups->heads);
    for (size_t i = 0; i < count; i++)
        write_placements(bench, sweep, &groups->all[i], all + i * points);
    free(all);
    free(own);
}

void cp_figures_write(const CpBench *bench, CpSweep *sweep, const CpSamples *samples)
{
    cp_watchdog_step(0, "collecting the figures of %s", cp_collective_name(bench->operation->kind));
    Figures *figures = describe_points(bench, sweep, samples, MPI_COMM_WORLD);
    for (size_t i = 0; i < sweep->point_count; i++)
        finish_point(bench, sweep, &sweep->points[i], &figures[i]);
    free(figures);
    write_placements(bench, sweep, NULL, NULL);
    if (bench->groups->count > 1)
        write_groups(bench, sweep, samples);
}
