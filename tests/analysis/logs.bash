# shellcheck shell=bash

# Usage: [WRONG=N] nccl_log BUSBW [NODES [HOST_PREFIX]]
# Prints a made-up nccl-tests log of an allreduce on eight GPUs a node, at 1, 4 and 16 GiB.
nccl_log() {
    LC_ALL=C awk -v busbw="$1" -v ranks=$((8 * ${2:-1})) -v host="${3:-n}" -v wrong="${WRONG:-0}" 'BEGIN {
        print "# Collective test starting: all_reduce_perf"
        print "# nThread 1 nGpus 1 minBytes 1073741824 maxBytes 17179869184 step: 4(factor) warmup iters: 5 iters: 20 agg iters: 1 validation: 1 graph: 0"
        print "# Using devices"
        for (r = 0; r < ranks; r++)
            printf "#  Rank %2d Group  0 Pid %d on %s%d device %d [0x1b] NVIDIA H100\n", r, busbw * 100 + r, host, r / 8 + 1, r % 8
        print "#                                out-of-place                       in-place"
        print "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong"
        print "#  (B)  (elements)  (us)  (GB/s)  (GB/s)  (us)  (GB/s)  (GB/s)"
        algbw = busbw * ranks / (2 * (ranks - 1))
        for (size = 2 ^ 30; size <= 2 ^ 34; size *= 4) {
            half = sprintf("%.1f  %.2f  %.2f  %d", size / algbw / 1000, algbw, busbw, wrong)
            printf "  %.0f  %.0f  float  sum  -1  %s  %s\n", size, size / 4, half, half
        }
        print "# Out of bounds values : " wrong (wrong ? " FAILED" : " OK")
        print "# Avg bus bandwidth    : " busbw
    }'
}
