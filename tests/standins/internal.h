/* Shared by the files of the stand-in for libcudart. */
#pragma once
#include <stdint.h>

#include "tests/standins/cudart.h"

enum { CP_STANDIN_MAX_GPUS = 16 };

/* Opens every function: takes the one lock until it returns, and fails where a test asked for it.
 */
#define CP_STANDIN_ENTER                                                                           \
    __attribute__((cleanup(cp_standin_leave))) cudaError_t entry = cp_standin_enter(__func__);     \
    if (entry != cudaSuccess)                                                                      \
    return entry
cudaError_t cp_standin_enter(const char *function);
void cp_standin_leave(const cudaError_t *entry);
void cp_standin_lock(void);
void cp_standin_unlock(void);

/* Keeps `status` for cudaGetLastError, and returns it. */
cudaError_t cp_standin_fail(cudaError_t status);

long cp_standin_setting(const char *variable, long otherwise);
int cp_standin_gpus(void);
int cp_standin_current_device(void);
size_t cp_standin_gpu_bytes(void);

/* Device memory faults when touched, except between these two, which nest. */
void cp_standin_open_memory(void);
void cp_standin_close_memory(void);

/* Queues `work`, which runs only when something waits for it: so a missing wait shows. */
cudaError_t cp_standin_enqueue(cudaStream_t stream, void (*work)(const void *data),
                               const void *data, size_t data_bytes);
bool cp_standin_is_capturing(cudaStream_t stream);
void cp_standin_finish_stream(cudaStream_t stream);
void cp_standin_finish_all(void);

/* Whether a kernel on `device` may use the memory of `owner`. */
bool cp_standin_may_touch(int device, int owner);
void cp_standin_check_pointers(int device, const void *arguments, size_t bytes);
