#!/usr/bin/env bats
# commsperf-pairs and diagnose on a real Slurm cluster, whose links are throttled for real.

load ../common
load ../slurm
load ../standins/gpus

setup_file() {
    start_cluster 7
}

teardown_file() {
    stop_cluster
}

teardown() {
    local node
    for node in "${throttled[@]}"; do cluster throttle "$node" off; done
}

# Over TCP alone, Debian's MPICH does not return from MPI_Finalize.
need_links() {
    need_cluster
    on_open_mpi || skip "this MPI shares memory between the test cluster's nodes"
}

# Usage: throttle NODE... The limit is far below what a busy machine leaves a healthy node.
throttle() {
    local node
    throttled=("$@")
    for node; do cluster throttle "$node" 40mbit; done
}

# Usage: pairs SRUN-OPTIONS [FLAG...]: quick, and into pairs.log.
pairs() {
    # shellcheck disable=SC2086 # several options
    srun --kill-on-bad-exit $1 commsperf-pairs --size 256K --budget 1ms "${@:2}" >pairs.log
}

# Usage: rows METHOD: "group host peer" for each row of pairs.log, sorted.
rows() {
    commsperf convert pairs.log -o rows.jsonl
    jq -r --arg method "$1" 'select(.method == $method and .time_us > 0) |
        "\(.group) \(.host) \(.peer)"' rows.jsonl | sort -u
}

suspects() {
    jq -r '[.findings[] | select(.severity == "failure") | "\(.kind) \(.subject)"] | sort | join(", ")'
}

@test "all pairs of an odd count meet in both directions on every rail" {
    need_cluster
    pairs '-N3 --ntasks-per-node 2' --pairs all
    local rail pair expected=()
    for rail in 0 1; do
        for pair in 1\ node2 1\ node3 2\ node1 2\ node3 3\ node1 3\ node2; do
            expected+=("$rail node$pair")
        done
    done
    [ "$(rows bandwidth)" = "$(printf '%s\n' "${expected[@]}")" ]
    [ "$(rows latency)" = "$(rows bandwidth)" ]
    grep -q 'warning.*MPI chooses the NICs' pairs.log
}

@test "on NCCL each rail is one GPU of every node" {
    need_cluster
    need_feature nccl
    use_standin_gpus 2
    TMPDIR=$PWD srun --kill-on-bad-exit -N3 --ntasks-per-node 2 --gpus-per-node 2 \
        commsperf-pairs --size 256K -n 2 >pairs.log
    [ "$(rows bandwidth | wc -l)" = 12 ]
    [ "$(jq -r 'select(.method == "bandwidth") | "\(.backend) \(.group) \(.device) \(.wrong)"' rows.jsonl |
        sort -u | xargs)" = "nccl 0 0 0 nccl 1 1 0" ]
}

@test "two throttled nodes are named with their bandwidth, and their partners are not" {
    need_links
    throttle node2 node5
    pairs -N7
    run -1 commsperf diagnose pairs.log --json
    [ "$(suspects <<<"$output")" = "node node2, node node5" ]
    run -1 commsperf diagnose pairs.log -o heat.html
    [ "${lines[-1]}" = "--exclude=node[2,5]" ]
    # 40 Mbit/s is 0.005 GB/s, and the limiter lets half of each message through at once.
    [[ ${lines[0]} =~ \(0\.00[4-9][0-9]*\ against ]]
    grep -q node5 heat.html
}

@test "the shipped testset runs the pairs and each node alone, and names a throttled node" {
    need_links
    throttled=(node3)
    cluster throttle node3 100mbit
    run -0 --separate-stderr commsperf run --system CLUSTER_1 --testset diagnose --nodes 4
    commsperf convert "${lines[-1]}" -o rows.jsonl
    run -1 commsperf diagnose "${lines[-1]}"
    [ "${lines[-1]}" = --exclude=node3 ]
    [ "$(jq -r 'select(.hosts == "node4") | .benchmark' rows.jsonl | sort -u | xargs)" = \
        "allreduce alltoall memcpy" ]
}

@test "traffic stays on its rail: a slow second NIC shows on rail 1 of its node only" {
    need_links
    local node
    cluster exec ip link add br1 up type bridge
    for node in 1 2 3 4 5; do
        cluster exec sh -ec "ip link add rail$node up master br1 type veth peer name eth1 netns node$node
            ip -n node$node address add 10.77.1.$node/24 dev eth1
            ip -n node$node link set eth1 up"
    done
    cluster exec tc qdisc add dev rail3 root tbf rate 40mbit burst 128kb latency 100ms
    pairs '-N5 --ntasks-per-node 2' --nics eth0,eth1
    for node in 1 2 3 4 5; do cluster exec ip link delete "rail$node"; done

    run -1 commsperf diagnose pairs.log --json
    [ "$(suspects <<<"$output")" = "node node3" ]
    [ "$(jq -c '.findings[0].rails' <<<"$output")" = '["1"]' ]
    [[ $(jq -r '.findings[0].message' <<<"$output") == *'receiving bandwidth on rail 1'* ]]
}

@test "a node that freezes is named" {
    need_cluster
    # shellcheck disable=SC2016 # for the ranks' shell
    run ! srun -N4 --kill-on-bad-exit bash -c '
        if [ "$(hostname)" = node3 ]; then
            (until grep -qs "#@ row" pairs.log; do sleep 0.05; done; kill -STOP $$) &
        fi
        exec commsperf-pairs --budget 100ms --precision 0 --timeout 1 --log pairs.log'
    run -1 commsperf diagnose pairs.log
    [[ ${lines[0]} == *'node node3: pairs ended as timeout'* ]]
    [ "${lines[-1]}" = --exclude=node3 ]
}

@test "launches that cannot give pairs fail with the cause" {
    need_cluster
    run -1 srun -N1 -n2 commsperf-pairs
    [[ $output == *'pairs need two or more nodes, and every rank is on node1'* ]]
    run -1 srun -N2 -n3 commsperf-pairs
    [[ $output == *'start the same number on each'* ]]
    run -1 srun -N2 commsperf-pairs --nics mlx5_9
    [[ $output == *"node1 has no RDMA port or network interface 'mlx5_9'"* ]]
}

@test "two nodes are inconclusive, which is neither a suspect nor a pass" {
    need_cluster
    pairs -N2
    run -1 commsperf diagnose pairs.log
    [[ $output == *'cannot show which of them is slow'* ]]
    [[ ${lines[-1]} == INCONCLUSIVE.* ]]
}
