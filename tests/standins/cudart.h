/* What the stand-in for libcudart offers to other stand-ins. See README.md. */
#pragma once
#include <cuda_runtime_api.h>
#include <stdbool.h>

/* Runs `work` on a copy of `data`, after the stream's earlier work and with device memory
 * readable. That happens before this returns, so `work` may wait for other processes; on a
 * capturing stream it happens in each launch of the graph. */
cudaError_t cp_standin_submit(cudaStream_t stream, void (*work)(const void *data), const void *data,
                              size_t data_bytes);

/* The GPU whose memory holds the whole range, or -1. */
int cp_standin_device_of(const void *start, size_t bytes);

int cp_standin_device_of_stream(cudaStream_t stream);

/* Reports a call that the CUDA manual forbids, and aborts. */
_Noreturn void cp_standin_misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));
