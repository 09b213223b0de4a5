/* What a program's threads share with the writer thread. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/measurement.h"

/* For a value that one thread writes at a time, and that orders nothing else. */
#define CP_PEEK(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)
#define CP_POKE(atomic, value) atomic_store_explicit(&(atomic), (value), memory_order_relaxed)
/* What a thread wrote before it published a value is seen by the one that acquires it. */
#define CP_ACQUIRE(atomic) atomic_load_explicit(&(atomic), memory_order_acquire)
#define CP_PUBLISH(atomic, value) atomic_store_explicit(&(atomic), (value), memory_order_release)

typedef enum {
    CP_COMM_FREE,
    CP_COMM_CLAIMED, /* its identity is not known yet */
    CP_COMM_LIVE,
    CP_COMM_CLOSED,
} CpCommState;

/* One rank of one communicator. */
typedef struct {
    _Atomic int64_t entered, messages; /* collectives and p2p operations so far */
    _Atomic CpCommState state;
    int rank, ranks, nodes; /* the last two are 0 if unknown */
    int interface;          /* NCCL's profiler version */
    uint64_t id;
    char name[64];

    /* The writer's own. */
    struct {
        _Alignas(64) uint64_t serial; /* tells a reused CpTracedComm from its former self */
        uint64_t declared_epoch;
        int64_t declared_entered, entered;
        bool closing;
        int open, listed[2];
        /* For the judge. */
        uint64_t newest_started;
        int64_t running_seen_ns, gpu_offset_ns, gpu_offset_seen_ns;
    } writer;
} CpTracedComm;

typedef enum {
    CP_EVENT_COLLECTIVE,
    CP_EVENT_P2P,
    CP_EVENT_GROUP,
    CP_EVENT_PROXY,
    CP_EVENT_STEP,
} CpEventKind;

enum { CP_NO_PEER = -1 };

/* What repeats from one operation to the next. The texts must be literals: the hot path stores
 * them as the library spelled them, and the writer translates each shape once. No padding, so
 * that shapes compare as bytes. */
typedef struct {
    CpTracedComm *comm;
    const char *name, *dtype;
    const char *method; /* NCCL's algorithm, MPI's reduction, or a detail's parent */
    const char *protocol;
    int64_t count;
    int32_t peer;     /* or the root */
    uint8_t kind;     /* a CpEventKind */
    uint8_t channels; /* for a proxy operation or step: which one */
    bool in_bytes;    /* `count` is not in elements */
    bool whole;       /* `count` is never one rank's share */
} CpShape;

typedef enum {
    CP_EVENT_CLAIMED, /* not filled in yet */
    CP_EVENT_QUEUED,
    CP_EVENT_RUNNING,
    CP_EVENT_DONE,
    CP_EVENT_DISCARDED,
    CP_EVENT_ANNOUNCED, /* NCCL: called, but not launched yet */
} CpEventState;

typedef struct {
    _Alignas(128) CpShape shape;
    int64_t seq;
    int64_t position; /* among the communicator's collectives; for a step, its number */
    int64_t entered_ns;
    _Atomic CpEventState state;
    _Atomic uint32_t generation; /* grows whenever the writer takes the event back */
    union {
        struct {
            int64_t ended_ns; /* CP_NO_INTEGER if the program gave the request up */
            int64_t blocked_ns, received_bytes;
            int32_t source;
            bool receives, requested;
        } mpi;
        struct {
            _Atomic int64_t first_ns, last_ns;
            _Atomic int64_t extra; /* see trace/nccl/events.c */
            _Atomic uint32_t started;
            _Atomic uint16_t stopped;
            _Atomic bool transferring;
            CpTracedComm *_Atomic announcer;
        } nccl;
    };
} CpTracedEvent;
_Static_assert(sizeof(CpTracedEvent) == 128, "an event fills two cache lines");

/* The writer's memory of an unfinished event. */
typedef struct {
    CpTracedEvent *event;
    uint64_t serial;   /* grows in order of entry */
    uint32_t activity; /* the judge changes it to restart `since_ns` */
    int64_t since_ns;
    bool running, listable;
} CpWatch;

typedef struct {
    int64_t now_ns;
    bool crowded; /* free events are running out */
    bool last;    /* the process is ending */
} CpPass;

typedef enum {
    CP_VERDICT_PENDING, /* there is nothing to say of it yet */
    CP_VERDICT_QUEUED,
    CP_VERDICT_RUNNING,
    CP_VERDICT_FINISHED,
    CP_VERDICT_ABANDONED, /* its communicator went away under it */
    CP_VERDICT_DISCARDED,
    CP_VERDICT_LOST,
} CpVerdict;

typedef struct {
    CpShape shape;
    const char *timing;
    int64_t start_ns, duration_ns, blocked_ns; /* the last two may be CP_NO_INTEGER */
} CpOutcome;

/* Says what has become of an event, on the writer thread, and fills in the outcome of a finished
 * one. Each pass offers the events in order of entry. */
typedef CpVerdict CpJudge(CpWatch *watch, const CpPass *pass, CpOutcome *outcome);
