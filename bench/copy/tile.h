/* What one thread of a copy kernel does. A block moves a tile in 16-byte stores, whatever the
 * alignment of its two sides; only the ragged ends go an element at a time. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "bench/copy/cast.h"

enum {
    CP_TILE_THREADS = 256,
    CP_TILE_DEPTH = 4, /* loads that a thread has in flight before its first store */
    CP_VECTOR_BYTES = 16,
    CP_TILE_BYTES = CP_TILE_THREADS * CP_TILE_DEPTH * CP_VECTOR_BYTES,
};

typedef struct {
    unsigned char *to;
    const unsigned char *from; /* NULL writes zeros */
    int64_t bytes;             /* written; on a GPU at most CP_TILE_BYTES */
} CpTile;

typedef struct __attribute__((aligned(16), may_alias)) {
    uint32_t word[4];
} CpVector;

typedef struct __attribute__((aligned(8), may_alias)) {
    uint32_t word[2];
} CpHalfVector;

/* What one stored vector is made from: 2, 4 or 8 words. */
typedef struct {
    uint32_t word[8];
} CpSourceWords;

CP_BODY CpSourceWords cp_tile_load_aligned(const unsigned char *from, int words)
{
    CpSourceWords loaded = {{0}};
    if (words == 2) {
        CpHalfVector half = *(const CpHalfVector *)from;
        loaded.word[0] = half.word[0];
        loaded.word[1] = half.word[1];
    }
    CP_UNROLL
    for (int v = 0; v < words / 4; v++) {
        CpVector vector = ((const CpVector *)from)[v];
        CP_UNROLL
        for (int w = 0; w < 4; w++)
            loaded.word[4 * v + w] = vector.word[w];
    }
    return loaded;
}

/* Reads the aligned words that hold the bytes, and no other, and shifts them into place. */
CP_BODY CpSourceWords cp_tile_load_shifted(const unsigned char *from, int words)
{
    unsigned skew = (unsigned)((uintptr_t)from % 4);
    const uint32_t *aligned = (const uint32_t *)(from - skew);
    CpSourceWords loaded = {{0}};
    uint32_t low = aligned[0];
    CP_UNROLL
    for (int w = 0; w < words; w++) {
        uint32_t high = w + 1 < words || skew ? aligned[w + 1] : 0;
        loaded.word[w] = (uint32_t)(((uint64_t)high << 32 | low) >> (8 * skew));
        low = high;
    }
    return loaded;
}

CP_BODY CpVector cp_tile_convert(CpSourceWords source, CpCast cast)
{
    CpVector vector;
    CP_UNROLL
    for (int w = 0, pair = 0; w < 4; w++, pair += 2)
        vector.word[w] = cast == CP_CAST_WIDEN ? cp_cast_widen(source.word[w / 2] >> (w % 2 * 16))
                         : cast == CP_CAST_NARROW ? cp_cast_narrow(source.word[pair]) |
                                                        cp_cast_narrow(source.word[pair + 1]) << 16
                                                  : source.word[w];
    return vector;
}

CP_BODY void cp_tile_move_vectors(CpVector *to, const unsigned char *from, int count, CpCast cast,
                                  bool aligned, int thread)
{
    int words = (int)cp_cast_source_bytes(cast, CP_VECTOR_BYTES) / 4;
    CpSourceWords loaded[CP_TILE_DEPTH] = {{{0}}};
    CP_UNROLL
    for (int d = 0; d < CP_TILE_DEPTH; d++) {
        int64_t i = thread + d * CP_TILE_THREADS;
        if (i < count)
            loaded[d] = aligned ? cp_tile_load_aligned(from + i * 4 * words, words)
                                : cp_tile_load_shifted(from + i * 4 * words, words);
    }
    CP_UNROLL
    for (int d = 0; d < CP_TILE_DEPTH; d++) {
        int64_t i = thread + d * CP_TILE_THREADS;
        if (i < count)
            to[i] = cp_tile_convert(loaded[d], cast);
    }
}

/* The bytes before the first whole vector of the destination, the vectors, and the rest. */
typedef struct {
    int head_bytes, vectors, tail_start, tail_bytes;
} CpTileParts;

CP_BODY CpTileParts cp_tile_parts(CpTile tile)
{
    int bytes = (int)tile.bytes, to_boundary = (int)(-(uintptr_t)tile.to % CP_VECTOR_BYTES);
    CpTileParts parts;
    parts.head_bytes = to_boundary < bytes ? to_boundary : bytes;
    parts.vectors = (bytes - parts.head_bytes) / CP_VECTOR_BYTES;
    parts.tail_start = parts.head_bytes + parts.vectors * CP_VECTOR_BYTES;
    parts.tail_bytes = bytes - parts.tail_start;
    return parts;
}

CP_BODY void cp_tile_clear(CpTile tile, int thread)
{
    CpTileParts parts = cp_tile_parts(tile);
    CpVector zero = {{0}};
    for (int i = thread; i < parts.vectors; i += CP_TILE_THREADS)
        ((CpVector *)(tile.to + parts.head_bytes))[i] = zero;
    if (thread < parts.head_bytes)
        tile.to[thread] = 0;
    if (thread < parts.tail_bytes)
        tile.to[parts.tail_start + thread] = 0;
}

/* `cast` is a constant, so that each kernel holds its own case alone. */
CP_BODY void cp_tile_move(CpTile tile, CpCast cast, int thread)
{
    CpTileParts parts = cp_tile_parts(tile);
    CpVector *to = (CpVector *)(tile.to + parts.head_bytes);
    const unsigned char *from = tile.from + cp_cast_source_bytes(cast, parts.head_bytes);
    if (thread < parts.vectors) {
        if ((uintptr_t)from % (cast == CP_CAST_WIDEN ? sizeof(CpHalfVector) : sizeof *to) == 0)
            cp_tile_move_vectors(to, from, parts.vectors, cast, true, thread);
        else
            cp_tile_move_vectors(to, from, parts.vectors, cast, false, thread);
    }
    int unit = cp_cast_unit_bytes(cast);
    if (thread < parts.head_bytes / unit)
        cp_cast_unit(cast, tile.to, tile.from, thread);
    if (thread < parts.tail_bytes / unit)
        cp_cast_unit(cast, tile.to, tile.from, parts.tail_start / unit + thread);
}
