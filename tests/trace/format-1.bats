#!/usr/bin/env bats
# Release 0.1 made this recording. Every later release must read it, and give these figures.
load ../common
load trace

RECORDING=$SOURCE/tests/fixtures/format-1/recording

@test "a recording of format 1 gives its records" {
    commsperf convert "$RECORDING" -o out.jsonl
    jq -c '[.backend, .benchmark, .ranks, .size_bytes, .samples, .time_us, .time_max_us]' out.jsonl | gives \
        '["mpi","allreduce",2,4096,10,26051.954,64626.53]' '["nccl","allgather",2,2097152,1,50.01,50.01]' \
        '["nccl","allreduce",2,1048576,1,50.01,50.01]' '["nccl","broadcast",2,1048576,1,50.01,50.01]' \
        '["nccl","recv",2,1048576,2,50.01,50.01]' '["nccl","reduce_scatter",2,2097152,1,50.01,50.01]' \
        '["nccl","send",2,1048576,2,50.01,50.01]'
    jq -c '[.hosts, .started, .status]' out.jsonl | uniq | gives '["node01","2027-01-04T12:43:35Z","ok"]'
}

@test "a recording of format 1 gives its late rank" {
    run -1 commsperf diagnose --json "$RECORDING"
    jq -c '.findings[] | select(.kind == "rank") | [.subject, .host, .last_in, (.cost_s * 1e6 | round)]' <<<"$output" |
        gives '["1","node01",10,486375]'
}

@test "a recording of format 1 gives its timeline and its profile" {
    commsperf report "$RECORDING" -o out.json
    jq '[.traceEvents[] | select(.name == "allreduce" and .args.size_bytes == 4096).dur] | length, min, max' out.json |
        gives 20 34.421 64626.53
    run commsperf stat -i "$RECORDING"
    [[ $output == *"sh -c mpirun -np 2 mpi_program late 1 && nccl_host --mix --calls 6"* ]]
    [[ $output == *" 2 at 40 Hz"* && $output == *"read 348738 bytes"* ]]
}
