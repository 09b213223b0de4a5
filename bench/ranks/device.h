/* Where a rank's buffers lie: host memory or one GPU. On a GPU, calls queue work on its stream. */
#pragma once
#include <stddef.h>

#include "bench/ranks/pattern.h"
#include "core/error.h"

typedef struct CpDevice CpDevice;

typedef struct {
    bool (*allocate)(CpDevice *device, int64_t bytes, char **buffer, CpError *error);
    void (*release)(CpDevice *device, char *buffer); /* Accepts NULL. */
    bool (*set)(CpDevice *device, char *buffer, int byte, int64_t bytes, CpError *error);
    bool (*copy)(CpDevice *device, char *to, const char *from, int64_t bytes, CpError *error);
    bool (*fill)(CpDevice *device, char *elements, int64_t count, const CpPattern *pattern,
                 CpError *error);
    /* Waits, and adds the count of elements that differ from the pattern to `wrong`. */
    bool (*compare)(CpDevice *device, const char *elements, int64_t count, const CpPattern *pattern,
                    int64_t *wrong, CpError *error);
    /* Does cp_busy_work beside whatever is queued, and returns when that work is done. */
    bool (*compute)(CpDevice *device, int64_t units, CpError *error);
    bool (*wait)(CpDevice *device, CpError *error);
} CpDeviceOps;

enum { CP_DEVICE_SCRATCH_BYTES = 256 };

struct CpDevice {
    const CpDeviceOps *ops;
    char *scratch; /* for acknowledgements and counts */
    int gpu;       /* CUDA's number; the rest is for a GPU only, and this is -1 otherwise */
    char name[256], bus_id[20], cuda_version[16], driver_version[32];
    int multiprocessors, generation; /* the major compute capability */
    struct CUstream_st *stream, *compute_stream;
};

bool cp_device_open_host(CpDevice *device, CpError *error);

#ifdef HAVE_CUDA
bool cp_device_open_gpu(CpDevice *device, int gpu, bool null_stream, CpError *error);
bool cp_device_free_bytes(CpDevice *device, int64_t *bytes, CpError *error);
#endif
