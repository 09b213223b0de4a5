#!/usr/bin/env bats
# Jobs that are cut short, and nodes that go bad, on a real Slurm cluster.
# shellcheck disable=SC2016,SC2119,SC2154

load ../common
load ../slurm
load ../standins/gpus
load jobs
load slurm

setup_file() {
    start_cluster 4
}

# Starts three runs, and waits until the second hangs. It does so only the first time.
start_and_hang() {
    program count <<<'((SLURM_PROCID)) || echo "$TEST_NAME" >>counted'
    program hang <<<'[[ -e calm ]] || exec flock -s lock sleep 300'
    generate --system CLUSTER_1 --systems "$UNCHECKED" <<'END'
test: [{name: a, binary: ./count}, {name: b, binary: ./hang}, {name: c, binary: ./count}]
END
    start_job
    eventually test -e lock
}

expect_first_run_only() {
    same "$(runs name status)" 'a ok' 'b truncated' 'c truncated'
}

expect_resumed() {
    same "$(runs name status)" 'a ok' 'b ok' 'c ok'
    same "$(<counted)" a c
}

@test "scancel leaves a tarball and JUnit, and the job resumes from the tarball" {
    start_and_hang
    scancel "$JOB"
    finish_job
    [[ $RESULTS == *.tar.gz ]]
    expect_first_run_only
    same "$(junit 'concat(//testsuite/@tests, " ", //testsuite/@errors)')" '3 2'
    [[ $(runs detail) == *'never ended: the job was cancelled'*'never started: '* ]]
    eventually lock_is_free lock

    touch calm
    rm -r "$FOLDER"
    submit 0 -- --resume "$RESULTS"
    expect_resumed
}

@test "near the time limit the job stops by itself, and still reads the nodes' counters" {
    # Slurm counts limits in minutes, so the job is told that little of its minute is left.
    mkdir bin
    program bin/squeue <<'END'
[[ $* == *%L* ]] || PATH=${PATH#*:} exec squeue "$@"
if [[ -e lock ]]; then echo 1:00 0:05; else echo 1:00 0:09; fi
END
    PATH=$PWD/bin:$PATH
    mkdir -p "$COMMSPERF_SYSFS/class/infiniband/mlx5_0/ports/1/counters"
    echo 0 >"$COMMSPERF_SYSFS/class/infiniband/mlx5_0/ports/1/counters/link_downed"
    start_and_hang
    echo 2 >"$COMMSPERF_SYSFS/class/infiniband/mlx5_0/ports/1/counters/link_downed"
    finish_job 1
    expect_first_run_only
    [[ $(runs detail) == *'the time limit was near'* ]]
    grep -q 'node2: nic.mlx5_0.errors.link_downed moved from 0 to 2' slurm.out
    lock_is_free lock
}

@test "a requeued job, as after preemption, repeats no finished run" {
    start_and_hang
    touch calm
    scontrol requeue "$JOB"
    eventually grep -q 'tar.gz$' slurm.out
    take_results slurm.out
    expect_first_run_only
    finish_job 0
    expect_resumed
}

@test "after SIGKILL the folder is read as it lies, and resumes" {
    start_and_hang
    scancel --full --signal=KILL "$JOB"
    finish_job
    RESULTS=$(echo "$PWD"/CLUSTER_1-*Z)
    expect_first_run_only
    touch calm
    printf '{"folder":"runs/0002","status":"o' >>"$RESULTS/runs.jsonl"
    COMMSPERF_RESUME=auto submit 0
    expect_resumed
}

@test "an acceptance job names a dead node, goes on without it, and exits 1" {
    echo 's: {nodes: 3, check_timeout: 20, check_launch: false}' >systems.yaml
    echo 'prologue_commands: ip -n node3 link set eth0 down' >user.yaml
    echo 'epilogue_commands: ip -n node3 link set eth0 up' >>user.yaml
    generate --system s --systems systems.yaml --user user.yaml <<<'{without_bad_nodes: true, test: [{binary: "true"}]}'
    submit 1 -w 'node[1-3]'
    same "$(runs name hosts status)" 'preflight node3 failed' 'true node1,node2 ok'
    grep -q '^excluded=' "$FOLDER/nodes/node3.txt"
}

@test "it also drops a node that cannot talk to others, and one whose own run fails" {
    mkdir bin
    program bin/commsperf-barrier <<'END'
[[ $SLURMD_NODENAME != node2 || $SLURM_STEP_NUM_NODES == 1 ]] || exit 9
((SLURM_PROCID)) || echo '#@ end status=ok'
END
    program own <<<'[[ $SLURMD_NODENAME != node3 ]]'
    echo 's: {nodes: 4, run_params: {srun: [--mpi=none]}}' >systems.yaml
    generate --system s --systems systems.yaml <<'END'
{without_bad_nodes: true, test: [{binary: ./own, scope: node}, {binary: "true"}]}
END
    COMMSPERF_BIN=$PWD/bin submit 1
    same "$(runs name hosts status | sort)" 'own node1 ok' 'own node2 skipped' 'own node3 failed' 'own node4 ok' \
        'preflight node2 failed' 'preflight node3 failed' 'true node1,node4 ok'
}
