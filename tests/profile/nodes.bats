#!/usr/bin/env bats
# shellcheck disable=SC2016
load ../common
load ../slurm
load profile

setup_file() {
    start_cluster 2
}

teardown_file() {
    stop_cluster
}

@test "a transfer between two nodes shows its bytes, once, however many ranks record" {
    need_cluster
    srun -N 2 -n 4 --distribution block --ntasks-per-node 2 commsperf record -o "$PWD/run" -- bash -c '
        case $SLURM_PROCID in
        0) while [[ ! -e ready ]]; do sleep 0.02; done; exec "$0" send node2 5001 50000000 ;;
        2) touch ready; exec "$0" receive 5001 ;;
        *) while [[ ! -e ready ]]; do sleep 0.02; done; sleep 0.5 ;;
        esac' "$BUILD/tests/profile/workload"
    commsperf stat -i run --json >summary.json
    holds '.tcp_between_hosts[0] | .from == "node1" and .to == "node2" and (.bytes | near(50000000; 50000))'
    holds 'any(.network[]; .host == "node2" and (.received | near(51000000; 1500000)))'
    commsperf report run -o run.html
    grep -q 'leaves out RDMA' run.html
    grep -q '<dt>Clocks</dt>' run.html
}

@test "under mpirun, nodes whose clocks differ are joined, with the error stated" {
    need_cluster
    unshare --time --fork true 2>/dev/null || skip "needs time namespaces"
    cat >rank <<'END'
#!/bin/bash
[[ $(hostname) == node1 ]] || shift_clock=(unshare --time --monotonic 5000 --fork)
exec "${shift_clock[@]}" "$@"
END
    chmod +x rank
    salloc -N 2 mpirun -n 2 --map-by node ./rank "$BUILD/bin/commsperf-record" -o "$PWD/run" -- \
        "$BUILD/tests/profile/mpi_loop"
    commsperf stat -i run >summary
    grep -E '^Clocks .*collectives.* within [0-9.]+ ' summary
    commsperf report run -o run.csv
    # The ranks leave each allreduce together, and the samples lie on the same clock.
    awk -F, '$8 == "allreduce" { end[$2] = $6 + $7 } $1 == "sample" && $6^2 > 60e9^2 { astray++ }
        END { exit !(end["node2"] && (end["node1"] - end["node2"])^2 < 1e16 && !astray) }' run.csv
}
