/* Reductions in each type, written apart from the benchmarks' patterns so as to test those. */
#include "config.h"
#include "tests/standins/nccl/internal.h"

#include <math.h>
#include <string.h>

/* By NCCL's numbers. */
static const struct {
    int bytes, fraction_bits;
    bool is_signed;
} types[] = {{1, 0, true},  {1, 0, false}, {4, 0, true},  {4, 0, false},
             {8, 0, true},  {8, 0, false}, {2, 10, true}, {4, 23, true},
             {8, 52, true}, {2, 7, true},  {1, 3, true},  {1, 2, true}};

size_t cp_nccl_type_bytes(ncclDataType_t type)
{
    if ((size_t)type >= sizeof types / sizeof *types)
        cp_standin_misuse("there is no NCCL type %d", type);
    return (size_t)types[type].bytes;
}

static uint64_t sign_of(ncclDataType_t type)
{
    return 1ULL << (8 * types[type].bytes - 1);
}

/* Infinities and NaNs of the narrow types come out as large numbers, which is good enough. */
static double decode(ncclDataType_t type, uint64_t bits)
{
    if (type == ncclFloat64)
        return (union {
                   uint64_t bits;
                   double value;
               }){bits}
            .value;
    if (type == ncclFloat32)
        return (union {
                   uint32_t bits;
                   float value;
               }){(uint32_t)bits}
            .value;
    uint64_t one = 1ULL << types[type].fraction_bits, magnitude = bits & (sign_of(type) - 1);
    int exponent = (int)(magnitude / one), bias = (int)(sign_of(type) / one / 2 - 1);
    double fraction = (double)(magnitude % one) / (double)one;
    double value = exponent ? ldexp(1 + fraction, exponent - bias) : ldexp(fraction, 1 - bias);
    return bits & sign_of(type) ? -value : value;
}

static uint64_t encode(ncclDataType_t type, double value)
{
    if (type == ncclFloat64)
        return (union {
                   double value;
                   uint64_t bits;
               }){value}
            .bits;
    if (type == ncclFloat32)
        return (union {
                   float value;
                   uint32_t bits;
               }){(float)value}
            .bits;
    uint64_t below = 0;
    for (uint64_t bit = sign_of(type) / 2; bit; bit /= 2)
        if (decode(type, below | bit) <= fabs(value))
            below |= bit;
    double beyond_middle = 2 * fabs(value) - decode(type, below) - decode(type, below + 1);
    bool up = below + 1 < sign_of(type) && (beyond_middle > 0 || (beyond_middle == 0 && below % 2));
    return (below + up) | (value < 0 ? sign_of(type) : 0);
}

static uint64_t apply(ncclDataType_t type, ncclRedOp_t op, uint64_t a, uint64_t b)
{
    if (types[type].fraction_bits) {
        double x = decode(type, a), y = decode(type, b);
        return encode(type, op == ncclProd  ? x * y
                            : op == ncclMax ? fmax(x, y)
                            : op == ncclMin ? fmin(x, y)
                                            : x + y);
    }
    uint64_t flip = types[type].is_signed ? sign_of(type) : 0;
    if (op == ncclMax || op == ncclMin)
        return ((a ^ flip) > (b ^ flip)) == (op == ncclMax) ? a : b;
    return (op == ncclProd ? a * b : a + b) & (2 * sign_of(type) - 1);
}

static uint64_t load(ncclDataType_t type, const char *elements, size_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, elements + index * (size_t)types[type].bytes, (size_t)types[type].bytes);
    return bits;
}

static void store(ncclDataType_t type, char *elements, size_t index, uint64_t bits)
{
    memcpy(elements + index * (size_t)types[type].bytes, &bits, (size_t)types[type].bytes);
}

void cp_nccl_multiply(ncclDataType_t type, char *elements, size_t count, uint64_t factor)
{
    for (size_t i = 0; i < count; i++)
        store(type, elements, i,
              apply(type, ncclProd, load(type, elements, i), load(type, (const char *)&factor, 0)));
}

void cp_nccl_reduce(const CpNcclCall *call, const char *blocks)
{
    ncclDataType_t type = call->type;
    size_t ranks = (size_t)call->comm->ranks;
    bool scales = call->op == ncclAvg && types[type].fraction_bits;
    double share = 1.0 / (double)ranks;
    uint64_t scale = scales ? encode(type, type == ncclFloat64 ? share : (float)share) : 0;
    for (size_t i = 0; i < call->count; i++) {
        uint64_t total = 0;
        for (size_t rank = 0; rank < ranks; rank++) {
            uint64_t bits = load(type, blocks, rank * call->count + i);
            bits = scales ? apply(type, ncclProd, bits, scale) : bits;
            total = rank ? apply(type, call->op, total, bits) : bits;
        }
        store(type, call->receive, i, call->op == ncclAvg && !scales ? total / ranks : total);
    }
}
