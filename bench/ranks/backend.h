/* A back end is a transport and the devices that this process drives with it. */
#pragma once
#include "bench/output.h"
#include "bench/ranks/comm.h"
#include "bench/ranks/session.h"

typedef enum {
    CP_BACKEND_AUTO,
    CP_BACKEND_MPI,
    CP_BACKEND_CUDA_MPI,
    CP_BACKEND_NCCL,
} CpBackendKind;

extern const char *const cp_backend_names[]; /* ends with NULL */

typedef struct {
    CpBackendKind kind;
    const CpTransport *transport;
    CpDevice *devices;
    int device_count;
    bool null_stream;
    bool gpu_shared;
    CpError gpu_sharing; /* says where, if so */
} CpBackend;

/* Resolves CP_BACKEND_AUTO, and fails unless the result works on every node. Together. */
bool cp_backend_choose(CpBackendKind *kind, CpError *error);

/* Opens the devices for a `kind`, `device_count` and `null_stream` that are set. They last as long
 * as the process. Together, and all get the same answer. */
bool cp_backend_open(CpBackend *backend, const CpSession *session, CpError *error);

/* Writes the facts and warnings. */
void cp_backend_describe(const CpBackend *backend, CpOutput *output);

/* The bytes that buffers may take on each device: the least in any process. Together. */
bool cp_backend_room(const CpBackend *backend, const CpSession *session, int64_t *bytes,
                     CpError *error);

/* The least free memory on this process's GPUs; 0 on the host. */
bool cp_backend_free_gpu_bytes(const CpBackend *backend, int64_t *bytes, CpError *error);
