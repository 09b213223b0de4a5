#include "config.h"
#include "bench/collective/batch.h"

#include <stdlib.h>

#include "bench/collective/stream.h"
#include "core/clock.h"

enum { OVERHEAD_TRIALS = 9 };

typedef struct {
    CpCall call;
    char *send, *receive; /* before moving through the buffers */
    CpGraph *graph;
    CpMark *marks;
} Rank;

typedef struct Lane Lane;

typedef struct {
    const CpBench *bench;
    const CpSweep *sweep;
    CpPoint *point;
    int64_t iterations, aggregated, graph_launches;
    CpBatchWork work;
    CpBlocking blocking;
    int steps;
    bool staged, marked;
    int marks_apart;           /* 1 if an iteration ends where the next begins */
    int64_t positions, stride; /* successive operations lie so far apart in the buffers */
    Lane *lanes;
} Batch;

/* One thread's part. */
struct Lane {
    const Batch *batch;
    int thread;
    Rank *ranks, *end;
    int64_t position;
    int64_t issue_ns, elapsed_ns, untimed_ns;
    CpError error;
};

static int64_t in_place_offset(const CpCall *call, bool own_is_blocks, bool other_is_blocks)
{
    return !own_is_blocks && other_is_blocks ? call->rank * call->bytes : 0;
}

CpCall cp_batch_call(const CpBench *bench, const CpSweep *sweep, const CpPoint *point,
                     int local_rank, CpError *error)
{
    const CpOperation *operation = bench->operation;
    const CpBuffers *buffers = &bench->buffers[local_rank];
    CpComm *comm = &bench->comms[local_rank];
    int width = cp_dtype_bytes(sweep->dtype);
    CpCall call = {.comm = comm,
                   .error = error,
                   .rank = comm->rank,
                   .ranks = comm->ranks,
                   .root = sweep->root,
                   .send = buffers->send.start + bench->options->unalign * width,
                   .receive = buffers->receive.start + bench->options->unalign * width,
                   .in_place = point->in_place && !cp_sweep_is_staged(bench),
                   .count = point->shape.count,
                   .bytes = point->shape.count * width,
                   .dtype = sweep->dtype,
                   .element_bytes = width,
                   .reduction = sweep->reduction};
    if (call.in_place) {
        bool sends = operation->sends_blocks, receives = operation->receives_blocks;
        call.send = call.receive + in_place_offset(&call, sends, receives);
        call.receive += in_place_offset(&call, receives, sends);
    }
    cp_bench_require(bench,
                     cp_call_prepare(&call, operation->uneven ? &bench->traffic : NULL,
                                     point->shape.bytes / width),
                     error);
    return call;
}

int64_t cp_batch_operations(const CpBench *bench, const CpShape *shape, CpDtype dtype)
{
    const CpOptions *options = bench->options;
    int (*transfers)(int64_t) = bench->operation->transfers;
    return options->aggregated * (options->graph_launches ? options->graph_launches : 1) *
           (transfers ? transfers(shape->count * cp_dtype_bytes(dtype)) : 1);
}

static inline void move_on(Lane *lane)
{
    int64_t offset = lane->position * lane->batch->stride;
    for (Rank *rank = lane->ranks; rank < lane->end; rank++) {
        rank->call.send = rank->send + offset;
        rank->call.receive = rank->receive + offset;
    }
    if (++lane->position == lane->batch->positions)
        lane->position = 0;
}

static inline bool issue_operation(Lane *lane)
{
    const Batch *batch = lane->batch;
    const CpCall *first = &lane->ranks->call;
    bool grouped = lane->ranks + 1 < lane->end;
    if (batch->positions > 1)
        move_on(lane);
    if (batch->staged && !cp_comm_copy(first->comm, first->send, first->receive,
                                       batch->point->shape.bytes, &lane->error))
        return false;
    for (int step = 0; step < batch->steps; step++) {
        if (grouped && !cp_comm_group_start(first->comm, &lane->error))
            return false;
        for (Rank *rank = lane->ranks; rank < lane->end; rank++) {
            rank->call.step = step;
            if (!batch->bench->operation->run(&rank->call))
                return false;
        }
        if (grouped && !cp_comm_group_end(first->comm, &lane->error))
            return false;
    }
    return true;
}

static inline bool issue_iteration(Lane *lane)
{
    if (lane->batch->aggregated == 1)
        return issue_operation(lane);
    bool ok = cp_comm_group_start(lane->ranks->call.comm, &lane->error);
    for (int64_t i = 0; ok && i < lane->batch->aggregated; i++)
        ok = issue_operation(lane);
    return ok && cp_comm_group_end(lane->ranks->call.comm, &lane->error);
}

#define FOR_ALL_RANKS(lane, succeeded)                                                             \
    for (Rank *rank = (lane)->ranks; rank < (lane)->end; rank++)                                   \
    cp_bench_require((lane)->batch->bench, succeeded, &(lane)->error)

static void wait_for_ranks(Lane *lane)
{
    FOR_ALL_RANKS(lane, cp_comm_wait(rank->call.comm, &lane->error));
}

static void set_marks(Lane *lane, int64_t index)
{
    if (lane->batch->marked)
        FOR_ALL_RANKS(lane, cp_mark_set(rank->call.comm, &rank->marks[index], &lane->error));
}

static void compute(Lane *lane)
{
    FOR_ALL_RANKS(lane, rank->call.comm->device->ops->compute(rank->call.comm->device,
                                                              lane->batch->point->compute_units,
                                                              &lane->error));
}

/* What -z, -I and --overlap add to iteration `i`. */
static void follow_iteration(Lane *lane, int64_t i)
{
    const Batch *batch = lane->batch;
    if (batch->work != CP_COMMUNICATE)
        compute(lane);
    if (batch->blocking != CP_BACK_TO_BACK)
        wait_for_ranks(lane);
    if (batch->blocking == CP_WAIT_AND_BARRIER)
        cp_crew_barrier(batch->bench->crew, lane->thread);
    set_marks(lane, i * batch->marks_apart + 1);
    if (batch->blocking == CP_UNTIMED_BARRIER) {
        lane->untimed_ns -= cp_clock_now_ns();
        cp_crew_barrier(batch->bench->crew, lane->thread);
        lane->untimed_ns += cp_clock_now_ns();
        set_marks(lane, (i + 1) * batch->marks_apart);
    }
}

static void issue_iterations(Lane *lane)
{
    const Batch *batch = lane->batch;
    bool plain = batch->blocking == CP_BACK_TO_BACK && !batch->marked;
    set_marks(lane, 0);
    for (int64_t i = 0; i < batch->iterations; i++) {
        if (batch->work != CP_COMPUTE)
            cp_bench_require(batch->bench, issue_iteration(lane), &lane->error);
        if (!plain)
            follow_iteration(lane, i);
        if (lane->thread == 0)
            cp_watchdog_tick();
    }
}

static void run_lane(void *context, int thread)
{
    const Batch *batch = context;
    Lane *lane = &batch->lanes[thread];
    /* This also selects the GPU, without which NCCL would make a new thread a context on GPU 0. */
    wait_for_ranks(lane);
    if (batch->graph_launches) {
        FOR_ALL_RANKS(lane, cp_graph_begin(rank->call.comm, &lane->error));
        issue_iterations(lane);
        FOR_ALL_RANKS(lane, cp_graph_end(rank->call.comm, &rank->graph, &lane->error));
    }
    cp_crew_barrier(batch->bench->crew, thread);

    int64_t start_ns = cp_clock_now_ns();
    if (!batch->graph_launches)
        issue_iterations(lane);
    for (int64_t i = 0; i < batch->graph_launches; i++)
        FOR_ALL_RANKS(lane, cp_graph_launch(rank->call.comm, rank->graph, &lane->error));
    lane->elapsed_ns = lane->issue_ns = cp_clock_now_ns() - start_ns - lane->untimed_ns;
    if (batch->bench->on_nccl) {
        wait_for_ranks(lane);
        lane->elapsed_ns = cp_clock_now_ns() - start_ns - lane->untimed_ns;
    }
}

static int64_t mark_count(const Batch *batch)
{
    return batch->marked ? batch->iterations * batch->marks_apart + 1 : 0;
}

static void prepare_rank(Lane *lane, Rank *rank, int local_rank)
{
    const Batch *batch = lane->batch;
    rank->call = cp_batch_call(batch->bench, batch->sweep, batch->point, local_rank, &lane->error);
    rank->send = rank->call.send;
    rank->receive = rank->call.receive;
    if (batch->marked)
        rank->marks = cp_session_allocate((size_t)mark_count(batch), sizeof *rank->marks);
    for (int64_t i = 0; i < mark_count(batch); i++)
        cp_bench_require(batch->bench,
                         cp_mark_create(rank->call.comm, &rank->marks[i], &lane->error),
                         &lane->error);
}

/* Keeps each iteration's time on the slowest of this process's ranks. */
static void read_marks(const Batch *batch, const Rank *rank)
{
    double **times_us = &batch->point->iterations.times_us;
    if (!*times_us)
        *times_us = cp_session_allocate((size_t)batch->iterations, sizeof **times_us);
    int64_t operations =
        cp_batch_operations(batch->bench, &batch->point->shape, batch->sweep->dtype);
    for (int64_t i = 0; i < batch->iterations; i++) {
        const CpMark *start = &rank->marks[i * batch->marks_apart];
        double time_us;
        cp_bench_require(batch->bench,
                         cp_mark_interval(start, start + 1, &time_us, rank->call.error),
                         rank->call.error);
        (*times_us)[i] = fmax((*times_us)[i], time_us / (double)operations);
    }
}

static void finish_rank(const Batch *batch, Rank *rank)
{
    if (batch->marked)
        read_marks(batch, rank);
    for (int64_t i = 0; i < mark_count(batch); i++)
        cp_mark_clear(&rank->marks[i]);
    free(rank->marks);
    if (rank->graph)
        cp_graph_free(rank->graph);
    cp_call_release(&rank->call);
}

static Batch describe_batch(const CpBench *bench, const CpSweep *sweep, CpPoint *point,
                            CpBatchPurpose purpose)
{
    const CpOptions *options = bench->options;
    Batch batch = {.bench = bench,
                   .sweep = sweep,
                   .point = point,
                   .aggregated = purpose == CP_BATCH_TIMED ? options->aggregated : 1,
                   .graph_launches = purpose == CP_BATCH_TIMED     ? options->graph_launches
                                     : purpose == CP_BATCH_CHECKED ? options->graph_launches > 0
                                                                   : 0,
                   .blocking = options->overlap ? CP_WAIT : (CpBlocking)options->blocking,
                   .steps = bench->operation->steps ? bench->operation->steps(bench->ranks) : 1,
                   .staged = point->in_place && cp_sweep_is_staged(bench),
                   .marked = options->per_iteration && purpose == CP_BATCH_TIMED,
                   .marks_apart = options->blocking == CP_UNTIMED_BARRIER ? 2 : 1,
                   .positions = 1,
                   .stride = point->shape.bytes};
    if (bench->on_nccl && batch.stride > 0)
        batch.positions = bench->largest_bytes / batch.stride;
    return batch;
}

int64_t cp_batch_run(const CpBench *bench, const CpSweep *sweep, CpPoint *point, int64_t iterations,
                     CpBatchPurpose purpose, CpBatchWork work)
{
    int threads = (int)bench->options->launch.threads, each = bench->local_ranks / threads;
    Batch batch = describe_batch(bench, sweep, point, purpose);
    batch.iterations = iterations;
    batch.work = work;
    batch.lanes = cp_session_allocate((size_t)threads, sizeof *batch.lanes);
    Rank *ranks = cp_session_allocate((size_t)bench->local_ranks, sizeof *ranks);
    for (int i = 0; i < bench->local_ranks; i++) {
        Lane *lane = &batch.lanes[i / each];
        if (i % each == 0)
            *lane = (Lane){&batch, i / each, &ranks[i], .end = &ranks[i + each]};
        prepare_rank(lane, &ranks[i], i);
    }

    cp_sweep_announce(sweep, bench, point, purpose == CP_BATCH_CHECKED ? ", checking" : "",
                      iterations * batch.aggregated * (batch.graph_launches + 1));
    cp_crew_run(bench->crew, run_lane, &batch);
    cp_watchdog_tick();

    int64_t elapsed_ns = 0, issue_ns = 0;
    for (int i = 0; i < threads; i++) {
        elapsed_ns += batch.lanes[i].elapsed_ns / threads;
        issue_ns += batch.lanes[i].issue_ns / threads;
    }
    int64_t runs =
        iterations * batch.aggregated * (batch.graph_launches ? batch.graph_launches : 1);
    point->iteration_s = (double)elapsed_ns / 1e9 / (double)runs;
    if (purpose == CP_BATCH_TIMED && work == CP_COMMUNICATE) {
        point->issue_ns += issue_ns;
        point->timed_iterations += iterations;
    }
    for (int i = 0; i < bench->local_ranks; i++)
        finish_rank(&batch, &ranks[i]);
    free(ranks);
    free(batch.lanes);
    return elapsed_ns;
}

typedef struct {
    const CpBench *bench;
    int64_t least_ns;
} Overhead;

/* Ranks leave a barrier no further apart than it takes. The least trial is free of noise. */
static void time_barriers(void *context, int thread)
{
    Overhead *overhead = context;
    for (int trial = 0; trial < OVERHEAD_TRIALS; trial++) {
        int64_t start_ns = cp_clock_now_ns();
        cp_crew_barrier(overhead->bench->crew, thread);
        cp_crew_barrier(overhead->bench->crew, thread);
        int64_t each_ns = (cp_clock_now_ns() - start_ns) / 2;
        if (thread == 0 && each_ns < overhead->least_ns)
            overhead->least_ns = each_ns;
    }
}

double cp_batch_overhead_s(const CpBench *bench)
{
    cp_watchdog_step(0, "a barrier");
    Overhead overhead = {bench, INT64_MAX};
    cp_crew_run(bench->crew, time_barriers, &overhead);
    PMPI_Allreduce(MPI_IN_PLACE, &overhead.least_ns, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    return (double)overhead.least_ns / 1e9;
}
