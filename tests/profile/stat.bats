#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load ../common
load profile

@test "output and exit status pass through, for words and for a quoted line" {
    export TMPDIR=$PWD
    run --separate-stderr -7 commsperf stat -- sh -c 'cat; echo own >&2; exit 7' <<<"a  b"
    [[ $output == "a  b" && $stderr == own* && $stderr == *"exited with status 7"*"Verdict: "* ]]
    run --separate-stderr -0 commsperf stat 'echo one two | wc -w' --rate 50
    [[ $output == 2 && ($stderr == *'at 50 Hz'* || $stderr == *'no call stacks'*) ]]
    run -137 commsperf stat 'kill -KILL $$'
    run -127 commsperf stat -- no-such-program
    [[ $output == "commsperf: cannot run no-such-program: No such file or directory" ]]
    run -2 commsperf stat
    run -2 commsperf stat -i .
    [[ $output == *"holds no profile"* ]]
    run ! compgen -G 'commsperf-stat-*'
}

@test "Ctrl-C ends the command, and the summary still comes" {
    set -m # or a background job would ignore SIGINT
    commsperf stat -- sh -c 'touch started; exec sleep 60' 2>summary 3>&- &
    await test -e started
    kill -INT -- "-$!"
    wait "$!" || status=$?
    ((status == 130))
    grep -q '^Verdict: ' summary
}

@test "dd is disk- or kernel-bound, with the right byte count" {
    summarise --no-collectives -- dd if=/dev/zero of=big bs=64K count=2048 conv=fsync status=none
    holds 'finding("bottleneck").subject | IN("disk", "kernel")'
    holds '.command_io[0] | .written == 134217728 and (.read | near(134217728; 100000))'
}

@test "70% and 30% in two functions are reported so, in a child and demangled" {
    need_samples
    need_feature libiberty
    summarise -- sh -c 'workload split 1; true'
    holds '.functions[0] | .function == "model::heavy(long)" and (.share | near(70; 5))'
    holds '.functions[1] | .function == "light" and (.share | near(30; 5))'
    holds '.processes[0] | .process == "workload" and (.cpu | near(1; 0.25))'
    holds 'finding("bottleneck") | .subject == "cpu" and (.message | contains("model::heavy"))'
    holds '(.cores | length) > 0 and .memory[0].commands_peak > 500000'
}

@test "threads that queue for one core are not taken for sleepers" {
    summarise --sys-mon-rate 100 -- workload threads 0.15
    holds '.processes[0] | .waited_for_a_core > .cpu'
    holds 'finding("bottleneck") | .subject == "cpu" and (.message | contains("waiting for a core"))'
}

@test "children too short to sample still count, and no other function gets their share" {
    need_samples
    summarise --rate 99 -- sh -c 'workload children 200; workload split 0.1'
    holds '.processes[0] | .process == "[short-lived]" and .cpu > 0.25'
    holds '.functions[0] | .function == "[counted, not sampled]" and .share > 40'
    holds 'finding("unsampled").message | contains("--rate")'
}

@test "a loop of known period is found, and split into computing and copying" {
    need_samples
    summarise --rate 999 -- workload loop 50 20
    holds 'finding("iteration") | .evidence == "stack samples" and .count >= 15 and .count <= 20'
    holds '.one_iteration[0].time + .one_iteration[1].time | near(0.05; 0.005)'
    # Without libc's debugging symbols, memcpy has no name.
    holds '.one_iteration as [$computing, $copying] | ($computing.time + $copying.time) as $busy |
        any(.functions[]; .function | test("memmove|memcpy")) as $named |
        $copying.time / $busy | near(if $named then 0.4 else 0 end; 0.1)'
}

@test "an MPI job's collectives give its iteration, and the late rank" {
    need_feature mpi
    summarise -- mpirun -n 2 "$BUILD/tests/profile/mpi_loop"
    holds '.collectives[] | select(.name == "allreduce") | .calls == 40 and .bytes == 40960'
    holds 'finding("iteration") | .evidence == "collectives" and (.period_s | near(0.06; 0.005))'
    holds '.one_iteration[2] | .part == "communication" and .share > 50 and .share < 90'
    holds 'finding("rank").subject == "1"'
}

@test "a sleeping command is found waiting, and has no iteration" {
    mkdir idle
    summarise --no-collectives --sysroot idle -- sleep 0.5
    holds 'finding("bottleneck").subject == "waiting" and .one_iteration == null'
}

@test "a user without privileges gets the kernel's time counted, and the remedy" {
    need_samples
    (($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs perf_event_paranoid 2"
    local drop=()
    ((EUID != 0)) || drop=(setpriv --bounding-set -all --inh-caps -all)
    "${drop[@]}" commsperf stat --json --summary summary.json --profile_all_cpus -- \
        dd if=/dev/urandom of=/dev/null bs=1M count=100 status=none
    holds 'finding("bottleneck").subject == "kernel"'
    holds '.functions[0] | .library == "kernel" and .share > 50'
    holds '[.findings[] | select(.subject == "samples")] | length == 1 and
        (.[0].message | contains("perf_event_paranoid is 2; have it set to 0"))'
}

@test "a forbidden source is named once, and the others go on" {
    run -0 workload contain commsperf stat -- workload split 0.3
    [[ $(grep -c perf_event_open <<<"$output") == 1 && $output == *"--cap-add PERFMON"* ]]
    [[ $output == *Processes*workload*"Verdict: CPU-bound"* && $output != *Functions* ]]
}

@test "samples of all CPUs show a neighbour" {
    need_samples
    ((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 0)) || skip "may not sample all CPUs"
    cp "$BUILD/tests/profile/workload" neighbour
    ./neighbour split 30 3>&- &
    summarise --profile_all_cpus -- sleep 0.5
    kill "$!"
    holds "any(.processes[]; .pid == $! and .process == \"neighbour (not the command's)\")"
    holds 'any(.functions[]; .library == "neighbour" and (.function | contains("heavy")))'
}

@test "InfiniBand counts in units of 4 bytes, and a full link is the bottleneck" {
    local port=root/sys/class/infiniband/mlx5_0/ports/1
    mkdir -p "$port/counters"
    echo '100 Gb/sec (4X EDR)' >"$port/rate"
    echo 1000 | tee "$port"/counters/port_{rcv_data,xmit_data,rcv_errors} >/dev/null
    summarise --sysroot root "cd $port/counters; echo 100000001000 >a; echo 1003 >b;
        mv a port_xmit_data; mv b port_rcv_errors; sleep 0.1"
    holds '.network == [.network[0]] and (.network[0] |
        .link == "mlx5_0:1" and .sent == 400000000000 and .received == 0 and .errors == 3)'
    holds 'finding("bottleneck").subject == "network" and finding("port-errors").severity == "warning"'
}
