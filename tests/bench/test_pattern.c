/* Reduces the checking patterns with the NCCL stand-in's arithmetic, which rounds at every step. */
#include "config.h"

#include <stdlib.h>

#include "bench/ranks/pattern.h"
#include "tests/standins/nccl/internal.h"
#include "tests/unit.h"

enum { COUNT = 8 };

static const int rank_counts[] = {1, 2, 3, 7, 8, 17, 100, 513, 2100};

void cp_standin_misuse(const char *format, ...)
{
    ck_abort_msg("%s", format);
    abort();
}

static CpPattern pattern_for(CpDtype dtype, CpReduction reduction, int ranks)
{
    return (CpPattern){.seed = 7,
                       .dtype = dtype,
                       .element_bytes = cp_dtype_bytes(dtype),
                       .reduction = reduction,
                       .rank = CP_PATTERN_RESULT,
                       .ranks = ranks};
}

static void reduce(CpPattern pattern, uint64_t *result)
{
    size_t elements = (size_t)pattern.ranks * COUNT;
    char *inputs = calloc(elements, (size_t)pattern.element_bytes);
    for (size_t i = 0; i < elements; i++) {
        pattern.rank = (int)(i / COUNT);
        cp_element_store(inputs, pattern.element_bytes, (int64_t)i,
                         cp_pattern_bits(&pattern, (int64_t)(i % COUNT)));
    }
    /* Two, in each type. */
    static const uint64_t two[] = {2,      2,          2,          2,      2,    2,
                                   0x4000, 0x40000000, 1ULL << 62, 0x4000, 0x40, 0x40};
    if (pattern.reduction == CP_MULSUM)
        cp_nccl_multiply((ncclDataType_t)pattern.dtype, inputs, elements, two[pattern.dtype]);
    cp_nccl_reduce(&(CpNcclCall){.comm = &(struct ncclComm){.ranks = pattern.ranks},
                                 .receive = (char *)result,
                                 .count = COUNT,
                                 .type = (ncclDataType_t)pattern.dtype,
                                 .op = (ncclRedOp_t)pattern.reduction},
                   inputs);
    free(inputs);
}

START_TEST(every_reduction_is_exact_at_any_rank_count)
{
    for (int kind = 0; kind < CP_DTYPE_COUNT * (CP_MULSUM + 1); kind++) {
        int dtype = kind % CP_DTYPE_COUNT, reduction = kind / CP_DTYPE_COUNT;
        for (size_t i = 0; i < sizeof rank_counts / sizeof *rank_counts; i++) {
            CpPattern pattern = pattern_for((CpDtype)dtype, (CpReduction)reduction, rank_counts[i]);
            uint64_t result[COUNT];
            reduce(pattern, result);
            for (int at = 0; at < COUNT; at++)
                ck_assert_msg(cp_element_load(result, pattern.element_bytes, at) ==
                                  cp_pattern_bits(&pattern, at),
                              "%s, reduction %d, %d ranks", cp_dtype_name(pattern.dtype), reduction,
                              pattern.ranks);
        }
    }
}
END_TEST

START_TEST(every_rank_contributes_to_a_sum_even_in_fp8)
{
    CpPattern pattern = pattern_for(CP_F8E5M2, CP_SUM, 512);
    for (pattern.rank = 0; pattern.rank < pattern.ranks; pattern.rank++) {
        int at = 0;
        while (at < CP_PATTERN_PERIOD && cp_pattern_bits(&pattern, at) == 0)
            at++;
        ck_assert_int_lt(at, CP_PATTERN_PERIOD);
    }
}
END_TEST

START_TEST(a_chunk_at_the_wrong_offset_or_from_the_wrong_rank_differs)
{
    CpPattern pattern = pattern_for(CP_INT64, CP_NO_REDUCTION, 2), other = pattern;
    pattern.rank = 0;
    other.rank = 1;
    ck_assert(cp_pattern_bits(&pattern, 5) != cp_pattern_bits(&other, 5));
    for (int shift = 0; shift < 40; shift++)
        ck_assert(cp_pattern_bits(&pattern, 5) != cp_pattern_bits(&pattern, 5 + (1LL << shift)));
}
END_TEST

CP_TEST_SUITE("pattern", every_reduction_is_exact_at_any_rank_count,
              every_rank_contributes_to_a_sum_even_in_fp8,
              a_chunk_at_the_wrong_offset_or_from_the_wrong_rank_differs)
