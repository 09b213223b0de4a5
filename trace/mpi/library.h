/* The program's MPI library, found at run time. Nothing of MPI is compiled or linked in, so one
 * build serves Open MPI and the MPICH family, and loads into programs that have no MPI. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A pointer in Open MPI and an int in MPICH. On 64-bit Linux both are passed as one word, and the
 * upper half of an int's is rubbish: see cp_mpi_handle. */
typedef uintptr_t CpMpiHandle;

enum { CP_MPI_MAX_STATUS_BYTES = 24, CP_MPI_MAX_VERSION_BYTES = 8192 };

typedef struct {
    CpMpiHandle mask;
    size_t handle_bytes, status_bytes, source_offset;
    const void *in_place, *status_ignore;
    CpMpiHandle world, self, comm_null, type_null, byte;
    CpMpiHandle complete_mask, complete; /* which requests were complete when they were made */
    int proc_null;

    int (*comm_rank)(CpMpiHandle comm, int *rank);
    int (*comm_size)(CpMpiHandle comm, int *ranks);
    int (*comm_test_inter)(CpMpiHandle comm, int *is_inter);
    int (*comm_group)(CpMpiHandle comm, CpMpiHandle *group);
    int (*group_translate_ranks)(CpMpiHandle from, int count, const int *ranks, CpMpiHandle to,
                                 int *translated);
    int (*group_free)(CpMpiHandle *group);
    int (*type_size_x)(CpMpiHandle type, int64_t *bytes);
    int (*get_elements_x)(const void *status, CpMpiHandle type, int64_t *count);
    int (*get_library_version)(char *text, int *length);
} CpMpiLibrary;

extern CpMpiLibrary cp_mpi __attribute__((visibility("hidden")));

/* The definition that the program would have called without us, or NULL. */
void *cp_mpi_find_next(const char *name);

/* Fills in cp_mpi. False for an MPI of another family. */
bool cp_mpi_identify(void);

static inline CpMpiHandle cp_mpi_handle(CpMpiHandle argument)
{
    return argument & cp_mpi.mask;
}

static inline CpMpiHandle cp_mpi_handle_at(const void *array, int index)
{
    return cp_mpi.handle_bytes == sizeof(uint32_t) ? ((const uint32_t *)array)[index]
                                                   : ((const CpMpiHandle *)array)[index];
}

/* From 0 to 2^bits - 1. */
static inline size_t cp_mpi_hash(CpMpiHandle handle, int bits)
{
    return handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

/* A predefined data type or reduction. */
typedef struct {
    CpMpiHandle handle;
    const char *name;
    int64_t bytes;
} CpMpiConstant;

enum { CP_MPI_CONSTANT_BITS = 8 };
extern CpMpiConstant cp_mpi_constants[] __attribute__((visibility("hidden")));

/* For any other handle, one without a name. */
static inline const CpMpiConstant *cp_mpi_constant(CpMpiHandle handle)
{
    const CpMpiConstant *constant = &cp_mpi_constants[cp_mpi_hash(handle, CP_MPI_CONSTANT_BITS)];
    while (constant->name && constant->handle != handle)
        constant++;
    return constant;
}
