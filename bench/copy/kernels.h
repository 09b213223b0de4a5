/* The kernels of the copy benchmarks, with their arguments. */
#pragma once
#include "bench/copy/chain.h"
#include "bench/copy/pattern.h"
#include "bench/copy/sharded.h"
#include "bench/copy/tile.h"

/* Takes a CpTile of any length. Each block has CP_TILE_THREADS threads; any number of blocks. */
CP_DECLARE_KERNEL(cp_copy_kernel);

/* One block of CP_TILE_THREADS threads for each tile. There is a kernel for each CpCast. */
typedef struct {
    const CpTile *tiles;
} CpTileList;
CP_DECLARE_KERNEL(cp_tiles_kernel);
CP_DECLARE_KERNEL(cp_widen_tiles_kernel);
CP_DECLARE_KERNEL(cp_narrow_tiles_kernel);

/* These take any grid. */
typedef struct {
    CpPattern pattern;
    unsigned long long *wrong;
} CpPatternCheck;
typedef struct {
    CpShardedCopy copy;
    unsigned long long *wrong;
} CpShardedCheck;
CP_DECLARE_KERNEL(cp_check_sharded_kernel);
CP_DECLARE_KERNEL(cp_write_pattern_kernel); /* takes a CpPattern */
CP_DECLARE_KERNEL(cp_check_pattern_kernel);
CP_DECLARE_KERNEL(cp_write_chain_kernel); /* takes a CpChain */

/* These take one thread. */
typedef struct {
    CpChase chase;
    CpChaseResult *result;
} CpChaseCall;
CP_DECLARE_KERNEL(cp_chase_kernel);

/* In pinned host memory. The kernel holds its stream until the host opens the gate. It gives up
 * after a while, since the host may be waiting for the stream. */
typedef struct CpGate {
    uint32_t open, expired;
} CpGate;

typedef struct {
    volatile CpGate *gate;
    int64_t patience_ns;
} CpGateCall;
CP_DECLARE_KERNEL(cp_gate_kernel);
