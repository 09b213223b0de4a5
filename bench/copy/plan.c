#include "config.h"
#include "bench/copy/plan.h"

#include <stdlib.h>

#include "bench/copy/region.h"

enum { LINE_BYTES = 128 };

static int64_t shard_elements(const CpFsdpCopy *copy, CpShape shape)
{
    return (shape.rows + copy->ranks - 1) / copy->ranks * shape.row_elements;
}

static int64_t written_element_bytes(const CpFsdpCopy *copy)
{
    return copy->cast == CP_CAST_NONE ? copy->element_bytes : cp_cast_unit_bytes(copy->cast);
}

/* A parameter is stored with its padding; a gradient has none. */
static int64_t tensor_elements(const CpFsdpCopy *copy, CpShape shape)
{
    return copy->direction == CP_COPY_OUT ? shard_elements(copy, shape) * copy->ranks
                                          : shape.rows * shape.row_elements;
}

static int64_t slot_bytes(const CpFsdpCopy *copy, CpShape shape)
{
    return cp_region_round_up((copy->misalignment + shard_elements(copy, shape) * copy->ranks) *
                              copy->element_bytes);
}

CpFsdpSizes cp_plan_sizes(const CpFsdpCopy *copy)
{
    CpFsdpSizes sizes = {0};
    int64_t slots_bytes = 0;
    for (size_t i = 0; i < copy->shapes.count; i++) {
        CpShape shape = copy->shapes.items[i];
        slots_bytes += slot_bytes(copy, shape);
        sizes.read_bytes += tensor_elements(copy, shape) * copy->element_bytes;
        sizes.written_bytes +=
            shard_elements(copy, shape) * copy->ranks * written_element_bytes(copy);
    }
    sizes.from_bytes = copy->direction == CP_COPY_OUT ? sizes.written_bytes : slots_bytes;
    sizes.to_bytes = copy->direction == CP_COPY_OUT ? slots_bytes : sizes.written_bytes;
    return sizes;
}

/* Each shard, and the one run of zeros that starts inside a shard, may add a tile at either end. */
int64_t cp_plan_most_tiles(const CpFsdpCopy *copy, int64_t tile_bytes)
{
    return cp_plan_sizes(copy).written_bytes / tile_bytes +
           2 * (int64_t)copy->shapes.count * (copy->ranks + 1);
}

/* All tiles but a piece's first start on a cache line of the destination. */
static CpTile *cut(CpTile piece, CpCast cast, int64_t tile_bytes, CpTile *next)
{
    while (piece.bytes > 0) {
        int64_t most = tile_bytes - (int64_t)((uintptr_t)piece.to % LINE_BYTES);
        int64_t bytes = piece.bytes < most ? piece.bytes : most;
        *next++ = (CpTile){piece.to, piece.from, bytes};
        piece.to += bytes;
        piece.from = piece.from ? piece.from + cp_cast_source_bytes(cast, bytes) : NULL;
        piece.bytes -= bytes;
    }
    return next;
}

static CpTile *cut_tensor(const CpShardedCopy *tensor, int64_t tile_bytes, CpTile *next)
{
    int64_t data_left = tensor->data_bytes;
    for (int64_t rank = 0; rank < tensor->ranks; rank++) {
        int64_t data = data_left < tensor->shard_bytes ? data_left : tensor->shard_bytes;
        unsigned char *to = tensor->to + rank * tensor->to_stride;
        next = cut((CpTile){to, tensor->from + rank * tensor->from_stride, data}, tensor->cast,
                   tile_bytes, next);
        next = cut((CpTile){to + data, NULL, tensor->shard_bytes - data}, tensor->cast, tile_bytes,
                   next);
        data_left -= data;
    }
    return next;
}

bool cp_plan_make(const CpFsdpCopy *copy, unsigned char *to, const unsigned char *from,
                  int64_t tile_bytes, CpPlan *plan)
{
    size_t count = copy->shapes.count;
    *plan = (CpPlan){
        .cast = copy->cast,
        .tensors = reallocarray(NULL, count, sizeof *plan->tensors),
        .first_tile = calloc(count + 1, sizeof *plan->first_tile),
        .tiles = reallocarray(NULL, cp_plan_most_tiles(copy, tile_bytes), sizeof *plan->tiles)};
    if (!plan->tensors || !plan->first_tile || !plan->tiles)
        return false;

    bool out = copy->direction == CP_COPY_OUT;
    int64_t row_bytes = cp_plan_sizes(copy).written_bytes / copy->ranks;
    int64_t in_row = 0, in_slots = copy->misalignment * copy->element_bytes;
    CpTile *next = plan->tiles;
    for (const CpShape *shape = copy->shapes.items; shape < copy->shapes.items + count; shape++) {
        int64_t shard = shard_elements(copy, *shape), stored_bytes = shard * copy->element_bytes;
        CpShardedCopy tensor = {.to = to + (out ? in_slots : in_row),
                                .from = from + (out ? in_row : in_slots),
                                .to_stride = out ? stored_bytes : row_bytes,
                                .from_stride = out ? row_bytes : stored_bytes,
                                .shard_bytes = shard * written_element_bytes(copy),
                                .data_bytes =
                                    tensor_elements(copy, *shape) * written_element_bytes(copy),
                                .ranks = copy->ranks,
                                .cast = copy->cast};
        in_row += tensor.shard_bytes;
        in_slots += slot_bytes(copy, *shape);
        if (shard == 0)
            continue;
        next = cut_tensor(&tensor, tile_bytes, next);
        plan->tensors[plan->tensor_count++] = tensor;
        plan->first_tile[plan->tensor_count] = next - plan->tiles;
    }
    return true;
}

void cp_plan_free(CpPlan *plan)
{
    free(plan->tensors);
    free(plan->first_tile);
    free(plan->tiles);
    *plan = (CpPlan){0};
}
