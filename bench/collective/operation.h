/* One engine owns options, buffers, timing, checking and output. An operation gives what differs.
 */
#pragma once
#include "bench/collective/call.h"
#include "core/collective.h"

/* A stretch of the receive buffer, and what it must hold. All in elements. */
typedef struct {
    int64_t offset, count;
    int source;    /* the rank that sent it, or CP_PATTERN_RESULT */
    int64_t first; /* where it lay in the send buffer; a count of 0 skips the piece */
} CpPiece;

typedef enum {
    CP_PLACEMENT_NATIVE,
    /* The library has no in-place form. On MPI the data is first copied aside, as an application
     * would have to; on NCCL the buffers are the same, unchecked, as in nccl-tests. */
    CP_PLACEMENT_STAGED,
    CP_PLACEMENT_NATIVE_ON_MPI, /* and as above on NCCL */
    CP_PLACEMENT_NONE,
} CpPlacementSupport;

typedef struct CpOperation {
    CpCollectiveKind kind;
    const char *summary;
    const char *nccl_tests_name;

    bool sends_blocks, receives_blocks; /* one for each rank, rather than one in all */
    bool reduces, rooted;
    bool uneven; /* the blocks are those of bench/collective/traffic.h */
    bool without_data, of_bytes;
    CpPlacementSupport placement;

    /* Timed: does or queues one of the operation's steps. */
    bool (*run)(const CpCall *call);
    /* Gives the rank's pieces in turn; false after the last. */
    bool (*piece)(const CpCall *call, int index, CpPiece *piece);

    /* The rest are optional. */
    int (*steps)(int ranks);               /* that must follow one another */
    int (*transfers)(int64_t bytes);       /* that a run's time is divided by */
    double (*bandwidth_factor)(int ranks); /* bytes that count, over the size */
    const char *(*unmet_need)(int ranks);  /* "an even number of ranks", or NULL */
} CpOperation;

/* NULL for CP_COLLECTIVE_UNKNOWN. */
const CpOperation *cp_operation_of(CpCollectiveKind kind);

/* For `piece`: a block from each rank, which lay at `first` in its send buffer. */
bool cp_piece_of_each_rank(const CpCall *call, int index, int64_t first, CpPiece *piece);

/* For `piece`: one block. */
bool cp_piece_single(const CpCall *call, int index, int source, int64_t first, CpPiece *piece);

/* Point-to-point benchmarks pair each rank of the lower half with one of the upper half. */
static inline int cp_partner_of(const CpCall *call)
{
    return (call->rank + call->ranks / 2) % call->ranks;
}

static inline bool cp_leads_pair(const CpCall *call)
{
    return call->rank < call->ranks / 2;
}

const char *cp_pairs_unmet_need(int ranks);
bool cp_piece_of_partner(const CpCall *call, int index, CpPiece *piece);
int cp_two_steps(int ranks);

/* How many messages the bandwidth benchmarks keep in flight. */
int cp_window_of(int64_t bytes);
bool cp_window_exchange(const CpCall *call, bool sending, bool receiving);
