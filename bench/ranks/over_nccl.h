/* What code that calls NCCL itself needs of the NCCL transport. Empty in a build without NCCL. */
#pragma once
#ifdef HAVE_NCCL
#include <nccl.h>

#include "bench/ranks/comm.h"

/* Weak, so that a build can run on an older NCCL than its own. Ask cp_nccl_version() first. */
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 27, 0)
#pragma weak ncclCommWindowRegister
#pragma weak ncclCommWindowDeregister
#endif
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 28, 0)
#pragma weak ncclAlltoAll
#pragma weak ncclGather
#pragma weak ncclScatter
#endif

/* Makes an NCCL call. On failure: false, with the host, the function and the cause. */
#define CP_NCCL(call, error) cp_nccl_succeeded(call, #call, error)
bool cp_nccl_succeeded(ncclResult_t result, const char *call, CpError *error);

/* The library's, as NCCL_VERSION makes it. */
int cp_nccl_library_version(void);

/* The older of the library's and the headers': what can be used. */
int cp_nccl_version(void);
#endif
