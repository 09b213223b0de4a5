#!/usr/bin/env bats
# The MPI library, in real MPI programs.
load ../common
load trace

setup() {
    need_feature mpi
    need_program mpirun
    need_tools
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    [[ -z ${tracer-} ]] || { kill "$tracer" && wait "$tracer"; } || true
}

# Usage: traced RANKS COMMAND...
traced() {
    commsperf trace -o out -- mpirun -np "$@"
}

@test "every collective has the size that nccl-tests would give it" {
    traced 2 mpi_program every_collective
    lines_of collective '[.name, .seq, .size_bytes, .dtype, .op, .root] | map(values) | join(" ")' out/rank1.* |
        gives 'barrier 0' 'broadcast 0 84 1' 'reduce 0 16 double max 0' 'allreduce 0 40 int32 sum' \
            'scan 0 12 float min' 'exscan 0 32 int64 prod' 'reduce_scatter 0 48 int32 sum' \
            'reduce_scatter 1 32 int32 sum' 'allgather 0 16 uint8' 'allgatherv 0 32 int32' \
            'alltoall 0 72 int32' 'alltoallv 0 40 int32' 'alltoallw 0 40' 'gather 0 88 int32 0' \
            'gatherv 0 20 int32 0' 'scatter 0 96 int32 0' 'scatterv 0 20 int32 0'
    lines_of collective .size_bytes out/rank0.* | tail -n 6 | gives 24 24 88 32 96 32
}

@test "a non-blocking collective lasts until whichever wait or test completes it" {
    traced 2 mpi_program every_completion
    lines_of collective '[.size_bytes, .timing, .duration_ns >= 2e7, has("blocked_ns")] | join(" ")' out/rank0.* |
        gives {4,8,12,16}' request true true' {20,24,28,32}' request true false'
}

@test "a receive has the size and the source of what came" {
    traced 2 mpi_program messages
    lines_of p2p '[.name, .size_bytes, .peer, .timing] | join(" ")' out/rank* | gives \
        'send '{4,8}' 1 call' 'send '{12,16}' 1 request' 'sendrecv 20 1 call' \
        'recv '{4,8}' 0 call' 'recv '{12,16}' 0 request' 'sendrecv 20 0 call'
}

@test "ranks agree on each communicator's id, and no two share one" {
    traced 4 mpi_program communicators
    lines_of collective 'select(.size_bytes) | "\(.size_bytes) \(.comm)"' out/rank* | sort -n | uniq -c >counts
    awk '{ print $2, $1 }' counts | gives '4 4' '8 2' '8 2' '12 3' '16 4' '20 2' '20 2' '24 4'
    [ "$(awk '{ print $3 }' counts | sort -u | wc -l)" = 8 ]
}

@test "threads that call MPI at once lose nothing" {
    traced 1 mpi_program threads 2000
    lines_of collective '[.comm, .seq, .timing]' out/rank* | sort -u | grep -c request | gives 4000
}

@test "a rank that sleeps is named, under a launcher too" {
    run -0 mpirun -np 3 commsperf trace -o out -- mpi_program late 2
    [ "$(grep -c '^failure: rank 2 on .* arrives late' <<<"$output")" = 1 ]
    findings_of out | gives 'rank 2 late'
}

@test "a hang is explained while it lasts, and after the kill" {
    commsperf trace -o out -- mpirun -np 3 mpi_program differs 1 >summary 3>&- &
    tracer=$!
    eventually eval 'findings_of out | gives "stuck mismatch" "rank 1 mismatch"'
    kill "$tracer"
    wait "$tracer" || true
    grep 'allreduce of 8 bytes (number 1) .* the ranks disagree: rank 1 called barrier' summary
}

@test "a hang in making a communicator names the rank that stays away" {
    commsperf trace -o out -- mpirun -np 2 mpi_program absent_from_split 1 >summary 3>&- &
    tracer=$!
    eventually eval 'findings_of out | gives "stuck never-entered" "rank 1 never-entered"'
}

@test "a hang in a call that is not traced fails too, and a secret argument stays out" {
    commsperf trace -o out -- mpirun -np 2 mpi_program probes hunter2 >summary 3>&- &
    tracer=$!
    eventually eval 'findings_of out | gives "stuck idle"'
    lines_of process .command out/rank0.* | gives 'mpi_program ...'
}

@test "--append fails if it adds nothing" {
    traced 1 mpi_program late 9
    run -1 commsperf trace --append -o out -- true
    [[ $output == "commsperf: nothing was added to out: no process started MPI"* ]]
    commsperf trace --append -o out -- mpirun -np 1 mpi_program late 9 | grep 'Traced 20 collectives'
}

@test "hpcc gives its results, and its ranks' records agree" {
    need_program hpcc
    printf '%s\n' '' '' out 8 1 64 1 16 0 1 1 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 '' 0 '' 0 '' >hpccinf.txt
    traced 2 hpcc
    grep -x Success=1 hpccoutf.txt
    world=$(lines_of communicator 'select(.name == "MPI_COMM_WORLD").comm' out/rank0.* | uniq)
    for rank in 0 1; do
        lines_of collective "select(.comm == \"$world\") | [.name, .seq, .size_bytes]" out/rank$rank.* >$rank
    done
    grep -q alltoall 0
    cmp 0 1
    lines_of end .dropped out/rank* | gives 0 0
}

@test "a Fortran program is traced" {
    mpif90 --version >/dev/null || skip "no Fortran compiler"
    printf '%s\n' 'use mpi' 'double precision :: x(5) = 1' 'call MPI_Init(i)' \
        'call MPI_Allreduce(MPI_IN_PLACE, x, 5, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, i)' \
        'call MPI_Finalize(i)' end >sum.f90
    mpif90 sum.f90 -o sum
    traced 2 ./sum
    lines_of collective '[.name, .size_bytes, .dtype]' out/rank1.* | gives '["allreduce",40,"double"]'
}

@test "a program that loads MPI privately, as Python does, is traced" {
    need_program python3 mpicc
    echo 'void go(void) { MPI_Init(0, 0); MPI_Barrier(MPI_COMM_WORLD); MPI_Finalize(); }' |
        mpicc -shared -fPIC -include mpi.h -x c - -o module.so
    traced 2 python3 -c 'import ctypes; ctypes.CDLL("./module.so").go()'
    lines_of collective .name out/rank* | gives barrier barrier
}

@test "a program without collectives leaves an empty trace, which fails" {
    run -1 traced 1 mpi_program idle
    [ "$output" = "commsperf: the trace is empty: the program started MPI or NCCL, but made no collective, send or receive" ]
}

@test "our benchmark is traced, replayed and shown beside its replay" {
    traced 2 commsperf-allgather -b 4K -e 4K -n 20 -w 1 --placement out-of-place
    commsperf convert out -o job.jsonl
    jq -c 'select(.benchmark == "allgather" and .size_bytes == 4096) | [.ranks, .dtype, .samples >= 20]' job.jsonl |
        gives '[2,"float",true]'

    rm -r out
    traced 2 mpi_program late 9
    commsperf replay out -o job.yaml
    results=$(commsperf run --testset job.yaml | tail -n 1)
    commsperf convert "$results" -o replayed.jsonl
    jq -c '[.benchmark, .backend, .ranks, .size_bytes, .dtype, .status]' replayed.jsonl | sort -u |
        gives '["allreduce","mpi",2,4096,"int32","ok"]'
    commsperf replay out "$results" | grep -E '^ +allreduce +2 +4 KiB +int32( +[0-9.e+-]+){6}$'
}
