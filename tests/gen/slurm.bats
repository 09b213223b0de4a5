#!/usr/bin/env bats
# Jobs on a real Slurm cluster of four nodes.
# shellcheck disable=SC2016,SC2154

load ../common
load ../slurm
load ../standins/gpus
load jobs
load slurm

setup_file() {
    start_cluster 4
}

@test "the main job runs from an installed copy, outside the checkout" {
    make -s -C "$BUILD" install DESTDIR="$PWD/stage" >/dev/null 3>&-
    bin=$(find stage -name commsperf -type f -path '*/bin/*')
    mv "${bin%/bin/*}" moved
    PATH=$PWD/moved/bin:${PATH//"$BUILD/bin:"/}
    commsperf gen --system CLUSTER_1 >job.sh
    run -1 grep -F "$BUILD" job.sh
    COMMSPERF_MAX_BYTES=8 submit 0 --export=PATH,COMMSPERF_MAX_BYTES,COMMSPERF_SYSFS,ASAN_OPTIONS,OMPI_MCA_mpi_yield_when_idle
    same "$(runs benchmark backend nodes ranks hosts status)" 'allreduce mpi 2 2 node1,node2 ok' \
        'allgather mpi 2 2 node1,node2 ok' 'alltoall mpi 2 2 node1,node2 ok' 'memcpy host 1 1 node1 ok' \
        'memcpy host 1 1 node2 ok'
    same "$(runs launch | uniq -c | awk '{ print $1 }')" 3 1 1
    same "$(junit 'count(//testcase[not(*)])')" 5
    commsperf convert "$RESULTS" -o results.csv
    grep -q '^cpu.model=\|^cpu.count=' "$FOLDER/nodes/node2.txt"
    grep -q '^binding.mpi=[0-9]' "$FOLDER/nodes/node2.txt"
}

@test "run submits the job, waits for it and summarises it" {
    echo 'test: [{name: fine, binary: "true"}, {name: broken, binary: "false"}]' >set.yaml
    run -1 --separate-stderr commsperf run --system CLUSTER_1 --systems "$UNCHECKED" --testset set.yaml -N 3
    [[ $output =~ fine\ +3\ +3\ +1\ +ok.*broken\ .*failed && -f ${lines[-1]} ]]
    [[ $stderr == *'0002 broken: failed: exit status 1'* ]]
}

@test "the scale comes from the allocation, and sweeps take parts of it" {
    program rank <<<'echo "$SLURMD_NODENAME $1" >>"seen.$STEP_NAME"'
    generate --system CLUSTER_1 --systems "$UNCHECKED" <<'END'
common: {binary: ./rank, args: [$SLURM_PROCID]}
test:
  - {name: all}
  - {name: swept, nodes: [2, 4], ranks_per_node: 1}
  - {name: doubled, nodes: doubling, ranks_per_node: 5}
  - {name: each, scope: node, ranks_per_node: 1, pre_command: 'touch "up.$SLURMD_NODENAME"
      ; until [[ -e up.node1 && -e up.node2 && -e up.node3 ]]; do sleep 0.05; done'}
END
    submit 0 -N 3 -p test -A me --ntasks-per-node=2
    same "$(runs name nodes ranks status)" 'all 3 6 ok' 'swept 2 2 ok' 'swept - - skipped' 'doubled 1 5 ok' \
        'doubled 2 10 ok' 'doubled 3 15 ok' 'each 1 1 ok' 'each 1 1 ok' 'each 1 1 ok'
    same "$(sort seen.0001)" 'node1 0' 'node1 1' 'node2 2' 'node2 3' 'node3 4' 'node3 5'
}

@test "--like repeats a job on the same hosts in the same order" {
    program rank <<<'echo "$SLURM_PROCID $SLURMD_NODENAME" >>seen'
    generate --system CLUSTER_1 --systems "$UNCHECKED" --hosts 'node4,node[1-2]' <<<'test: [{binary: ./rank}]'
    submit 0
    rm set.yaml seen
    commsperf gen --like "$RESULTS" -o job.sh
    submit 0
    same "$(sort seen)" '0 node4' '1 node1' '2 node2'
    same "$(runs hosts)" node4,node1,node2
}

@test "a hang, a crash and wrong values are recorded as that, and the job goes on" {
    program hang <<<'setsid flock -s lock sleep 300 & trap "" TERM; sleep 300'
    program crash <<<'((SLURM_PROCID == 0)) || kill -SEGV $$; sleep 300'
    program wrong <<<'echo "# Out of bounds values : 3 FAILED"'
    generate --system CLUSTER_1 --systems "$UNCHECKED" <<'END'
test: [{binary: ./hang, timeout: 2}, {binary: ./crash}, {binary: ./wrong}, {binary: flock, args: [-sn, lock, "true"]}]
END
    submit 1
    same "$(runs name status)" 'hang timeout' 'crash failed' 'wrong wrong' 'flock ok'
    lock_is_free lock
    same "$(junit 'concat(//testsuite/@tests, " ", //testsuite/@failures, " ", //failure/@type)')" '4 3 timeout'
}

@test "if a run of a shared launch dies, the others still get their results" {
    generate --system CLUSTER_1 --systems "$UNCHECKED" <<'END'
common: {sweep_args: {-b: 8, -e: 8}}
test:
  - {name: first, benchmark: allreduce, args: [-n1]}
  - {name: endless, benchmark: allgather, args: [--duration, 1h], timeout: 1}
  - {name: last, benchmark: alltoall, args: [-n1]}
  - {name: before a bad flag, benchmark: barrier, args: [-n1], sweep_envs: {A: 1}}
  - {name: bad flag, benchmark: reduce, args: [--nonsense], sweep_envs: {A: 1}}
END
    submit 1
    same "$(runs name status)" 'first ok' 'endless timeout' 'last ok' 'before a bad flag ok' 'bad flag failed'
    [[ $(runs detail) == *nonsense* ]]
}

@test "the job finds the PMI type, and fails at once with the remedy if the one given is wrong" {
    generate --system CLUSTER_1 <<<'test: [{benchmark: barrier, args: [-n1], post_command: "echo $SLURM_PMIX_FENCE >fence"}]'
    SLURM_PMIX_FENCE='' SLURM_MPI_TYPE=none submit 0
    same "$(<fence)" ring
    same "$(runs ranks info.launcher)" "2 srun --mpi=$CLUSTER_PMI"

    echo 's: {extends: CLUSTER_1, run_params: {srun: [--mpi=none]}}' >systems.yaml
    commsperf gen --system s --systems systems.yaml --testset set.yaml -o job.sh
    submit 1
    same "$(runs benchmark status)" 'barrier truncated' 'preflight failed'
    [[ $(runs detail) == *'srun --mpi=list'* ]]
}

@test "a program that one node lacks, or a workspace that it cannot see, fails before the first run" {
    mkdir node1 && program node1/p <<<'touch ran'
    generate --system CLUSTER_1 <<<'test: [{path: "${SLURMD_NODENAME}", binary: p}]'
    submit 1
    [[ $(runs hosts detail) == *"node2 on node2: node2/p is missing"* && ! -e ran ]]

    generate --system CLUSTER_1 <<<'test: [{binary: "true"}]'
    COMMSPERF_WORKSPACE=/dev/shm/results submit 1
    grep -q 'node2 cannot see .*set COMMSPERF_WORKSPACE' slurm.out
}

@test "mpirun runs on the hosts of a file, in its order, without Slurm" {
    on_open_mpi || skip "this stand-in for ssh is Open MPI's"
    program remote <<'END'
exec env -i PATH="$PATH" ip netns exec "$1" unshare --uts bash -c "hostname $1; ${*:2}"
END
    printf '# two nodes\r\nnode3 slots=4\r\n\r\nnode2\r\n' >hosts
    printf 'MINE: a b\nASAN_OPTIONS: ${ASAN_OPTIONS}:verbosity=0\n' >user.yaml
    generate --hostfile hosts --user user.yaml <<'END'
test:
  - {benchmark: barrier, args: [-n1], ranks_per_node: 2,
     pre_command: 'echo "$OMPI_COMM_WORLD_RANK $(hostname) $MINE" >>"$LOG_DIR/seen"'}
END
    OMPI_MCA_plm_rsh_agent=$PWD/remote cluster exec bash job.sh >job.out
    take_results job.out
    same "$(sort "$FOLDER/seen")" '0 node3 a b' '1 node3 a b' '2 node2 a b' '3 node2 a b'
    same "$(runs ranks hosts status)" '4 node3,node2 ok'
}

@test "Pyxis gets its options on srun, with the results mounted" {
    mkdir bin
    program bin/srun <<'END'
for word; do
    if [[ $word == --container-* ]]; then echo "$word" >>"$SLURM_SUBMIT_DIR/options"; else words+=("$word"); fi
done
PATH=${PATH#*:} exec srun "${words[@]}"
END
    cat >user.yaml <<'END'
PATH: ${SLURM_SUBMIT_DIR}/bin:${PATH}
CLUSTER_1: {container: {pyxis: ["--container-image=nvcr.io#a/${USER:-b}", --container-mounts=/d:/d]}}
END
    generate --system CLUSTER_1 --user user.yaml --run-type container <<<'test: [{binary: "true"}]'
    submit 0
    same "$(sort -u options)" "--container-image=nvcr.io#a/${USER:-b}" \
        "--container-mounts=/d:/d,$FOLDER:$FOLDER,$PWD:/nvcomms-perf-workspace,$BUILD/bin:$BUILD/bin,$BUILD/lib/commsperf:$BUILD/lib/commsperf" \
        "--container-name=commsperf-$JOB" --container-workdir=/nvcomms-perf-workspace
}
