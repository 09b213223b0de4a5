#!/usr/bin/env bats
# What gen and list print. No job runs here.
# shellcheck disable=SC2016,SC2154

load ../common
load jobs

planned() {
    cat >set.yaml
    commsperf gen --system local --testset set.yaml --list >listing
    sed -n '/^Runs/,/^$/s/^  [0-9]* *\([0-9]*\) *\([0-9]*\)  /\1 \2 /p' listing
}

# Usage: refused MESSAGE FLAG...
refused() {
    run -2 --separate-stderr commsperf gen "${@:2}"
    [[ -z $output && $stderr == "commsperf: "$1 ]]
}

# Usage: refused_testset MESSAGE YAML
refused_testset() {
    printf '%b\n' "$2" >set.yaml
    refused "set.yaml:$1" --system local --testset set.yaml
}

@test "every shipped system and testset gives a script" {
    for system in $(commsperf list --names systems); do
        commsperf gen --system "$system" | bash -n
    done
    for testset in $(commsperf list --names testsets); do
        commsperf gen --system CLUSTER_1 --testset "$testset" | bash -n
    done
    run -0 commsperf list
    [[ $output == *CLUSTER_1*local*aws-p5*'Not tried on its hardware'*acceptance*soak* ]]
}

@test "a script passes ShellCheck, whatever its texts hold" {
    need_program shellcheck
    cat >user.yaml <<'END'
A: ~/it's
CLUSTER_1:
  baremetal:
    prologue_commands: "echo 'a\\'\nls $X"
    nccl: {B: "$(date)", epilogue_commands: done}
END
    generate --system CLUSTER_1 --user user.yaml --append-config-contents <<'END'
description: "“quoted” – it’s\n$(x) `y` \\"
test:
  - {name: fi, binary: a, args: ["a,b", "[x]=y"], sweep_envs: {A: [test, "*"]}, labels: {l: done}}
END
    shellcheck job.sh
}

@test "bad input gets one message with its place and the nearest name" {
    refused "--system: unknown system 'CLUSTER1'; did you mean 'CLUSTER_1' (*generic.yaml:1)?" --system CLUSTER1
    refused "--testset: unknown testset 'quik'; did you mean 'quick' *" --system local --testset quik
    refused "no system given*"
    run -2 --separate-stderr commsperf gen --sytsem local
    [[ -z $output && $stderr == *"'--system'"* ]]

    refused_testset "3: unknown key 'sweep_env'; did you mean 'sweep_envs'?" 'test:\n- binary: a\n  sweep_env: {}'
    refused_testset "2: unknown benchmark 'alreduce'; did you mean 'allreduce'*" 'test:\n- benchmark: alreduce'
    refused_testset "1: unknown library_name 'ncl'; did you mean 'nccl'?" 'library_name: ncl'
    refused_testset "4: broken YAML*from line 2" 'test:\n- a: [1\n- b'
    refused_testset "1: a test needs either*" 'test: [{name: a}]'
    refused_testset "1: bad variable name 'A B'*" 'test: [{binary: a, sweep_envs: {A B: 1}}]'
    refused_testset "1: '\${' is not closed*" 'test: [{binary: "${A"}]'
    refused_testset "1: no run is left*" 'test: [{binary: a, sweep_args: {-b: []}}]'
    refused_testset "1: memcpy cannot take scope 'all'*" 'test: [{benchmark: memcpy, scope: all}]'
    refused_testset "2: '-b' has several values*" 'use_default_params: 1\ntest: [{binary: a, sweep_args: {-b: [1, 2]}}]'
    refused "--sbatch: 'x' is no option of sbatch*" --system CLUSTER_1 --sbatch x

    printf 'local:\n  baremetl: {A: 1}\n' >user.yaml
    refused "user.yaml:2: unknown key 'baremetl'*'baremetal'" --system local --user user.yaml
    echo 'prologue_command: x' >user.yaml
    refused "user.yaml:1: unknown key 'prologue_command'; did you mean 'prologue_commands'?" --system local --user user.yaml
    echo 'locl: {A: 1}' >user.yaml
    refused "user.yaml:1: unknown system 'locl'; did you mean 'local'?" --system local --user user.yaml
    refused "*either 'pyxis' or 'apptainer'*" --system CLUSTER_1 --run-type container
    refused "set.yaml: *" --like set.yaml
}

@test "10,000 runs fit into a script that Slurm takes" {
    generate --system CLUSTER_1 <<'END'
test:
  - benchmark: allreduce
    sweep_envs: {NCCL_A: &ten [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], NCCL_B: *ten, NCCL_C: *ten, NCCL_D: *ten}
END
    (($(grep -c '^    cp_run [0-9]' job.sh) == 10000 && $(wc -c <job.sh) < 1000000))
    grep -qx '#SBATCH --time=24:00:00' job.sh
}

@test "sweeps, merge strategies and exceptions give their runs in a fixed order" {
    run -0 planned <<'END'
x-both: &both {envs_merge_strategy: merge, args_merge_strategy: merge}
common:
  binary: p
  sweep_envs: {A: [0x7, OFF]}
  sweep_args: {-b: 1}
  exceptions: [{sweep_envs: {A: DEFAULT}, sweep_args: {-b: []}}]
test:
  - {name: over, sweep_envs: {A: [default, z]}, sweep_args: {-e: [1, 2]}}
  - {<<: *both, name: merged, sweep_envs: {A: [a, 0x7]}, sweep_args: {-b: 2},
     exceptions: [{}, {sweep_envs: {A: [OFF, a]}, sweep_args: {-b: 2}}]}
END
    same "$output" '1 1 over: p A=z -b 1 -e 1' '2 1 over: p A=z -b 1 -e 2' '3 1 merged: p A=0x7 -b 1' \
        '4 1 merged: p A=0x7 -b 2' '5 1 merged: p A=OFF -b 1' '6 1 merged: p A=a -b 1'
    grep -q 'over: p A=default -b 1 -e 2 (the exception at set.yaml:6)' listing
    grep -q 'sweep_envs.A: 0x7, OFF  *set.yaml:4' listing
    grep -q 'sweep_envs.A: a  *set.yaml:9' listing
}

@test "an exception matches a benchmark or a count in any spelling" {
    run -0 planned <<<'test: [{benchmark: [all_reduce, bcast], nodes: [01, ALL], exceptions: [{benchmark: all_reduce}, {nodes: 01}]}]'
    same "$output" '1 1 broadcast: broadcast nodes=all'
}

@test "a system's lists follow those that it inherits, with every word" {
    cat >systems.yaml <<'END'
common: {run_params: {mpirun: [--mca, pml, ob1]}}
base: {run_params: {mpirun: [--mca, btl, tcp]}}
Base: {extends: base, run_params: {mpirun: --quiet}}
END
    run -0 commsperf gen --system Base --systems systems.yaml
    [[ $output == *"cp_mpirun_options=('--mca' 'pml' 'ob1' '--mca' 'btl' 'tcp' '--quiet')"* ]]
}

@test "runs share a launch, but repetitions and other environments never do" {
    run -0 planned <<'END'
testset_iterations: 2
test:
  - {benchmark: allreduce, test_iterations: 2}
  - {benchmark: barrier, sweep_envs: {A: 1}}
  - {benchmark: [allgather, allreduce]}
END
    same "$(head -n 5 <<<"$output")" '1 1 allreduce: allreduce' '1 1 allgather: allgather' \
        '2 2 allreduce: allreduce' '3 1 barrier: barrier A=1' '4 1 allreduce: allreduce'
    [[ ${lines[5]} == '5 3 allreduce: allreduce' && ${#lines[@]} == 10 ]]
}

@test "NCCL pairs that cannot run are left out and listed" {
    run -0 --separate-stderr planned <<'END'
test:
  - benchmark: [allreduce, allgather]
    sweep_envs: {NCCL_ALGO: [TREE, NVLS], NCCL_PROTO: [LL, Simple]}
END
    same "$(cut -d' ' -f4- <<<"$output" | sort)" 'allgather NCCL_ALGO=NVLS NCCL_PROTO=Simple' \
        'allreduce NCCL_ALGO=NVLS NCCL_PROTO=Simple' 'allreduce NCCL_ALGO=TREE NCCL_PROTO=LL' \
        'allreduce NCCL_ALGO=TREE NCCL_PROTO=Simple'
    [[ $stderr == *'set.yaml:2: left out'*'NVLS with LL, Tree for allgather' ]]
    grep -qx 'Left out: 4' listing
}

@test "directives come from the system, the user, the testset and the flags" {
    printf 'common: {run_params: {sbatch: [--exclusive]}}\nb: {run_params: {sbatch: [--time=1:30]}}\n' >systems.yaml
    printf 'sbatch: [-A net]\nb: {sbatch: ["--comment=$HOME"]}\n' >user.yaml
    echo '{"sbatch": ["--qos=x"], "test": [{"binary": "a", "nodes": [2, 8]}]}' >set.json
    run -0 commsperf -v generate-job-script --system b --systems-toml systems.yaml --user-toml user.yaml \
        --testset-toml set.json --run-type srun --script-type sbatch --generate-test-report junit --sbatch=--hold
    same "$(sed -n 's/^#SBATCH //p' <<<"$output")" --job-name=set --output=net-%x-%j.out --error=net-%x-%j.err \
        --nodes=8 --open-mode=append --exclusive --time=1:30 '-A net' '--comment=$HOME' --qos=x --hold

    # Two runs of 10 minutes, 10 s to end each, and 4 minutes for the checks and for packing.
    generate --system CLUSTER_1 --nodes 3 <<<'{timeout: 10m, test_iterations: 2, test: [{binary: a}]}'
    same "$(grep '^#SBATCH --\(time\|nodes\)' job.sh)" '#SBATCH --time=00:25:00' '#SBATCH --nodes=3'
}

@test "the conversion that a TOML file's message gives works" {
    python3 -c 'import tomllib' || unavailable "Python has no tomllib"
    cat >"my set.toml" <<'END'
library_name = "nccl"
[[test]]
name = "é"
binary = "all_reduce_perf"
[test.sweep_args]
"-b" = [8, "1K"]
END
    run -2 --separate-stderr commsperf gen --system local --testset "my set.toml"
    eval "${stderr_lines[1]}"
    run -0 planned <"my set.yaml"
    same "$output" '1 1 é: all_reduce_perf -b 8' '2 1 é: all_reduce_perf -b 1K'
}

@test "files are found through the environment and the configuration folder, as editors save them" {
    export XDG_CONFIG_HOME=$PWD/config
    mkdir -p config/commsperf/testsets
    printf '\xef\xbb\xbfmine:\r\n  extends: hgx-h100-ib\r\n  nodes: 5\r\n' >config/commsperf/systems.yaml
    echo 'test: [{binary: a}]' >config/commsperf/testsets/own.yaml
    echo 'sbatch: [--account=me]' >user.yaml
    COMMSPERF_USER=user.yaml run -0 commsperf gen --system mine --testset own
    [[ $output == *'--job-name=own'*'--nodes=5'*'--gpus-per-node=8'*'--account=me'* ]]
}
