/* Seeded random numbers (SplitMix64): the same on every rank, machine and run. */
#pragma once
#include <stdint.h>

typedef struct {
    uint64_t state; /* the seed; any value will do */
} CpRandom;

/* Scatters the bits of `x`. Different inputs give different outputs. */
static inline uint64_t cp_random_mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
    return x ^ (x >> 31);
}

static inline uint64_t cp_random_next(CpRandom *random)
{
    random->state += 0x9e3779b97f4a7c15ULL;
    return cp_random_mix(random->state);
}

/* From 0 to limit - 1. */
static inline uint64_t cp_random_below(CpRandom *random, uint64_t limit)
{
    return cp_random_next(random) % limit;
}

/* Strictly between 0 and 1. */
static inline double cp_random_unit(CpRandom *random)
{
    return ((double)(cp_random_next(random) >> 12) + 0.5) * 0x1p-52;
}
