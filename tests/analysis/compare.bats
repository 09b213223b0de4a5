#!/usr/bin/env bats
load ../common
load logs

# Usage: launches FOLDER COUNT BUSBW [nccl_log's arguments after the first]
launches() {
    mkdir -p "$1"
    for ((i = 1; i <= $2; i++)); do
        nccl_log "$3.$i" "${@:4}" >"$1/run$i.log"
    done
}

@test "folders of nccl-tests logs: same, slower and faster" {
    launches base 4 400
    launches again 4 401
    launches slow 4 350
    run -0 commsperf compare base again
    [[ ${lines[-1]} == "Same. Of 6 sizes compared: 0 slower, 0 faster, 6 same, 0 not enough data." ]]
    run -1 commsperf compare base slow
    [[ $output == *"out-of-place, 1 GiB to 16 GiB: slower; on average +14.3% in time"* ]]
    run -0 commsperf compare slow base
    [[ ${lines[-1]} == Faster.* ]]
    run -0 commsperf compare base slow --tolerance 20
}

@test "one log a side is not enough data, which passes only if nothing looks slower" {
    nccl_log 400 >base.log
    nccl_log 395 >level.log
    nccl_log 370 >new.log
    nccl_log 200 >half.log
    run -0 commsperf compare base.log level.log
    [[ $output == *"the worst shows +1.3%. Run 15 launches of each side"* ]]
    run -1 commsperf compare base.log level.log --strict
    run -1 commsperf compare base.log new.log -o out.xml
    [[ $output == *"looks slower  allreduce"*"+8.1%"* && ${lines[-1]} == "LOOKS SLOWER"* ]]
    grep -q '<failure type="too_little_data" message="allreduce' out.xml
    run -1 commsperf compare base.log half.log
    [[ ${lines[-1]} == SLOWER.* ]]
}

@test "a launch that died before it could say its side counts against NEW" {
    launches both 3 400
    for i in 4 5 6; do nccl_log "401.$i" 1 m >"both/run$i.log"; done
    run -0 commsperf compare both --new-if hosts=m1
    touch both/run7.log
    run -1 commsperf compare both --new-if hosts=m1
    [[ $output == *"In NEW, "*"run7.log) failed"* ]]
}

@test "a log that breaks off, or has wrong values, fails" {
    launches base 3 400
    launches new 3 401
    nccl_log 402 | head -n -3 >new/cut.log
    run -1 commsperf compare base new
    [[ $output == *"cut.log) was cut short"* ]]
    WRONG=7 nccl_log 402 >new/cut.log
    run -1 commsperf compare base new
    [[ $output == *"gave wrong values"* ]]
}

@test "a launch that died before its first line fails, but a copy or another file does not" {
    launches base 3 400
    launches new 3 401
    cp new/run1.log new/run7.log
    echo notes >new/README
    run -0 commsperf compare base new
    echo 'error while loading shared libraries: libnccl.so.2' >new/run10.log
    run -1 commsperf compare base new/
    [[ $output == *"run10.log) failed"* ]]
    run -0 commsperf compare new base
}

@test "logs of each node: one that NEW lacks is missing" {
    for host in a b c; do
        launches "base/$host" 1 400 1 "$host"
        launches "new/$host" 1 401 1 "$host"
    done
    rm -r new/c
    run -1 commsperf compare base new
    [[ $output == *"c1, 1 GiB to 16 GiB: passed in BASE"* ]]
}

@test "half of NEW's launches at half speed fail, and count in the change" {
    launches base 14 400
    launches new/fast 7 401
    launches new/slow 7 200
    run -1 commsperf compare base new
    [[ $output == *"failure: "*"far slower than its others"* && $output == *"worst shows +41."* ]]
}

@test "one cold launch in BASE does not hide a twofold slowdown" {
    launches base 4 400
    nccl_log 180 >base/cold.log
    launches new 5 200
    run -1 commsperf compare base new
    [[ ${lines[-1]} == SLOWER.* ]]
}

@test "values that NEW no longer checks are mentioned" {
    nccl_log 400 >base.log
    nccl_log 401 | sed -E 's|(\.[0-9]{2})  0|\1  N/A|g; s/validation: 1/validation: 0/' >new.log
    run -0 commsperf compare base.log new.log
    [[ $output == *"BASE checked its values, but NEW did not"* ]]
}

@test "every form holds the regression, and text from the input stays text" {
    need_program python3
    launches base 3 400 1 'a<b&c|d'
    launches new 3 300
    run -1 commsperf compare base new -o out.md -o out.xml -o out.json -o out.html
    grep -qF 'a\<b\&c\|d' out.md
    grep -q '^| slower | allreduce' out.md
    grep -q 'SLOWER. Of 6 sizes' out.html
    run -1 grep -F 'a<b' out.html
    python3 - <<'PY'
import json, xml.etree.ElementTree as tree
assert [f.get("type") for f in tree.parse("out.xml").iter("failure")] == ["regression"] * 2
answer = json.load(open("out.json"))
assert (answer["passed"], answer["verdict"]) == (False, "slower")
assert [size["verdict"] for size in answer["tests"][0]["sizes"]] == ["slower"] * 3
PY
    run -1 commsperf compare base new --json
    [[ $output == "$(<out.json)" ]]
}

@test "bad usage and unreadable input exit 2" {
    nccl_log 400 >base.log
    run -2 commsperf compare base.log
    [[ $output == *"takes two inputs"* ]]
    run -2 commsperf compare base.log absent.log
    run -2 commsperf compare base.log base.log -i base.log
    run -2 commsperf compare base.log base.log -o out.docx
    run -2 commsperf compare base.log --new-if param.variant=new
    [[ $output == *"no run has param.variant=new"* ]]
}

@test "one real job can hold both sides" {
    need_feature mpi
    cat >both.yaml <<YAML
testset_iterations: 2
common: {benchmark: allreduce, sweep_args: {"--sizes": "8,4K", "--placement": out-of-place, "-n": 2}}
test:
  - labels: {variant: old}
  - labels: {variant: new}
    sweep_envs: {LD_PRELOAD: "$BUILD/tests/analysis/slow_mpi.so", SLOW_MPI: 10 4096 4096}
YAML
    tarball=$(commsperf run --testset both.yaml | tail -n 1)
    # The verdict depends on the machine's load; scripts/speed/compare.py measures that.
    run commsperf compare "$tarball" --new-if param.variant=new
    [[ $output == *"env.SLOW_MPI "*" 2 + 2"* && ${lines[-1]} == *"Of 2 sizes compared"* ]]
}
