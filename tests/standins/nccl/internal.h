/* Shared by the files of the stand-in for libnccl. */
#pragma once
#include <nccl.h>
#include <stdatomic.h>
#include <stdint.h>

#include "tests/standins/cudart.h"

/* nccl.h declares these without prototypes. */
ncclResult_t ncclGroupStart(void); // NOLINT(readability-redundant-declaration)
ncclResult_t ncclGroupEnd(void);   // NOLINT(readability-redundant-declaration)

enum { CP_NCCL_MOST_RANKS = 64, CP_NCCL_PIPE_BYTES = 1 << 16, CP_NCCL_MOST_OPS = 8 };

typedef struct {
    _Atomic uint64_t written, read;
    unsigned char bytes[CP_NCCL_PIPE_BYTES];
} CpNcclPipe;

/* The file that a communicator's ranks share. */
typedef struct {
    _Atomic int attached;
    char gpus[CP_NCCL_MOST_RANKS][160];
    CpNcclPipe pipes[]; /* from * ranks + to */
} CpNcclMeeting;

struct ncclComm {
    int rank, ranks, device;
    int registrations, op_count;
    uint64_t factors[CP_NCCL_MOST_OPS]; /* of the reductions from ncclNumOps on */
    CpNcclMeeting *meeting;
    size_t meeting_bytes;
};

typedef enum { CP_TO_NOBODY, CP_TO_ONE, CP_TO_ALL } CpNcclReach;

/* Any operation: blocks go to some ranks and come from some, to be placed in turn or reduced. */
typedef struct {
    const char *function;
    ncclComm_t comm;
    cudaStream_t stream;
    const char *send;
    char *receive;
    size_t count;
    ncclDataType_t type;
    CpNcclReach to, from;
    int peer;
    bool own_block_for_each, reduces, point_to_point;
    ncclRedOp_t op;
    bool multiplies;
    uint64_t factor;
} CpNcclCall;

/* A group's calls all make progress together. */
void cp_nccl_exchange(const CpNcclCall *calls, size_t count);

size_t cp_nccl_type_bytes(ncclDataType_t type);
void cp_nccl_multiply(ncclDataType_t type, char *elements, size_t count, uint64_t factor);

/* `blocks` holds one for each rank. */
void cp_nccl_reduce(const CpNcclCall *call, const char *blocks);

/* Logs the call, and says whether it should fail. Aborts if it is newer than the version asked. */
bool cp_nccl_enter(const char *function, int since_minor, ncclComm_t comm, size_t count,
                   const void *buffer);

void *cp_nccl_allocate(size_t bytes) __attribute__((returns_nonnull));
