#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load ../common
load profile

has_samples() {
    [[ $(commsperf stat -i "$1" --json 2>/dev/null | jq '.functions[0].cpu > 0.1') == true ]]
}

@test "a killed recording is readable, and so is one cut or damaged anywhere" {
    need_samples
    set -m
    commsperf record -o run -- workload split 60 3>&- &
    await has_samples run
    kill -KILL -- "-$!"
    wait "$!" || true
    commsperf stat -i run --json >summary.json
    holds 'finding("truncated").severity == "warning" and (.functions[0].function | contains("heavy"))'

    local file=(run/*.cpu.profile)
    truncate -s -5 "${file[0]}"
    has_samples run
    head -c 200 /dev/zero >>"${file[0]}"
    commsperf stat -i run --json >summary.json
    holds 'any(.findings[]; .subject == "recording" and (.message | contains("damaged at byte")))'
    echo 'not a profile' >"${file[0]}"
    run -2 commsperf stat -i run
    [[ $output == *"damaged at byte 0"* ]]
}

@test "names are kept for a program that is gone, and never taken from a changed one" {
    need_samples
    cp "$BUILD/tests/profile/workload" 'mön prog'
    commsperf record -o 'ä run' -- './mön prog' split 0.2
    cp "$BUILD/tests/profile/gpu_records" 'mön prog'
    commsperf stat -i 'ä run' --json >summary.json
    holds '.functions[0] | .library == "mön prog" and (.function | contains("heavy"))'
    rm 'ä run'/*.symbols
    commsperf stat -i 'ä run' --json >summary.json
    holds '.functions[0].function == "[mön prog]"'
    holds 'any(.findings[]; .subject == "symbols" and (.message | contains("mön prog")))'
}

@test "an earlier recording is not mixed in unasked" {
    run -3 commsperf-record -q -o run -- sh -c 'exit 3'
    [[ -z $output ]]
    run -2 commsperf record -o run -- touch ran
    [[ $output == *"already holds a recording"* && ! -e ran ]]
    commsperf record -o run --append -- true
    [[ $(find run -name '*.cpu.profile' | wc -l) == 2 ]]
}

@test "of a command line, only the program and the names of files are kept" {
    touch train.py 'my run.yaml' hunter2
    TOKEN=hunter2 commsperf-record -q -o words -- true -u train.py -phunter2 hunter2 'my run.yaml' \
        https://me:hunter2@host/x.y a/hunter2.b
    commsperf-record -q -o line 'A="hunter2 hunter2" true train.py -p hunter2'
    commsperf-record -q -o program 'true hunter2|cat train.py'
    run ! grep -r hunter2 words line program
    commsperf stat -i words | grep -Fx 'Command  true ... train.py ... my run.yaml ...'
    commsperf stat -i line | grep -Fx 'Command  ... train.py ...'
    commsperf stat -i program | grep -Fx 'Command  true ... train.py'
}

@test "data that the kernel takes for a stack stays out" {
    need_samples
    [[ $(uname -m) == x86_64 ]] || skip "the workload sets an x86 register"
    commsperf record -q -o run -- workload astray 0.2
    commsperf stat -i run --json >summary.json
    holds '.functions[0].function == "astray"'
    run ! grep -r hunter run
}

@test "a user's file is not taken for the mark of a launch" {
    mkdir run
    touch run/launch.sh
    run -127 commsperf record -o run --append -- no-such-program
    [[ $(ls run) == launch.sh ]]
    commsperf record -q -o run -- true
}

@test "kept names survive CRLF, and a file of them over 64 MiB is refused" {
    need_samples
    cp "$BUILD/tests/profile/workload" gone
    commsperf record -q -o run -- ./gone split 0.1
    rm gone
    sed -i 's/$/\r/' run/*.symbols
    commsperf stat -i run | grep -F 'model::heavy(long)'
    truncate -s 65M run/*.symbols
    commsperf stat -i run | grep 'symbols is left out: it is larger than 64 MiB'
}

# Usage: make_up PYTHON. Makes the recording `run`, and adds what the expression's records are.
make_up() {
    need_program python3
    commsperf-record -q -o run -- true
    python3 -c 'import struct, sys
def record(kind, layout, *values):
    return struct.pack(f"<IIq{layout}", kind, 16 + struct.calcsize(f"<{layout}"), 0, *values)
sys.stdout.buffer.writelines(eval(sys.argv[1]))' "$1" >>"$(echo run/*.profile)"
}

@test "a host with over 256 GPUs is damage" {
    make_up '[record(13, "I4x8s", i, b"%d" % i) for i in range(257)]'
    commsperf stat -i run --json >summary.json
    holds '(.gpus | length) == 256 and any(.findings[]; .message | contains("damaged at byte"))'
}

@test "many forks of a process with many mappings take little memory" {
    need_program time
    make_up '([record(8, "QQ24xi36x", i << 12, 1, 1) for i in range(9000)] +
        [record(9, "iiiI8x", i, i, 1, 1) for i in range(2, 9000)])'
    command time -f %M -o peak commsperf stat -i run
    (($(<peak) < 500000)) # 9,000 copies would take 2.5 GB
}

@test "a closed stderr stays closed for the command, and does not spoil the recording" {
    commsperf record -o run -- sh -c 'test ! -e /proc/$$/fd/2' 2>&-
    commsperf stat -i run | grep '^Verdict: '
}

@test "a mistyped command leaves the folder free, and an earlier recording whole" {
    run -127 commsperf record -o run -- no-such-program
    commsperf record -q -o run -- true
    run -127 commsperf record -o run --append -- no-such-program
    commsperf stat -i run >summary
    grep -q '^Command  true' summary
    run ! grep 'status 127' summary
}

@test "a tarball's report lists its recordings, and draws one with the names of functions" {
    need_samples
    export TMPDIR=$PWD
    printf 'test: [{binary: %s, args: [split, 0.2], record: true}]\n' \
        "$BUILD/tests/profile/workload" >set.yaml
    commsperf run --testset set.yaml --workspace out
    run commsperf report out/*.tar.gz -o all.html
    [[ $output == *"--recording 0001 -o FILE.html"* ]]
    grep -q 'Runs with a recording' all.html
    commsperf report out/*.tar.gz --recording 0001 -o one.html -o one.csv
    grep -q 'Flame graph' one.html
    grep -q '^sample,.*,light,' one.csv
    tar -xzf out/*.tar.gz
    commsperf report local-* --recording 0001 -o unpacked.csv
    cmp one.csv unpacked.csv
    run -2 commsperf report out/*.tar.gz --recording 0002 -o none.html
    [[ $output == *"runs/0002/recording/: there is no such folder" ]]
    run ! compgen -G 'commsperf-report-*'
}

@test "torchrun's ranks share a folder, and its next launch does not" {
    export TORCHELASTIC_RUN_ID=none MASTER_PORT=29500 WORLD_SIZE=2 LOCAL_WORLD_SIZE=2
    local launch='for rank in 0 1; do RANK=$rank commsperf-record -q -o run -- true || exit; done; :'
    bash -c "$launch"
    run -2 bash -c "$launch"
    [[ $output == *"already holds a recording"* ]]
}

@test "a recording that cannot be written fails, and the command goes on" {
    run -1 bash -c 'ulimit -f 1; commsperf-record -q --no-collectives -o run -- "sleep 0.3; echo done"'
    [[ $output == done*"the recording is incomplete"* ]]
}

@test "the CSV and the Chrome trace hold the same samples and bytes" {
    need_samples
    commsperf record -o run --no-collectives 'workload split 0.2; head -c 5000000 /dev/zero >/dev/null'
    commsperf report run -o run.csv -o run.json
    commsperf stat -i run >summary
    local samples
    samples=$(awk '$1 == "Samples" { print $2 }' summary)
    ((samples > 20 && $(grep -c '^sample,' run.csv) == samples))
    grep -q '^sample,.*"workload;.*main;split;[^;]*heavy' run.csv
    [[ $(awk -F, '$8 == "command_written_bytes" { sum += $10 } END { print sum }' run.csv) == 5000000 ]]
    holds "[.traceEvents[].args.samples] | add == $samples" run.json
    holds 'any(.traceEvents[]; .ph == "C" and (.name | startswith("core_user_ns/s")))' run.json
}

@test "a testset's recording lands in the tarball" {
    need_feature mpi
    echo '{library_name: mpi, test: [{name: small, benchmark: allreduce, record: true,
        sweep_args: {"-b": 8, "-e": 8, "-n": 5}}]}' >testset.yaml
    tar xf "$(commsperf run --testset testset.yaml | tail -n 1)"
    commsperf stat -i "$(find . -type d -name recording)" --json >summary.json
    holds 'any(.collectives[]; .name == "allreduce") and any(.processes[]; .process | endswith("(rank 1)"))'
}

@test "the GPU check's part accepts the stand-in's records, and refuses a program without any" {
    need_feature cupti
    check() { :; }
    needs() { :; }
    # shellcheck source=/dev/null
    . "$SOURCE/scripts/gpu-check.d/60-profile.sh"
    export -f has_nvml_readings has_kernels_and_copies has_plausible_times has_matching_uuid
    LD_LIBRARY_PATH=$BUILD/tests/profile commsperf-record -q -o run -- gpu_loop 20
    gpu_records run/*.profile | sed 's/ 33554432$/ 16777216/' >records
    local probe
    for probe in has_{nvml_readings,kernels_and_copies,plausible_times,matching_uuid}; do
        bash -e -o pipefail -c "$probe"
        (cd run && : >records && ! bash -e -o pipefail -c "$probe")
    done
}
