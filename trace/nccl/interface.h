/* NCCL's profiler plugin interface, versions 1 to 6: only the parts that the plugin touches have
 * names. tests/trace/layouts.c checks them against NCCL's headers. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    CP_NCCL_GROUP = 1 << 0,
    CP_NCCL_COLL = 1 << 1,
    CP_NCCL_P2P = 1 << 2,
    CP_NCCL_PROXY_OP = 1 << 3,
    CP_NCCL_PROXY_STEP = 1 << 4,
    CP_NCCL_PROXY_CTRL = 1 << 5,
    CP_NCCL_KERNEL_CH = 1 << 6,
    CP_NCCL_GROUP_API = 1 << 8,
    CP_NCCL_COLL_API = 1 << 9,
    CP_NCCL_P2P_API = 1 << 10,
    CP_NCCL_CE_COLL = 1 << 12,
};

enum {
    CP_NCCL_OP_SEND_POSTED = 0,
    CP_NCCL_STEP_SEND_GPU_WAIT = 8,
    CP_NCCL_STEP_SEND_WAIT = 9,
    CP_NCCL_STEP_RECV_WAIT = 10,
    CP_NCCL_STEP_RECV_FLUSH_WAIT = 11,
    CP_NCCL_STEP_RECV_GPU_WAIT = 12,
    CP_NCCL_OP_IN_PROGRESS = 19,
    CP_NCCL_STEP_SEND_PEER_WAIT = 20,
    CP_NCCL_KERNEL_CH_STOP = 22,
};

typedef struct {
    pid_t pid;
    uint8_t channel;
    int peer, steps, chunk_bytes, is_send;
} CpNcclProxyOp;

typedef struct {
    uint8_t channel;
    uint64_t gpu_ns; /* from version 4 */
} CpNcclKernelCh;

/* What every version has in the same place. */
#define CP_NCCL_SHARED_MEMBERS                                                                     \
    CpNcclProxyOp proxy_op;                                                                        \
    int step;                                                                                      \
    CpNcclKernelCh kernel_ch

typedef struct {
    uint8_t type;
    void *parent;
    int rank;
    union {
        struct {
            const char *comm_name;
            uint64_t comm_id, seq;
            uint8_t func;
            const void *send_buffer, *receive_buffer;
            size_t count;
            int root;
            uint8_t dtype;
            uint32_t op;
            size_t traffic_bytes;
            uint8_t channels, warps, algorithm, protocol;
            int is_collnet, is_nvls;
        } coll;
        struct {
            const char *comm_name;
            uint64_t comm_id;
            uint8_t func;
            void *buffer;
            uint8_t dtype;
            size_t count;
            int peer;
        } p2p;
        CP_NCCL_SHARED_MEMBERS;
    };
} CpNcclEventV1;

typedef struct {
    const char *comm_name;
    uint64_t comm_id;
    const char *func;
    void *buffer;
    const char *dtype;
    size_t count;
    int peer;
} CpNcclP2pV2;

#define CP_NCCL_COLL_HEAD                                                                          \
    uint64_t seq;                                                                                  \
    const char *func;                                                                              \
    const void *send_buffer, *receive_buffer;                                                      \
    size_t count;                                                                                  \
    int root;                                                                                      \
    const char *dtype

#define CP_NCCL_COLL_CHOICE                                                                        \
    uint8_t channels, warps;                                                                       \
    const char *algorithm, *protocol

typedef struct {
    uint8_t type;
    void *parent;
    int rank;
    union {
        struct {
            const char *comm_name;
            uint64_t comm_id;
            CP_NCCL_COLL_HEAD;
            size_t traffic_bytes;
            CP_NCCL_COLL_CHOICE;
        } coll;
        CpNcclP2pV2 p2p;
        CP_NCCL_SHARED_MEMBERS;
    };
} CpNcclEventV2;

typedef struct {
    uint8_t type;
    void *parent;
    int rank;
    union {
        struct {
            const char *comm_name;
            uint64_t comm_id;
            CP_NCCL_COLL_HEAD;
            CP_NCCL_COLL_CHOICE;
        } coll;
        CpNcclP2pV2 p2p;
        CP_NCCL_SHARED_MEMBERS;
    };
} CpNcclEventV3;

#define CP_NCCL_P2P_V4                                                                             \
    const char *func;                                                                              \
    void *buffer;                                                                                  \
    const char *dtype;                                                                             \
    size_t count;                                                                                  \
    int peer;                                                                                      \
    uint8_t channels

typedef struct {
    uint8_t type;
    void *parent;
    int rank;
    union {
        struct {
            CP_NCCL_COLL_HEAD;
            CP_NCCL_COLL_CHOICE;
        } coll;
        struct {
            CP_NCCL_P2P_V4;
        } p2p;
        CP_NCCL_SHARED_MEMBERS;
    };
} CpNcclEventV4;

/* Version 6 too, which adds only `ce_coll` and its children. */
typedef struct {
    uint64_t type;
    void *parent;
    int rank;
    union {
        struct {
            CP_NCCL_COLL_HEAD;
            CP_NCCL_COLL_CHOICE;
            void *group;
        } coll;
        struct {
            CP_NCCL_P2P_V4;
            void *group;
        } p2p;
        struct {
            const char *func;
            size_t count;
            const char *dtype;
            int root;
            void *stream;
            bool graph_captured;
        } coll_api;
        struct {
            CP_NCCL_COLL_HEAD;
        } ce_coll;
        CP_NCCL_SHARED_MEMBERS;
    };
} CpNcclEventV5;

typedef union {
    size_t transferred_bytes; /* of a step, from version 4 */
    uint64_t gpu_ns;
    char room[16];
} CpNcclState;

typedef void CpNcclLogger(int level, unsigned long flags, const char *file, int line,
                          const char *format, ...);

/* Each function returns 0 for success. */
typedef struct {
    const char *name;
    union {
        int (*v1)(void **context, int *mask);
        int (*v4)(void **context, int *mask, const char *comm_name, uint64_t comm_id, int nodes,
                  int ranks, int rank, CpNcclLogger *log);
        int (*v5)(void **context, uint64_t comm_id, int *mask, const char *comm_name, int nodes,
                  int ranks, int rank, CpNcclLogger *log);
    } init;
    int (*start_event)(void *context, void **handle, void *event);
    int (*stop_event)(void *handle);
    int (*record_state)(void *handle, int state, CpNcclState *arguments);
    int (*finalize)(void *context);
} CpNcclProfiler;
