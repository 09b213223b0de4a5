#!/usr/bin/env bats
load ../common

sweep() {
    "$SOURCE/tests/analysis/invent-sweep" "$@" >sweep.csv
}

need_open_mpi() {
    need_feature mpi
    on_open_mpi || skip "needs Open MPI"
}

# Usage: allgather RANKS SIZES
allgather() {
    mpirun -n "$1" commsperf-allgather --sizes "$2" -d uint8 -n 1 --placement out-of-place
}

# two_proc fails on three ranks, which shows where a rule applies without any timing.
@test "real Open MPI obeys a rule at its sizes and its scale, and nowhere else" {
    need_open_mpi
    sweep allgather 3 4096 32768 two_proc
    commsperf tune sweep.csv -o "my rules"
    # shellcheck source=/dev/null
    . "./my rules.env"
    run -0 allgather 3 2880,46368
    run ! allgather 3 2928
    run ! allgather 3 46320
    run -0 allgather 4 8K
}

@test "--verify runs default and tuned in turns, even with the variables already sourced" {
    need_open_mpi
    sweep allgather 3 1048576 1048576 two_proc
    # shellcheck disable=SC2016
    rules='cost $5 "é".conf'
    commsperf tune sweep.csv -o "$rules"
    sed -i 's/^testset_iterations:.*/testset_iterations: 1/; s/"--sizes": "[^"]*"/"--sizes": "768K", "-n": 1/' \
        "$rules.verify.yaml"
    # shellcheck source=/dev/null
    . "./$rules.env"
    run -1 commsperf tune --verify "$rules" -- --workspace "$PWD"
    [[ $output == *"failure: In NEW, allgather"* && $output != *"In BASE"* ]]
    [[ $output == *"passed in BASE"* ]]
}

@test "a real sweep is read" {
    need_open_mpi
    cat >sweep.yaml <<'YAML'
common: {benchmark: allreduce, sweep_args: {"--sizes": 4K, "-n": 1}}
test:
  - name: default
  - sweep_envs: {OMPI_MCA_coll_tuned_use_dynamic_rules: 1, OMPI_MCA_coll_tuned_allreduce_algorithm: ring}
YAML
    run -0 commsperf tune "$(commsperf run --testset sweep.yaml | tail -n 1)" -o rules --json
    [[ $output == *'"rules": ['* && $output != *not_tuned* && $output != *unusable* ]]
}

@test "the shipped sweeps make jobs" {
    for testset in tune-mpi tune-nccl tune-nccl-channels; do
        commsperf gen --system hgx-h100-ib --testset "$testset" -o job.sh 2>notes
        [[ -s job.sh && ! -s notes ]]
    done
}

@test "input without a sweep, or bad usage, leaves an earlier file alone" {
    sweep allreduce 2 256 256 ring
    grep -v forced sweep.csv >plain.csv
    echo earlier >rules
    run -2 commsperf tune plain.csv -o rules
    [[ $output == *"run the testset tune-mpi or tune-nccl"* ]]
    run -2 commsperf tune sweep.csv --library nccl -o rules
    run -2 commsperf tune sweep.csv
    run -2 commsperf tune sweep.csv -o -
    run -2 commsperf tune --verify rules
    [[ $(<rules) == earlier && ! -e rules.env ]]
}
