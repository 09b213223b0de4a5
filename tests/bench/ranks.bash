# shellcheck shell=bash
# For the tests of the collective benchmarks. Load it after tests/common.bash.
# shellcheck source=tests/standins/gpus.bash
. "$SOURCE/tests/standins/gpus.bash"

setup() {
    need_feature mpi
    need_program mpirun jq
    cd "$BATS_TEST_TMPDIR" || return
    use_no_gpus
    # Open MPI otherwise probes for network cards, and waits before it ends a failed job's ranks.
    export OMPI_MCA_pml=ob1 OMPI_MCA_odls_base_sigkill_timeout=0
}

# Usage: ranks COUNT [VARIABLE=VALUE]... COMMAND...
ranks() {
    timeout 120 mpirun -np "$1" env "${@:2}" </dev/null
}

# The same, with tests/bench/meddler.c between the benchmark and MPI.
meddled() {
    ranks "$1" LD_PRELOAD="$BUILD/tests/bench/meddler.so" "${@:2}"
}

# Usage: each 'NAME...' FLAG... Sets $launch to a command that runs them all, recording in r.jsonl.
each() {
    local name
    launch=()
    for name in $1; do
        launch+=(--then "$name" --record r.jsonl "${@:2}")
    done
    launch[0]=commsperf-collectives
}

# Usage: records KIND EXPRESSION [FILE]. Prints the jq expression for each such record, on one line.
records() {
    jq -rsc "[.[] | select(.record == \"$1\") | $2 | tostring] | join(\" \")" "${3:-r.jsonl}"
}

# Usage: is ACTUAL EXPECTED
is() {
    [[ $1 == "$2" ]] || ! printf 'expected: %s\n     got: %s\n' "$2" "$1"
}

# Usage: distinct WORDS
distinct() {
    tr ' ' '\n' <<<"$1" | LC_ALL=C sort -u | xargs
}

export WITH_DATA='allreduce allgather alltoall alltoallv reduce_scatter broadcast reduce gather
    scatter sendrecv hypercube latency bandwidth bibandwidth'
