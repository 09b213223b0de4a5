#!/usr/bin/env bats
# What version 0.1.0 wrote, in a job on two nodes of the Slurm test cluster. Every later release
# must read it, so neither these files nor these values may change.

load ../common
load records

FIXTURES=$SOURCE/tests/fixtures/format-1

check_values() {
    same "$(cells 'run name benchmark nodes status env.OMPI_MCA_coll_tuned_use_dynamic_rules' "$1" | uniq -c | tr -s ' ')" \
        ' 4 r0567c39ebe220147aaf8 sum allreduce 2 ok default' \
        ' 4 rec415cd5caafec16831c sum allreduce 2 ok 1' \
        ' 8 r5f3cf9b3d649c81d81bf copy memcpy 1 ok -' \
        ' 8 r0d80713ac8761c0e8ee1 copy memcpy 1 ok -' \
        ' 1 r5074f52638cda3788f7b broken - 2 failed -'
    same "$(cells 'job system hosts started backend ranks' "$1" | sed -n 1p)" \
        'CLUSTER_1-1-20270104T130334Z CLUSTER_1 node1,node2 2027-01-04T13:03:36Z mpi 2'
    same "$(cells 'placement size_bytes time_us time_low_us time_max_us samples wrong' "$1" | sed -n 2,3p)" \
        'out-of-place 64 1189.1226 482.99708 2702.17975 5 0' \
        'in-place 8 907.5596 242.558594 3673.1435 5 0'
    same "$(cells 'hosts method residence size_bytes busbw_gb_s' "$1" | sed -n 19p)" \
        'node2 libc memory 1024 25.4266289'
}

@test "a tarball of format 1 gives its known values" {
    check_values "$FIXTURES/results.tar.gz"
}

@test "a database of schema 1 gives the same, knows that tarball, and takes more" {
    need_feature sqlite
    need_program sqlite3
    cp --no-preserve=mode "$FIXTURES/results.db" .
    check_values results.db
    commsperf upload "$FIXTURES/results.tar.gz" "$LOGS/osu.log" --db-url results.db
    same "$(sqlite3 results.db "SELECT COUNT(*) FROM records;
                                SELECT value FROM node_facts WHERE host = 'node2' AND name = 'cpu.count'")" 29 2
}

@test "a log's runs keep their ids" {
    same "$(cells run "$LOGS/nccl-tests.log" | uniq)" r988bfebb6a07ccf38e39
}
