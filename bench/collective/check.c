#include "config.h"
#include "bench/collective/check.h"

#include "bench/collective/batch.h"
#include "core/random.h"

typedef struct {
    const CpBench *bench;
    const CpPoint *point;
    CpCall call;
    CpPattern pattern;
} Check;

static CpPattern pattern_of(const Check *check, const CpPiece *piece)
{
    CpPattern pattern = check->pattern;
    pattern.rank = piece->source;
    pattern.first = piece->first;
    return pattern;
}

static char *start_of(const CpCall *call, const CpPiece *piece)
{
    return call->receive + piece->offset * call->element_bytes;
}

/* The outputs are spoilt first, so that an element that never arrives is wrong for certain. */
static bool set_up(const Check *check)
{
    const CpCall *call = &check->call;
    CpDevice *device = call->comm->device;
    CpPiece piece;
    for (int i = 0; check->bench->operation->piece(call, i, &piece); i++) {
        CpPattern spoilt = pattern_of(check, &piece);
        spoilt.inverted = true;
        if (!device->ops->fill(device, start_of(call, &piece), piece.count, &spoilt, call->error))
            return false;
    }
    bool staged = check->point->in_place && !call->in_place;
    CpPattern input = pattern_of(check, &(CpPiece){.source = call->rank});
    return device->ops->fill(device, staged ? call->receive : call->send,
                             check->point->shape.send_bytes / call->element_bytes, &input,
                             call->error) &&
           device->ops->wait(device, call->error);
}

static bool count_wrong(const Check *check, int64_t *wrong)
{
    const CpCall *call = &check->call;
    CpDevice *device = call->comm->device;
    CpPiece piece;
    for (int i = 0; check->bench->operation->piece(call, i, &piece); i++) {
        CpPattern expected = pattern_of(check, &piece);
        if (!device->ops->compare(device, start_of(call, &piece), piece.count, &expected, wrong,
                                  call->error))
            return false;
    }
    return true;
}

/* Sets the ranks up, or with `wrong` counts their wrong elements. */
static void visit_ranks(const CpBench *bench, const CpSweep *sweep, const CpPoint *point,
                        uint64_t seed, int64_t *wrong)
{
    for (int i = 0; i < bench->local_ranks; i++) {
        CpError error;
        Check check = {bench, point, cp_batch_call(bench, sweep, point, i, &error),
                       (CpPattern){.seed = seed,
                                   .dtype = sweep->dtype,
                                   .element_bytes = cp_dtype_bytes(sweep->dtype),
                                   .reduction = sweep->reduction,
                                   .ranks = bench->ranks}};
        cp_bench_require(bench, wrong ? count_wrong(&check, wrong) : set_up(&check), &error);
        cp_call_release(&check.call);
    }
}

void cp_check_point(const CpBench *bench, const CpSweep *sweep, CpPoint *point)
{
    static uint64_t checks_so_far;
    const CpOperation *operation = bench->operation;
    bool overwrites_input =
        point->in_place && bench->on_nccl && operation->placement != CP_PLACEMENT_NATIVE;
    if (bench->options->checks == 0 || operation->without_data || overwrites_input)
        return;
    point->wrong = 0;
    for (int64_t i = 0; i < bench->options->checks; i++) {
        /* New values each time and in each group, so that stale or stray data shows. */
        uint64_t seed = cp_random_mix(++checks_so_far) + (uint64_t)bench->groups->own_colour;
        visit_ranks(bench, sweep, point, seed, NULL);
        cp_batch_run(bench, sweep, point, 1, CP_BATCH_CHECKED, CP_COMMUNICATE);
        visit_ranks(bench, sweep, point, seed, &point->wrong);
    }
}
