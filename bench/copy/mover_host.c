#include "config.h"
#include "bench/copy/mover.h"

#include <string.h>

#include "bench/copy/streaming.h"
#include "bench/copy/vectorise.h"
#include "core/clock.h"

enum {
    STAGE_BYTES = 512, /* little, so that the loads and the stores overlap */
    LINE_BYTES = 64,
};

CP_BODY void convert_as(CpCast cast, void *restrict to, const void *restrict from, int64_t bytes)
{
    int64_t count = bytes / cp_cast_unit_bytes(cast), done = 0;
    for (; done + CP_VECTORISED_BLOCK <= count; done += CP_VECTORISED_BLOCK)
        for (int64_t i = 0; i < CP_VECTORISED_BLOCK; i++)
            cp_cast_unit(cast, to, from, done + i);
    for (; done < count; done++)
        cp_cast_unit(cast, to, from, done);
}

CP_VECTORISED static void convert(CpCast cast, void *restrict to, const void *restrict from,
                                  int64_t bytes)
{
    if (cast == CP_CAST_WIDEN)
        convert_as(CP_CAST_WIDEN, to, from, bytes);
    else
        convert_as(CP_CAST_NARROW, to, from, bytes);
}

static void move_through_cache(CpTile tile, CpCast cast)
{
    if (!tile.from)
        memset(tile.to, 0, (size_t)tile.bytes);
    else if (cast == CP_CAST_NONE)
        memcpy(tile.to, tile.from, (size_t)tile.bytes);
    else
        convert(cast, tile.to, tile.from, tile.bytes);
}

static void move_past_cache(CpTile tile, CpCast cast)
{
    if (tile.from && cast == CP_CAST_NONE) {
        cp_streaming_copy(tile.to, tile.from, (size_t)tile.bytes);
        return;
    }
    _Alignas(LINE_BYTES) unsigned char stage[STAGE_BYTES];
    for (int64_t done = 0, bytes; done < tile.bytes; done += bytes) {
        bytes = STAGE_BYTES - (int64_t)((uintptr_t)(tile.to + done) % LINE_BYTES);
        bytes = bytes < tile.bytes - done ? bytes : tile.bytes - done;
        const unsigned char *from = tile.from ? tile.from + cp_cast_source_bytes(cast, done) : NULL;
        move_through_cache((CpTile){stage, from, bytes}, cast);
        cp_streaming_copy(tile.to + done, stage, (size_t)bytes);
    }
}

/* Its ragged ends take ordinary stores, which would otherwise hold up the streaming ones. */
static void prefetch_ends(CpTile tile)
{
    if ((uintptr_t)tile.to % LINE_BYTES != 0)
        __builtin_prefetch(tile.to, 1);
    if ((uintptr_t)(tile.to + tile.bytes) % LINE_BYTES != 0)
        __builtin_prefetch(tile.to + tile.bytes - 1, 1);
    __builtin_prefetch(tile.from);
}

/* A tensor's own copy sees only its own size, and leaves the choice of stores to libc. The fused
 * one knows whether the whole would stay in the cache. */
static bool run(const CpMove *move, CpMoveMethod method, int64_t iterations, bool warming,
                CpMoveTimes *times, CpError *error)
{
    (void)warming, (void)error;
    const CpPlan *plan = &move->plan;
    const CpTile whole = {move->to.start, move->from.start, move->plain_bytes};
    const CpTile *tiles = method == CP_PLAIN ? &whole : plan->tiles;
    int64_t count = method == CP_PLAIN ? 1 : plan->first_tile[plan->tensor_count];
    CpCast cast = method == CP_PLAIN ? CP_CAST_NONE : plan->cast;
    bool streaming = method != CP_PER_TENSOR && !move->fits_cache;

    int64_t start_ns = cp_clock_now_ns();
    for (; iterations > 0; iterations--) {
        for (int64_t i = 0; i < count; i++) {
            if (streaming && i + 1 < count)
                prefetch_ends(tiles[i + 1]);
            (streaming ? move_past_cache : move_through_cache)(tiles[i], cast);
        }
        if (streaming)
            cp_streaming_finish();
    }
    times->elapsed_ns = times->cpu_ns = cp_clock_now_ns() - start_ns;
    return true;
}

/* Far quicker than the count, which it spares wherever nothing is cast and nothing is wrong. */
static bool is_identical(const CpShardedCopy *tensor, int64_t rank)
{
    return tensor->cast == CP_CAST_NONE && (rank + 1) * tensor->shard_bytes <= tensor->data_bytes &&
           memcmp(tensor->to + rank * tensor->to_stride, tensor->from + rank * tensor->from_stride,
                  (size_t)tensor->shard_bytes) == 0;
}

static bool count_wrong(const CpMove *move, const CpShardedCopy *tensor, int64_t *wrong,
                        CpError *error)
{
    (void)move, (void)error;
    CpShardedCopy rest = *tensor;
    for (int64_t rank = 0; rank < tensor->ranks && is_identical(tensor, rank); rank++) {
        rest.ranks--;
        rest.data_bytes -= rest.shard_bytes;
        rest.to += rest.ranks > 0 ? rest.to_stride : 0;
        rest.from += rest.ranks > 0 ? rest.from_stride : 0;
    }
    *wrong = (int64_t)cp_sharded_wrong_units(rest, 0, 1);
    return true;
}

const CpMover cp_host_mover = {
    .memory = &cp_host_memory, .tile_bytes = 1 << 30, .run = run, .count_wrong = count_wrong};
