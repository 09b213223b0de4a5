/* Element types, named as nccl-tests names them and numbered as NCCL numbers them. */
#pragma once

typedef enum {
    CP_INT8,
    CP_UINT8,
    CP_INT32,
    CP_UINT32,
    CP_INT64,
    CP_UINT64,
    CP_HALF,
    CP_FLOAT,
    CP_DOUBLE,
    CP_BFLOAT16,
    CP_F8E4M3,
    CP_F8E5M2,
    CP_DTYPE_COUNT,
    CP_DTYPE_UNKNOWN = CP_DTYPE_COUNT,
} CpDtype;

const char *cp_dtype_name(CpDtype dtype);
int cp_dtype_bytes(CpDtype dtype);

/* Takes nccl-tests' name ("half"), NCCL's ("ncclFloat16") or the short one ("fp16"). */
CpDtype cp_dtype_find(const char *name);
