#include "config.h"
#include "core/dtype.h"

#include <strings.h>

static const struct {
    const char *names[3];
    int bytes;
} dtypes[CP_DTYPE_COUNT] = {
    [CP_INT8] = {{"int8", "ncclInt8", "i8"}, 1},
    [CP_UINT8] = {{"uint8", "ncclUint8", "u8"}, 1},
    [CP_INT32] = {{"int32", "ncclInt32", "i32"}, 4},
    [CP_UINT32] = {{"uint32", "ncclUint32", "u32"}, 4},
    [CP_INT64] = {{"int64", "ncclInt64", "i64"}, 8},
    [CP_UINT64] = {{"uint64", "ncclUint64", "u64"}, 8},
    [CP_HALF] = {{"half", "ncclFloat16", "fp16"}, 2},
    [CP_FLOAT] = {{"float", "ncclFloat32", "fp32"}, 4},
    [CP_DOUBLE] = {{"double", "ncclFloat64", "fp64"}, 8},
    [CP_BFLOAT16] = {{"bfloat16", "ncclBfloat16", "bf16"}, 2},
    [CP_F8E4M3] = {{"f8e4m3", "ncclFloat8e4m3", "fp8e4m3"}, 1},
    [CP_F8E5M2] = {{"f8e5m2", "ncclFloat8e5m2", "fp8e5m2"}, 1},
};

const char *cp_dtype_name(CpDtype dtype)
{
    return dtypes[dtype].names[0];
}

int cp_dtype_bytes(CpDtype dtype)
{
    return dtypes[dtype].bytes;
}

CpDtype cp_dtype_find(const char *name)
{
    for (int dtype = 0; dtype < CP_DTYPE_COUNT; dtype++)
        for (int i = 0; i < 3; i++)
            if (strcasecmp(name, dtypes[dtype].names[i]) == 0)
                return (CpDtype)dtype;
    return CP_DTYPE_UNKNOWN;
}
