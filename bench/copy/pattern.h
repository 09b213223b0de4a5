/* The data that copies carry, on the host and on a GPU: each word depends on where it lies. */
#pragma once
#include <stdint.h>

#include "bench/cuda/kernel.h"

/* Some words of a buffer. The first `true_bytes` hold the pattern and the rest its inverse, so a
 * byte that a copy misses and a byte that it writes past its end both show. */
typedef struct {
    uint64_t *buffer;
    int64_t first_word, words, true_bytes;
} CpPattern;

CP_BODY uint64_t cp_pattern_true_word(int64_t position)
{
    uint64_t word = (uint64_t)(position + 1) * 0x9e3779b97f4a7c15ULL;
    return word ^ word >> 29;
}

CP_BODY uint64_t cp_pattern_word(CpPattern pattern, int64_t index)
{
    uint64_t word = cp_pattern_true_word(pattern.first_word + index);
    int64_t true_bytes = pattern.true_bytes - 8 * index;
    if (true_bytes >= 8)
        return word;
    return true_bytes <= 0 ? ~word : word ^ (~0ULL << (8 * true_bytes));
}

/* These two take every `step`th word from `first`. */
CP_BODY void cp_pattern_write(CpPattern pattern, int64_t first, int64_t step)
{
    for (int64_t i = first; i < pattern.words; i += step)
        pattern.buffer[pattern.first_word + i] = cp_pattern_word(pattern, i);
}

CP_BODY uint64_t cp_pattern_wrong_bytes(CpPattern pattern, int64_t first, int64_t step)
{
    uint64_t wrong = 0;
    for (int64_t i = first; i < pattern.words; i += step) {
        uint64_t flipped = pattern.buffer[pattern.first_word + i] ^ cp_pattern_word(pattern, i);
        for (; flipped; flipped >>= 8)
            wrong += (flipped & 0xff) != 0;
    }
    return wrong;
}
