# shellcheck shell=bash
# The profiler plugin in real NCCL, with two ranks on one GPU. It needs NCCL 2.27 or later.

trace_pair() {
    NCCL_PROFILER_PLUGIN=$BUILD/lib/commsperf/libnccl-profiler-commsperf.so COMMSPERF_TRACE_DIR=pair \
        NCCL_PROFILER_TRACK_STEPS=true on_shared_gpu "$BUILD/tests/trace/nccl_pair"
}

has_every_record() {
    local rank messages=(send recv)
    for rank in 0 1; do
        grep -h '"type":"\(collective\|p2p\)".*"timing":"gpu"' pair/rank$rank.* |
            sed 's/.*"name":"\([a-z]*\)","size_bytes":\([0-9]*\).*/\1 \2/' | sort |
            diff <(printf '%s\n' 'allgather 8192' 'allreduce 4096' 'allreduce 4096' "${messages[rank]} 4096") -
        grep '"type":"end".*"dropped":0,' pair/rank$rank.*
    done
    grep -m 1 '"type":"step"' pair/rank0.*
}

# Enqueueing takes microseconds, so only the true completion includes the wait.
includes_the_wait() {
    local duration_ns
    duration_ns=$(sed -n 's/.*"collective".*"allreduce".*"seq":1,.*"duration_ns":\([0-9]*\).*/\1/p' pair/rank0.*)
    echo "rank 0 waited $duration_ns ns"
    ((duration_ns > 200000000 && duration_ns < 3000000000))
}

needs "the profiler plugin" nccl || return
check "build the two-rank program" 20 make -C "$BUILD" tests/trace/nccl_pair || return
check "NCCL runs with the plugin" 25 trace_pair || return
check "each operation has its size and the GPU's times" 2 has_every_record
check "a duration includes 300 ms of waiting for the other rank" 2 includes_the_wait
grep -h '"type":"\(collective\|p2p\)"' pair/rank0.* | sed 's/^/    /' | figures "Rank 0's trace"
