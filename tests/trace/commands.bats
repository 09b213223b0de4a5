#!/usr/bin/env bats
# trace, replay, report and convert, on recordings whose figures are known.
load ../common
load trace

SAMPLES=$SOURCE/tests/trace/samples

# Usage: records INPUT FILTER
records() {
    commsperf convert "$1" -o records.jsonl && jq -c "$2" records.jsonl
}

@test "trace prints the figures, and convert gives them as records" {
    run -0 commsperf trace -o 'a é%p' -- nccl_host --ranks 4 --channels 1 --mix --calls 12 --count 250000 --gpu-ns 100000
    grep -E '^ +allreduce \(RING/SIMPLE\) +4 +976.6 KiB +float +2 +0.200 +100.0 +100.0 +15.00 +15.00$' <<<"$output"
    records 'a é%p' '[.benchmark, .tool, .ranks, .size_bytes, .time_us, .algbw_gb_s, .busbw_gb_s, .status]' | gives \
        '["allgather","commsperf-trace",4,4000000,100,40,30,"ok"]' \
        '["allreduce","commsperf-trace",4,1000000,100,10,15,"ok"]' \
        '["broadcast","commsperf-trace",4,1000000,100,10,10,"ok"]' \
        '["recv","commsperf-trace",4,1000000,100,10,10,"ok"]' \
        '["reduce_scatter","commsperf-trace",4,4000000,100,40,30,"ok"]' \
        '["send","commsperf-trace",4,1000000,100,10,10,"ok"]'
}

@test "trace returns its command's status, and 1 for an empty trace" {
    run -1 commsperf trace -o out -- true
    [[ $output == "commsperf: the trace is empty: no process started MPI or NCCL"* ]]
    run -7 commsperf trace -o out -- sh -c 'exit 7'
    run -127 commsperf trace -o out -- ./absent
    run -143 commsperf trace -o out -- sh -c 'nccl_host; kill $$'
    run -2 commsperf trace -- true
    NCCL_PROFILER_TRACK_NCCLOP=no run -1 commsperf trace -o sampled -- nccl_host
    [[ $output == *"sampling left every operation out" ]]
}

@test "a folder is not used twice without --append, and two launches stay apart" {
    commsperf trace -q -o out -- nccl_host --calls 3
    run -2 commsperf trace -o out -- nccl_host
    run -0 commsperf trace --append -o out -- nccl_host --calls 4
    [[ $output == *"Traced 7 collectives"* ]]
}

@test "a Pyxis container gets the folder, the libraries and the variables" {
    mkdir bin
    printf '#!/bin/sh\nprintf "%%s\\n" "$@" >words\nexec nccl_host\n' >bin/srun
    chmod +x bin/srun
    PATH=$PWD/bin:$PATH commsperf trace -o out -- srun --container-image=x.sqsh --container-mounts /a:/b train
    libraries=$(realpath "$BUILD/lib/commsperf") folder=$(realpath out)
    gives --container-env=NCCL_PROFILER_PLUGIN,COMMSPERF_TRACE_DIR --container-image=x.sqsh \
        --container-mounts "/a:/b,$folder:$folder,$libraries:$libraries:ro" train <words
}

@test "the Chrome export has a span for each operation, and none overlap on a row" {
    commsperf trace -q -o out -- nccl_host --calls 4 --batch 4 --channels 1
    commsperf report out -o out.json
    jq -c '[.traceEvents[] | select(.ph == "X")] | length, (map([.name, .dur, .args.size_bytes]) | unique[]),
        (group_by(.tid) | map(sort_by(.ts) | [.[:-1], .[1:]] | transpose[] | .[0].ts + .[0].dur <= .[1].ts) | all)' out.json |
        gives 8 '["allreduce",50,1048576]' true
}

@test "report draws the late rank, and exits 1" {
    run -1 commsperf report "$SAMPLES/inspector" -o out.html
    grep -q 'Rank 1 on gpu02 arrives late' out.html
    grep -q 'Traced allreduce (nccl, 2 ranks on 2 nodes): bus bandwidth' out.html
}

@test "Inspector's logs are read" {
    records "$SAMPLES/inspector" '[.tool, .benchmark, .nodes, .ranks, .size_bytes, .time_us, .busbw_gb_s]' | gives \
        '["inspector","allgather",2,2,2000000,100,10]' '["inspector","allreduce",2,2,4000000,200000,0.02]' \
        '["inspector","broadcast",2,2,4000,null,null]' '["inspector","send",2,2,500000,50,10]'
    findings_of "$SAMPLES/inspector" | gives 'rank 1 late'
    run -1 commsperf report "$SAMPLES/inspector" -o out.json
    [[ $output == *NCCL_INSPECTOR_DUMP_VERBOSE=1 ]]
}

@test "CoMMA's files are read" {
    records "$SAMPLES/comma" '[.tool, .benchmark, .ranks, .method, .size_bytes, .time_us, .busbw_gb_s]' | gives \
        '["comma","allgather",2,"RING/LL",2000000,100,10]' '["comma","allreduce",2,"TREE/SIMPLE",4000000,null,null]' \
        '["comma","allreduce",2,"TREE/SIMPLE",4000000,400,10]' '["comma","send",2,null,500000,50,10]'
}

@test "one of CoMMA's files alone gives no figure that needs the number of ranks" {
    records "$SAMPLES/comma/latency-101.json" 'select(.benchmark != "send" and .time_us) | [.size_bytes, .busbw_gb_s]' |
        gives '[null,null]' '[4000000,null]'
}

@test "CRLF, a BOM, a cut last line, a copy and an archive make no difference" {
    commsperf trace -q -o out -- nccl_host --mix --calls 12
    expected=$(records out 'del(.source, .run)')
    trace=$(echo out/*.nccl.jsonl)
    { printf '\xef\xbb\xbf' && sed 's/$/\r\n/' "$trace" && printf '{"type":"collective","comm":"0'; } >edited
    mv edited "$trace"
    cp "$trace" out/copy
    tar czf out.tar.gz out
    records out 'del(.source, .run)' | gives "$expected"
    records out.tar.gz 'del(.source, .run)' | gives "$expected"
}

@test "a damaged line is named, a killed job is truncated, and a newer format is refused" {
    commsperf trace -q -o out -- nccl_host
    sed -i '5s/"type"/type/; /"type":"end"/d' out/*.nccl.jsonl
    run commsperf convert out -o out.jsonl
    [[ $output == *".nccl.jsonl:5: passed over a damaged line (1 in this file)"* ]]
    jq -r .status out.jsonl | gives truncated
    sed -i '1s/"format":1/"format":2/' out/*.nccl.jsonl
    run -2 commsperf replay out
    [[ $output == *"format 2, and this release reads up to 1; use a newer commsperf" ]]
}

@test "a line over 1 MiB is passed over, and the rest is read" {
    commsperf trace -q -o out -- nccl_host --calls 3
    trace=$(echo out/*.nccl.jsonl)
    padded() { printf '{"type":"note","text":"%*s"}\n' "$(($1 - 26))" ''; }
    { head -n 1 "$trace" && padded 1048576 && padded 1048577 && tail -n +2 "$trace"; } >edited
    mv edited "$trace"
    run commsperf diagnose out
    [[ $output == *".nccl.jsonl:3: passed over a damaged line (1 in this file)"*"Inconclusive: "* ]]
    records out .samples | gives 3
}

@test "records of a job that left a hung operation are not ok" {
    commsperf trace -q -o out -- nccl_host --calls 3
    trace=$(echo out/*.nccl.jsonl)
    lines_of collective '. + {type: "unfinished", seq: 3, position: 3, state: "running", waited_ns: 60000000000}' \
        "$trace" | head -n 1 >aborted
    cat aborted >>"$trace"
    run commsperf convert out -o out.jsonl
    jq -r .status out.jsonl | gives truncated
}

@test "replay writes the job's sizes, the most costly first, and gen accepts it" {
    commsperf replay "$SAMPLES/inspector" -o job.yaml
    grep -A 7 -m 1 -e '- name' job.yaml | gives '  - name: nccl_allreduce_float_2_on_2  # calls in the trace: 2' \
        '    benchmark: allreduce' '    library_name: nccl' '    nodes: 2' '    ranks_per_node: 1' \
        '    sweep_args:' '      "--sizes": "4000000"' '      "-d": float'
    commsperf gen --system CLUSTER_1 --testset job.yaml | grep -q 4000000
    commsperf replay --any-scale "$SAMPLES/inspector" | grep -c 'nodes:\|ranks_per_node:' | gives 0
}

@test "replay shows the job beside a benchmark of the same work, and of no other" {
    printf '%s\n' tool,benchmark,backend,nodes,ranks,size_bytes,time_us,status \
        nccl-tests,allgather,nccl,2,2,2000000,50,ok nccl-tests,allreduce,nccl,2,4,4000000,50,ok >results.csv
    commsperf replay "$SAMPLES/inspector" results.csv | grep ' 2 ' | tr -s ' ' |
        gives ' allgather 2 1.907 MiB 100.0 50.00 10.00 10.00 20.00 50.00'
    sed -i /allgather/d results.csv
    run -1 commsperf replay "$SAMPLES/inspector" results.csv
}
