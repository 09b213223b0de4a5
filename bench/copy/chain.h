/* Pointer chasing, on the host and on a GPU: one cycle through a buffer's lines in scrambled order,
 * so that each load waits for the one before and no prefetcher can guess the next. */
#pragma once
#include <stdint.h>

#include "bench/cuda/kernel.h"

/* A GPU's cache line, and the pair of lines that a CPU may fetch together. */
enum { CP_CHAIN_LINK_BYTES = 128 };

typedef struct {
    unsigned char *buffer;
    int64_t links;
} CpChain;

/* The link that is visited after `steps` loads. Each round is one-to-one on the next power of two,
 * and repeating it until the value is in range keeps it so on the links. */
CP_BODY void **cp_chain_link(CpChain chain, int64_t steps)
{
    int bits = 1;
    while (1LL << bits < chain.links)
        bits++;
    uint64_t mask = (1ULL << bits) - 1, x = (uint64_t)(steps % chain.links);
    do {
        for (int round = 0; round < 3; round++) {
            x = (x * 0x9e3779b97f4a7c15ULL + 0x632be59bd9b4e019ULL) & mask;
            x ^= x >> (bits + 1) / 2;
        }
    } while (x >= (uint64_t)chain.links);
    return (void **)(chain.buffer + x * CP_CHAIN_LINK_BYTES);
}

/* Writes every `step`th link from `first`. */
CP_BODY void cp_chain_write(CpChain chain, int64_t first, int64_t step)
{
    for (int64_t i = first; i < chain.links; i += step)
        *cp_chain_link(chain, i) = cp_chain_link(chain, i + 1);
}

typedef struct {
    void **start;
    int64_t untimed_loads, loads;
} CpChase;

typedef struct {
    void **end;
    int64_t elapsed_ns;
} CpChaseResult;

CP_BODY void **cp_chain_follow(void **link, int64_t loads)
{
    for (int64_t i = 0; i < loads; i++) {
        CP_IN_GLOBAL_MEMORY(link);
        link = (void **)*link;
    }
    return link;
}

/* The stores keep the compiler from moving either run of loads past a reading of the clock. */
CP_BODY void cp_chain_chase(CpChase chase, volatile CpChaseResult *result)
{
    void **link = cp_chain_follow(chase.start, chase.untimed_loads);
    result->end = link;
    int64_t start_ns = cp_body_now_ns();
    result->end = cp_chain_follow(link, chase.loads);
    result->elapsed_ns = cp_body_now_ns() - start_ns;
}
