/* The values that checks send and expect, as a function of the index, for the host and the GPU.
 *
 * Every partial result of a reduction is exact in its type, whatever the order and the number of
 * ranks. So results are compared bit for bit, and no tolerance can hide a flipped bit. */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "bench/cuda/kernel.h"
#include "bench/ranks/reduction.h"
#include "core/dtype.h"

enum {
    CP_PATTERN_RESULT = -1,
    /* Lets the host copy and compare whole periods. A prime, so that a misplaced chunk shows. */
    CP_PATTERN_PERIOD = 16381,
};

typedef struct {
    uint64_t seed;
    int64_t first; /* the index of the first element */
    CpDtype dtype;
    int element_bytes;
    CpReduction reduction;
    int rank; /* whose input this is, or CP_PATTERN_RESULT for the reduction of all */
    int ranks;
    bool inverted; /* every bit is wrong: for memory that the operation must overwrite */
} CpPattern;

/* An integer has no exponent, and its mantissa is all the bits but the top two. */
typedef struct {
    int exponent_bits, mantissa_bits;
} CpFormat;

CP_BODY CpFormat cp_format_of(CpDtype dtype)
{
    CpFormat format;
    format.exponent_bits = dtype == CP_DOUBLE                          ? 11
                           : dtype == CP_FLOAT || dtype == CP_BFLOAT16 ? 8
                           : dtype == CP_HALF || dtype == CP_F8E5M2    ? 5
                           : dtype == CP_F8E4M3                        ? 4
                                                                       : 0;
    int bits = dtype == CP_INT64 || dtype == CP_UINT64 || dtype == CP_DOUBLE  ? 64
               : dtype == CP_INT32 || dtype == CP_UINT32 || dtype == CP_FLOAT ? 32
               : dtype == CP_HALF || dtype == CP_BFLOAT16                     ? 16
                                                                              : 8;
    format.mantissa_bits = format.exponent_bits ? bits - 1 - format.exponent_bits : bits - 3;
    return format;
}

/* The bits of the floating-point number nearest to `value`, which is not negative. */
CP_BODY uint64_t cp_format_round(CpFormat format, double value, double *rounded)
{
    int lowest = 2 - (1 << (format.exponent_bits - 1)), exponent;
    frexp(value, &exponent);
    exponent = value > 0 && exponent - 1 > lowest ? exponent - 1 : lowest;
    double steps = rint(ldexp(value, format.mantissa_bits - exponent));
    *rounded = ldexp(steps, exponent - format.mantissa_bits);
    return ((uint64_t)(exponent - lowest) << format.mantissa_bits) + (uint64_t)steps;
}

CP_BODY uint64_t cp_format_encode(CpFormat format, uint64_t whole)
{
    double rounded;
    return format.exponent_bits ? cp_format_round(format, (double)whole, &rounded) : whole;
}

CP_BODY uint64_t cp_pattern_hash(uint64_t x, uint64_t salt)
{
    x += (salt + 1) * 0x9e3779b97f4a7c15ULL;
    for (int round = 0; round < 2; round++)
        x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93ULL;
    return x ^ (x >> 32);
}

/* One element of a reduction. Its `place` counts from a rank that differs between elements. */
typedef struct {
    uint64_t a, b;  /* random, and the same in all ranks */
    uint64_t limit; /* every whole number up to this is exact */
    uint64_t place, ranks;
    bool result;
} CpDraw;

/* As many ranks contribute as the type can count. */
CP_BODY uint64_t cp_pattern_sum(CpDraw draw)
{
    uint64_t half = draw.limit / 2, givers = draw.ranks < half ? draw.ranks : half;
    uint64_t each = 1 + draw.a % (half / givers), extra = draw.b % half;
    if (draw.result)
        return givers * each + extra;
    return (draw.place < givers ? each : 0) + (draw.place == 0 ? extra : 0);
}

CP_BODY uint64_t cp_pattern_extreme(CpDraw draw, bool largest)
{
    uint64_t half = draw.limit / 2;
    bool wins = draw.result || draw.place == 0;
    return 1 + (wins ? draw.a : cp_pattern_hash(draw.b, draw.place)) % half +
           (wins == largest ? half : 0);
}

/* Two ranks give a value each, and the rest the reduction's identity. */
CP_BODY uint64_t cp_pattern_pair(CpDraw draw, CpReduction reduction)
{
    uint64_t mask = reduction >= CP_LAND ? 1 : draw.limit - 1;
    bool is_prod = reduction == CP_PROD, is_and = reduction == CP_BAND || reduction == CP_LAND;
    uint64_t identity = is_prod ? 1 : is_and ? mask : 0;
    uint64_t a = is_prod ? 2 + draw.a % 2 : draw.a & mask;
    uint64_t b = draw.ranks == 1 ? identity : is_prod ? 2 : draw.b & mask;
    if (!draw.result)
        return draw.place == 0 ? a : draw.place == 1 ? b : identity;
    return is_prod                                      ? a * b
           : is_and                                     ? a & b
           : reduction == CP_BOR || reduction == CP_LOR ? a | b
                                                        : a ^ b;
}

/* NCCL multiplies each input by 1/ranks, rounded to the type. One power of two keeps that exact. */
CP_BODY uint64_t cp_pattern_float_average(CpDraw draw, CpFormat format)
{
    uint64_t value = 1ULL << draw.a % 4;
    if (!draw.result)
        return cp_format_encode(format, draw.place == 0 ? value : 0);
    double share = 1.0 / (double)draw.ranks;
    cp_format_round(format, format.exponent_bits == 11 ? share : (double)(float)share, &share);
    return cp_format_round(format, share * (double)value, &share);
}

CP_BODY uint64_t cp_pattern_reduced(const CpPattern *pattern, uint64_t random)
{
    CpFormat format = cp_format_of(pattern->dtype);
    CpDraw draw;
    draw.a = cp_pattern_hash(random, 1);
    draw.b = cp_pattern_hash(random, 2);
    draw.limit = 2ULL << format.mantissa_bits;
    draw.ranks = (uint64_t)pattern->ranks;
    draw.result = pattern->rank == CP_PATTERN_RESULT;
    draw.place = draw.result ? 0 : (random % draw.ranks + (uint64_t)pattern->rank) % draw.ranks;
    switch (pattern->reduction) {
    case CP_SUM:
        return cp_format_encode(format, cp_pattern_sum(draw));
    case CP_MULSUM:
        draw.limit /= CP_MULSUM_FACTOR;
        return cp_format_encode(format,
                                cp_pattern_sum(draw) * (draw.result ? CP_MULSUM_FACTOR : 1));
    case CP_AVG:
        return format.exponent_bits ? cp_pattern_float_average(draw, format)
                                    : cp_pattern_sum(draw) / (draw.result ? draw.ranks : 1);
    case CP_MAX:
    case CP_MIN:
        return cp_format_encode(format, cp_pattern_extreme(draw, pattern->reduction == CP_MAX));
    default:
        return cp_format_encode(format, cp_pattern_pair(draw, pattern->reduction));
    }
}

/* The bits of the element at `offset` from the pattern's first. */
CP_BODY uint64_t cp_pattern_bits(const CpPattern *pattern, int64_t offset)
{
    uint64_t random =
        cp_pattern_hash(pattern->seed, (uint64_t)((pattern->first + offset) % CP_PATTERN_PERIOD));
    uint64_t bits = pattern->reduction == CP_NO_REDUCTION
                        ? cp_pattern_hash(random, (uint64_t)pattern->rank)
                        : cp_pattern_reduced(pattern, random);
    return (pattern->inverted ? ~bits : bits) & (~0ULL >> (64 - 8 * pattern->element_bytes));
}

CP_BODY void cp_element_store(void *elements, int bytes, int64_t index, uint64_t bits)
{
    if (bytes == 1)
        ((uint8_t *)elements)[index] = (uint8_t)bits;
    else if (bytes == 2)
        ((uint16_t *)elements)[index] = (uint16_t)bits;
    else if (bytes == 4)
        ((uint32_t *)elements)[index] = (uint32_t)bits;
    else
        ((uint64_t *)elements)[index] = bits;
}

CP_BODY uint64_t cp_element_load(const void *elements, int bytes, int64_t index)
{
    return bytes == 1   ? ((const uint8_t *)elements)[index]
           : bytes == 2 ? ((const uint16_t *)elements)[index]
           : bytes == 4 ? ((const uint32_t *)elements)[index]
                        : ((const uint64_t *)elements)[index];
}

/* Arithmetic that touches no memory and cannot be shortened: the computing in --overlap. */
CP_BODY float cp_busy_work(int64_t units)
{
    float x = 2;
    for (int64_t i = 0; i < units; i++)
        x = x * 0.999F + 0.5F;
    return x;
}
