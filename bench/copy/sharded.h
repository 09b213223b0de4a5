/* One tensor's part in a copy between FSDP's tensors and the flat buffer of its collective. The
 * buffer has a row for each rank, and each row holds that rank's shard of every tensor. */
#pragma once
#include "bench/copy/cast.h"

typedef struct {
    unsigned char *to; /* rank 0's shard on each side */
    const unsigned char *from;
    int64_t to_stride, from_stride; /* from one rank's shard to the next */
    int64_t shard_bytes;            /* as written */
    int64_t data_bytes;             /* of all shards, as written; zeros follow */
    int64_t ranks;
    CpCast cast;
} CpShardedCopy;

CP_BODY uint32_t cp_sharded_unit_at(const unsigned char *start, int64_t index, int unit_bytes)
{
    return unit_bytes == 4   ? ((const uint32_t *)start)[index]
           : unit_bytes == 2 ? ((const uint16_t *)start)[index]
                             : start[index];
}

/* Compares every `step`th unit of each shard, from `first`, with its definition. It shares nothing
 * with the tiles that made the copy. A unit is an element, or without a cast a byte. */
CP_BODY uint64_t cp_sharded_wrong_units(CpShardedCopy copy, int64_t first, int64_t step)
{
    int unit_bytes = cp_cast_unit_bytes(copy.cast);
    int64_t shard = copy.shard_bytes / unit_bytes, data = copy.data_bytes / unit_bytes;
    uint64_t wrong = 0;
    for (int64_t rank = 0; rank < copy.ranks; rank++) {
        const unsigned char *to = copy.to + rank * copy.to_stride;
        const unsigned char *from = copy.from + rank * copy.from_stride;
        for (int64_t k = first; k < shard; k += step) {
            uint32_t expected =
                rank * shard + k >= data      ? 0
                : copy.cast == CP_CAST_WIDEN  ? cp_cast_widen(cp_sharded_unit_at(from, k, 2))
                : copy.cast == CP_CAST_NARROW ? cp_cast_narrow(cp_sharded_unit_at(from, k, 4))
                                              : cp_sharded_unit_at(from, k, 1);
            wrong += cp_sharded_unit_at(to, k, unit_bytes) != expected;
        }
    }
    return wrong;
}
