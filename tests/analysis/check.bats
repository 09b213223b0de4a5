#!/usr/bin/env bats
load ../common
load logs

check() {
    commsperf check --system hgx-h100-ib "$@"
}

@test "a healthy ring passes, and the output ends with the hosts" {
    nccl_log 370 2 >ring.log
    run -0 check ring.log --assume env.NCCL_ALGO=Ring
    [[ $output == *"pass "*" 370.0 "*" 360.0 "*" 1.03 "* ]]
    [[ ${lines[-2]} == "  pass "*" n[1-2]" && ${lines[-1]} == "Accepted. Hosts: 2 pass, 0 fail"* ]]
}

@test "a lost NIC and TCP fail" {
    nccl_log 324 2 >lost.log
    run -1 check lost.log --assume env.NCCL_ALGO=Ring
    [[ ${lines[-2]} == "  fail "*" n[1-2]" ]]
    nccl_log 9 2 >tcp.log
    run -1 check tcp.log
    [[ ${lines[-2]} == "  fail "*" n[1-2]" ]]
}

@test "every form says that a two-node allreduce can hide a weak NIC" {
    nccl_log 487 2 >tree.log
    run -1 check tree.log -o out.txt -o out.md -o out.xml -o out.json -o out.html
    [[ ${lines[-2]} == "  untested "*" n[1-2]" ]]
    for file in out.*; do
        grep -q 'a two-node allreduce can hide a weak NIC' "$file"
    done
}

# Usage: allgathers SIZE:BUSBW...
allgathers() {
    echo run,benchmark,backend,nodes,ranks,hosts,wrong,size_bytes,busbw_gb_s
    for figure; do
        echo "r,allgather,nccl,2,16,n[1-2],0,$((${figure%:*})),${figure#*:}"
    done
}

@test "a healthy result does not cover for a slow short one, a dip or a dead launch" {
    mkdir logs
    nccl_log 370 2 >logs/ring1.log
    with_ring() { check logs --assume env.NCCL_ALGO=Ring "$@"; }
    allgathers '1<<20:5' >latency.csv
    run -0 with_ring latency.csv
    for figure in '1<<28:5' '1<<31:260'; do
        allgathers "$figure" >short.csv
        run -1 with_ring short.csv
        [[ ${lines[-2]} == "  untested "*" n[1-2]" ]]
    done
    allgathers '1<<32:73' '1<<34:365' >dip.csv
    run -1 with_ring dip.csv
    [[ $output == *"73 GB/s at 4 GiB"* ]]
    touch logs/ring2.log
    run -1 with_ring
}

@test "a limit needs a result near its hardest size, and an idle ratio fails" {
    nccl_log 480 >node.log
    cat >systems.yaml <<'YAML'
reached: {limits: [{benchmark: allreduce, min_size: 1G, max_size: 1024G, min_busbw_gb_s: 400}]}
unreached: {limits: [{benchmark: allreduce, min_size: 16M, min_busbw_gb_s: 400}]}
typo: {hardware: {gpus_per_node: 8, nvlink_gb_s: 450}, limits: [{benchmark: alreduce, min_ratio: 2}]}
unexpected: {limits: [{benchmark: allreduce, max_time_us: 1e9}, {benchmark: allreduce, min_ratio: 2}]}
YAML
    run -0 commsperf check node.log --systems systems.yaml --system reached
    run -1 commsperf check node.log --systems systems.yaml --system unreached
    run -1 commsperf check node.log --systems systems.yaml --system unexpected
    run -1 commsperf check node.log --systems systems.yaml --system typo
    [[ $output == *"failure: "*"no result matches the limit at systems.yaml:3"* ]]
}

@test "thousands of hosts" {
    echo run,benchmark,hosts,size_bytes,time_us >many.csv
    seq 2500 | sed 's/.*/r&,allreduce,h&,8,1/' >>many.csv
    echo 's: {limits: [{benchmark: allreduce, max_time_us: 2}]}' >systems.yaml
    run -0 commsperf check many.csv --system s --systems systems.yaml
    [[ ${lines[-1]} == *"2500 pass"* ]]
}

@test "host lists that name too many hosts are refused" {
    echo run,benchmark,hosts,size_bytes,time_us >many.csv
    seq 500 | sed 's/.*/r&,allreduce,h&n[1-70000],8,1/' >>many.csv
    for command in check 'commsperf diagnose' 'commsperf report -o out.html'; do
        # shellcheck disable=SC2086 # several words
        run -2 $command many.csv
        [[ $output == *"many.csv: the host lists so far name more than 131072 different hosts"* ]]
    done
    [ ! -e out.html ]
}

@test "a node whose log is empty fails diagnose and report, and one log is no diagnosis" {
    mkdir logs
    for node in 1 2 3; do nccl_log "48$node" 1 "n$node" >"logs/node$node.log"; done
    run -0 commsperf diagnose logs
    run -1 commsperf diagnose logs/node1.log
    [[ ${lines[-1]} == INCONCLUSIVE.* ]]
    touch logs/node4.log
    run -1 commsperf diagnose logs
    [[ $output == *"node4.log"*"holds no results"* ]]
    run -1 commsperf report logs -o out.html
    [[ $output == *"1 of 4 runs failed"* ]]
}

@test "hosts and parts can be demanded" {
    nccl_log 480 >node.log
    run -0 check node.log
    run -1 check node.log --require memory
    run -1 check node.log --hosts 'n[1-2]'
    run -2 check node.log --require luck
    run -2 check node.log --hosts 'n[1-'
    run -2 commsperf check node.log
}

@test "a mistake in the hardware or the limits names its line" {
    nccl_log 480 >node.log
    while IFS='|' read -r text message; do
        printf 's:\n  %s\n' "$text" >systems.yaml
        run -2 commsperf check node.log --system s --systems systems.yaml
        [[ $output == *"systems.yaml:2: "*"$message"* ]]
    done <<'CASES'
hardware: {nvlink_gbs: 450}|nvlink_gb_s
hardware: {nic_gbit_s: 400}|needs 'nics_per_node'
hardware: {hbm_gb_s: -1}|-1
limits: [{max_time_us: 40}]|needs a 'benchmark'
limits: [{benchmark: allreduce}]|needs min_busbw_gb_s
limits: [{benchmark: allreduce, min_size: 2K, max_size: 1K, max_time_us: 1}]|is above
CASES
}

@test "a real run is held against its user's limits, and without any is not accepted" {
    need_feature mpi
    mpirun -n 2 commsperf-allreduce -b 8 -e 8 -n 2 >real.log
    cat >systems.yaml <<'YAML'
lax: {limits: [{benchmark: allreduce, max_time_us: 1e8}]}
harsh: {limits: [{benchmark: allreduce, max_time_us: 0.001}]}
YAML
    run -0 commsperf check real.log --systems systems.yaml --system lax
    run -1 commsperf check real.log --systems systems.yaml --system harsh
    run -1 commsperf check real.log --system local
    [[ $output == *"has no expectation"* ]]
}
