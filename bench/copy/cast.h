/* Conversions between bfloat16 and float, on bits, so that the host and a GPU agree exactly. */
#pragma once
#include <stdint.h>

#include "bench/cuda/kernel.h"

typedef enum { CP_CAST_NONE, CP_CAST_WIDEN, CP_CAST_NARROW, CP_CASTS } CpCast;

CP_BODY uint32_t cp_cast_widen(uint32_t bfloat16)
{
    return bfloat16 << 16;
}

/* To the nearest, and ties to even, as PyTorch rounds. Every NaN becomes the quiet one. */
CP_BODY uint32_t cp_cast_narrow(uint32_t single)
{
    uint32_t rounded = (single + 0x7fff + (single >> 16 & 1)) >> 16;
    return (int32_t)(single & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : rounded;
}

/* The bytes that a cast reads in order to write so many. */
CP_BODY int64_t cp_cast_source_bytes(CpCast cast, int64_t written)
{
    return cast == CP_CAST_WIDEN ? written / 2 : cast == CP_CAST_NARROW ? written * 2 : written;
}

/* The fewest bytes that a cast can write. */
CP_BODY int cp_cast_unit_bytes(CpCast cast)
{
    return cast == CP_CAST_WIDEN ? 4 : cast == CP_CAST_NARROW ? 2 : 1;
}

/* Writes unit number `index`. Both sides are aligned as their elements are. */
CP_BODY void cp_cast_unit(CpCast cast, void *to, const void *from, int64_t index)
{
    if (cast == CP_CAST_WIDEN)
        ((uint32_t *)to)[index] = cp_cast_widen(((const uint16_t *)from)[index]);
    else if (cast == CP_CAST_NARROW)
        ((uint16_t *)to)[index] = (uint16_t)cp_cast_narrow(((const uint32_t *)from)[index]);
    else
        ((uint8_t *)to)[index] = ((const uint8_t *)from)[index];
}
