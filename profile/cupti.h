/* How the recorder hands a CUDA program to the library that traces its kernels and copies. */
#pragma once

#define CP_CUPTI_LIBRARY "lib/commsperf/libcommsperf-cupti.so"
#define CP_CUPTI_FOLDER_VARIABLE "COMMSPERF_GPU_TRACE_DIR"

/* The CUDA driver calls this in the library that CUDA_INJECTION64_PATH names. Always returns 1. */
__attribute__((visibility("default"))) int InitializeInjection(void);
