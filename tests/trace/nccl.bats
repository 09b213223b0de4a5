#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # teardown runs in its test's shell
# The NCCL plugin, under a host program that makes NCCL's calls.
load ../common
load trace

host() {
    NCCL_PROFILER_PLUGIN=$PLUGIN COMMSPERF_TRACE_DIR=${FOLDER-out} nccl_host "$@"
}

# Usage: start_rank RANK FLAG... Of three; it stays until it is killed.
start_rank() {
    RANK=$1 NCCL_PROFILER_PLUGIN=$PLUGIN COMMSPERF_TRACE_DIR=out COMMSPERF_TRACE_HEARTBEAT=100ms \
        nccl_host --ranks 3 --rank "$1" --calls 3 --linger 100 "${@:2}" 3>&- &
    pids+=($!)
}

teardown() {
    ((${#pids[@]} == 0)) || { kill "${pids[@]}"; wait "${pids[@]}"; } 2>/dev/null || true
}

@test "the interface's structs have the published layouts" {
    cc -fsyntax-only -I "$SOURCE" "$SOURCE/tests/trace/layouts.c"
}

@test "the interface's structs match NCCL's headers" {
    [[ -n ${NCCL_SOURCE-} ]] || skip "NCCL_SOURCE names no checkout of NCCL 2.29 or later"
    headers=$NCCL_SOURCE/plugins/profiler/example/nccl
    cc -fsyntax-only -Wfatal-errors -I "$SOURCE" "$SOURCE/tests/trace/layouts.c" -DWITH_NCCL_HEADERS \
        -include "$headers/err.h" -include "$headers/profiler.h"
}

@test "the plugin exports the six versions and nothing else" {
    nm -D --defined-only "$PLUGIN" | awk '$3 !~ /^_/ { print $3 }' | gives ncclProfiler_v{1..6}
}

@test "every version gives the same records" {
    for version in {1..6}; do
        FOLDER=$version host --interface "$version" --ranks 4 --rank 1 --mix --calls 7 --count 10 --network
        whole=160 share=null
        ((version >= 4)) || whole=null share=40
        jq -sc 'sort_by(.type, .seq)[] | select(.timing) | [.type, .comm, .rank, .name, .seq, .size_bytes, .block_bytes, .dtype,
            .algorithm, .protocol, .root, .peer]' "$version"/* | gives \
            '["collective","00000000c0ffee00",1,"allreduce",0,40,null,"float","RING","SIMPLE",null,null]' \
            '["collective","00000000c0ffee00",1,"allgather",0,'$whole,$share',"float","RING","SIMPLE",null,null]' \
            '["collective","00000000c0ffee00",1,"reduce_scatter",0,'$whole,$share',"float","RING","SIMPLE",null,null]' \
            '["collective","00000000c0ffee00",1,"broadcast",0,40,null,"float","RING","SIMPLE",0,null]' \
            '["collective","00000000c0ffee00",1,"allreduce",1,40,null,"float","RING","SIMPLE",null,null]' \
            '["p2p","00000000c0ffee00",1,"send",0,40,null,"float",null,null,null,2]' \
            '["p2p","00000000c0ffee00",1,"recv",1,40,null,"float",null,null,null,2]'
        lines_of collective .channels "$version"/* | gives 2 2 2 2 2
    done
}

@test "a duration runs from the first channel's start to the last one's end, on the GPU's timer" {
    for version in 4 5 6; do
        FOLDER=$version host --interface "$version" --rank 0 --calls 1 --channels 8 --gpu-ns 123000
        lines_of collective '[.timing, .duration_ns]' "$version"/* | gives '["gpu",123070]'
    done
}

@test "older versions give the completion and not the enqueueing, or say that they cannot" {
    FOLDER=3 host --interface 3 --rank 0 --calls 1 --work 20ms
    FOLDER=2 host --interface 2 --rank 0 --calls 1 --work 20ms --network
    FOLDER=1 host --interface 1 --rank 0 --calls 1 --work 20ms
    lines_of collective '[.timing, (.duration_ns | values >= 2e7)]' 3/* 2/* 1/* |
        gives '["kernel",true]' '["proxy",true]' '["enqueue"]'
}

@test "ThreadSanitizer finds no race in any version" {
    export NCCL_PROFILER_PLUGIN=$BUILD/tests/trace/tsan_plugin.so NCCL_PROFILER_TRACK_STEPS=y \
        NCCL_PROFILER_TRACK_GROUP=y NCCL_PROFILER_TRACK_INTERPROCESS_PROXYOP=y COMMSPERF_TRACE_HEARTBEAT=1ms \
        NCCL_PROFILER_MAX_TRACKED_NCCLOP=1024 TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0
    # Its shadow memory does not fit among the addresses of some kernels' randomisation.
    fixed=(setarch -R)
    "${fixed[@]}" true || fixed=()
    for version in {1..6}; do
        COMMSPERF_TRACE_DIR=$version "${fixed[@]}" tsan_host --interface "$version" --ranks 3 --mix \
            --calls 300 --rate 5000 --network --surprise --loads 2
        lines_of collective .name "$version"/* | grep -q allreduce
    done
}

@test "foreign handles do no harm, and collectives without a completion are still recorded" {
    host --interface 6 --rank 0 --calls 1 --network --surprise
    lines_of collective '[.name, .size_bytes, .algorithm, .timing]' out/* | sort | gives \
        '["allgather",40,"COPY_ENGINE","enqueue"]' '["allreduce",1048576,"RING","gpu"]' \
        '["allreduce",12,null,"enqueue"]'
}

@test "proxy operations and steps come on request" {
    NCCL_PROFILER_TRACK_STEPS=true host --rank 0 --calls 1 --network
    lines_of proxy '[.name, .parent, .seq, .peer]' out/* | gives '["send","allreduce",0,1]'
    lines_of step '[.step, .size_bytes]' out/* | gives '[0,512]' '[1,512]'
    FOLDER=plain host --rank 0 --calls 1 --network
    run ! grep '"type":"\(proxy\|step\)"' plain/*
}

@test "NCCL_PROFILER_LATENCY_FILE takes %p, and an exit without finalize loses nothing" {
    FOLDER='' NCCL_PROFILER_LATENCY_FILE='log/é %p.json' host --calls 5 --no-finalize
    [ "$(ls log)" = "é $(lines_of process .pid log/*).json" ]
    [ "$(lines_of collective .seq log/* | wc -l)" = 10 ]
    lines_of end .dropped log/* | gives 0
}

@test "the plugin can be unloaded and loaded again" {
    host --rank 0 --calls 1 --loads 2
    lines_of collective .comm out/* | gives 00000000c0ffee00 00000000c0ffee01
}

@test "sampling keeps the same collectives on all ranks, and the summaries count them all" {
    NCCL_PROFILER_COLL_SAMPLE_RATE=0.25 host --calls 400
    kept=$(lines_of collective 'select(.rank == 0).seq' out/*)
    lines_of collective 'select(.rank == 1).seq' out/* | gives "$kept"
    count=$(wc -l <<<"$kept")
    ((count > 70 && count < 130))
    lines_of end .skipped out/* | gives $((800 - 2 * count))
    lines_of summary '[.count, .bytes, .total_ns]' out/* | sort -u | tail -n 1 | gives '[400,419430400,20004000]'
}

@test "CoMMA's controls leave out small messages, and a bad value is named" {
    NCCL_PROFILER_SMALL_MSG_THRESHOLD=64K NCCL_PROFILER_P2P_SAMPLE_RATE=0,5 \
        run -0 host --rank 0 --mix --calls 6 --count 10
    [ "$output" = "commsperf: ignoring NCCL_PROFILER_P2P_SAMPLE_RATE='0,5'; expected a fraction from 0 to 1" ]
    jq -r 'select(.timing).name' out/* | gives allreduce
    FOLDER=off NCCL_TELEMETRY_MODE=0 host
    [ ! -e off ]
}

@test "summaries come periodically, also as a Prometheus file" {
    FOLDER='' NCCL_PROFILER_SUMMARY_FILE=summary NCCL_PROFILER_SUMMARY_INTERVAL=50ms \
        COMMSPERF_TRACE_PROMETHEUS_DIR=metrics NCCL_PROFILER_PLUGIN=$PLUGIN \
        nccl_host --ranks 4 --rank 2 --linger 100 3>&- &
    pids=($!)
    eventually grep '^commsperf_operations_total.* 10$' -r metrics --include '*.prom'
    eventually grep '"count":10,' summary
    labels="backend=\"nccl\",pid=\"$!\",comm=\"00000000c0ffee00\",rank=\"2\",kind=\"collective\",name=\"allreduce\",max_size_bytes=\"1048576\""
    grep "^commsperf_\(bus_bytes\|seconds\)" metrics/*.prom | gives \
        "commsperf_bus_bytes_total{$labels} 15728640" "commsperf_seconds_total{$labels} 0.000500100"
}

@test "rotation bounds the files, and what is left can be read" {
    COMMSPERF_TRACE_FILE_SIZE=8K COMMSPERF_TRACE_FILES=3 host --rank 0 --calls 1000
    (($(cat out/* | wc -c) < 3 * 9000))
    [ "$(for file in out/*; do head -n 1 "$file"; done | lines_of process .type | wc -l)" -ge 2 ]
    lines_of collective .seq out/* | sort -n | tail -n 1 | gives 999
    need_tools
    commsperf convert out -o out.jsonl
    jq .samples out.jsonl | gives "$(lines_of collective .seq out/* | wc -l)"
    grep -q 'the start of the trace was rotated away' out.jsonl
}

@test "a full disk drops records and counts them" {
    full() { ulimit -f 4 && host --rank 0 --calls 1000; }
    run -0 full
    [[ $output == "commsperf: cannot write "*": File too large; records are dropped until that mends" ]]
    [ $(($(lines_of collective .seq out/* | wc -l) + $(lines_of end .dropped out/*))) = 1000 ]
}

@test "a writer that is held up does not hold up the program" {
    mkfifo pipe
    NCCL_PROFILER_PLUGIN=$PLUGIN NCCL_PROFILER_LATENCY_FILE=pipe NCCL_PROFILER_MAX_TRACKED_NCCLOP=64 \
        stdbuf -oL nccl_host --rank 0 --calls 2000 --timed --no-finalize >timed 3>&- &
    pids=($!)
    eventually test -s timed
    cat pipe >trace
    wait $!
    dropped=$(lines_of end .dropped trace)
    ((dropped > 0 && dropped + $(lines_of collective .seq trace | wc -l) == 2000))
}

@test "a hang names the rank that never entered, and later that it stopped writing" {
    need_tools
    start_rank 0 --last running
    start_rank 1 --last running
    start_rank 2 --last absent
    eventually eval 'findings_of out | gives "stuck never-entered" "rank 2 never-entered"'
    kill "${pids[2]}"
    eventually eval 'findings_of out | gives "stuck stopped-writing" "rank 2 stopped-writing"'
}

@test "a hang names the rank that disagrees on the size" {
    need_tools
    start_rank 0 --last running
    start_rank 1 --last running --last-count 7
    start_rank 2 --last running
    eventually eval 'findings_of out | gives "stuck mismatch" "rank 1 mismatch"'
}

@test "a hang that all ranks entered names none" {
    need_tools
    for rank in 0 1 2; do start_rank "$rank" --last running; done
    eventually eval 'findings_of out | gives "stuck never-finished"'
}
