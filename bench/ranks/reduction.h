/* The reductions of NCCL, in its order, and then those that only MPI has. */
#pragma once

typedef enum {
    CP_SUM,
    CP_PROD,
    CP_MAX,
    CP_MIN,
    CP_AVG,
    CP_MULSUM, /* a sum of inputs that are first multiplied by CP_MULSUM_FACTOR */
    CP_BAND,
    CP_BOR,
    CP_BXOR,
    CP_LAND,
    CP_LOR,
    CP_LXOR,
    CP_REDUCTION_COUNT,
    CP_NO_REDUCTION = CP_REDUCTION_COUNT,
} CpReduction;

enum { CP_MULSUM_FACTOR = 2 };

#define CP_REDUCTION_NAMES                                                                         \
    "sum", "prod", "max", "min", "avg", "mulsum", "band", "bor", "bxor", "land", "lor", "lxor"
