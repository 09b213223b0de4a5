#include "bench/copy/kernels.h"

#define THREAD_IN_GRID ((int64_t)blockIdx.x * blockDim.x + threadIdx.x)
#define THREADS_IN_GRID ((int64_t)gridDim.x * blockDim.x)

CP_KERNEL(cp_copy_kernel, CpTile, whole)
{
    int64_t step = (int64_t)gridDim.x * CP_TILE_BYTES;
    for (int64_t start = (int64_t)blockIdx.x * CP_TILE_BYTES; start < whole.bytes; start += step) {
        int64_t left = whole.bytes - start;
        CpTile tile = {whole.to + start, whole.from + start,
                       left < CP_TILE_BYTES ? left : (int64_t)CP_TILE_BYTES};
        cp_tile_move(tile, CP_CAST_NONE, (int)threadIdx.x);
    }
}

CP_BODY void move_or_clear(CpTile tile, CpCast cast, int thread)
{
    CP_IN_GLOBAL_MEMORY(tile.to);
    if (!tile.from) {
        cp_tile_clear(tile, thread);
        return;
    }
    CP_IN_GLOBAL_MEMORY(tile.from);
    cp_tile_move(tile, cast, thread);
}

CP_KERNEL(cp_tiles_kernel, CpTileList, list)
{
    move_or_clear(list.tiles[blockIdx.x], CP_CAST_NONE, (int)threadIdx.x);
}

CP_KERNEL(cp_widen_tiles_kernel, CpTileList, list)
{
    move_or_clear(list.tiles[blockIdx.x], CP_CAST_WIDEN, (int)threadIdx.x);
}

CP_KERNEL(cp_narrow_tiles_kernel, CpTileList, list)
{
    move_or_clear(list.tiles[blockIdx.x], CP_CAST_NARROW, (int)threadIdx.x);
}

CP_KERNEL(cp_write_pattern_kernel, CpPattern, pattern)
{
    cp_pattern_write(pattern, THREAD_IN_GRID, THREADS_IN_GRID);
}

CP_KERNEL(cp_check_pattern_kernel, CpPatternCheck, check)
{
    unsigned long long wrong =
        cp_pattern_wrong_bytes(check.pattern, THREAD_IN_GRID, THREADS_IN_GRID);
    if (wrong)
        atomicAdd(check.wrong, wrong);
}

CP_KERNEL(cp_check_sharded_kernel, CpShardedCheck, check)
{
    unsigned long long wrong = cp_sharded_wrong_units(check.copy, THREAD_IN_GRID, THREADS_IN_GRID);
    if (wrong)
        atomicAdd(check.wrong, wrong);
}

CP_KERNEL(cp_write_chain_kernel, CpChain, chain)
{
    cp_chain_write(chain, THREAD_IN_GRID, THREADS_IN_GRID);
}

CP_KERNEL(cp_chase_kernel, CpChaseCall, call)
{
    cp_chain_chase(call.chase, call.result);
}

CP_KERNEL(cp_gate_kernel, CpGateCall, call)
{
    int64_t deadline_ns = cp_body_now_ns() + call.patience_ns;
    while (!call.gate->open) {
        if (cp_body_now_ns() > deadline_ns) {
            call.gate->expired = 1;
            return;
        }
    }
}
