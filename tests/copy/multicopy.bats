#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # awk's fields; Bats's subshells and $stderr
load copy

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    use_no_gpus
    describe_cpus 1
    # 68,107 elements; over 4 ranks they are padded to 68,336.
    echo '[torch.Size([1001, 67]), torch.Size([5]), torch.Size([]), torch.Size([94, 11])]' >"my shapés.txt"
}

multicopy() {
    commsperf-multicopy --shapes "my shapés.txt" --world-size 4 --record record -n 2 "$@"
}

check_every_type() {
    multicopy --misalign 3
    [[ $(distinct direction method) == "copy-out per-tensor,copy-out fused,copy-out plain,copy-in per-tensor,copy-in fused,copy-in plain" ]]
    every_row '$1 == 0 && $2 == 4 && $3 > 0 && near($6, $4 / $5 / 1000)' \
        wrong count cpu_time_us size_bytes time_us algbw_gb_s
    multicopy --direction copy-in --method per-tensor,fused --cast-to fp32 --misalign 1
    [[ $(distinct dtype op size_bytes wrong) == "bfloat16 to-float $((4 * 68336)) 0" ]]
    every_row 'near($1 * $2 * 1000, 2 * 68107 + 4 * 68336)' busbw_gb_s time_us
    multicopy --direction copy-in --method fused -d fp32 --cast-to bf16
    [[ $(distinct dtype op size_bytes wrong) == "float to-bfloat16 $((2 * 68336)) 0" ]]
    multicopy --method fused -d uint8 --misalign 7
    [[ $(distinct size_bytes wrong) == "68336 0" ]]
}

@test "the host copies ragged, unaligned tensors of every type" {
    check_every_type
    grep -q '"benchmark":"multicopy","backend":"host"' record
}

@test "so does a GPU" {
    use_standin_gpus 1
    check_every_type
    [[ $(distinct device) == gpu0 ]]
}

@test "the fused copy is one launch, and more tensors than the gate holds are all copied" {
    use_standin_gpus 1
    seq 300 >many.txt
    # Each check takes a launch a tensor.
    CP_STANDIN_FAIL=cudaLaunchKernel:999:320 multicopy --shapes many.txt --direction copy-in --method fused
    CP_STANDIN_FAIL=cudaLaunchKernel:999:900 run -1 multicopy --shapes many.txt --direction copy-in --method per-tensor
    multicopy --shapes many.txt --direction copy-in --method per-tensor --world-size 1
    [[ $(distinct count wrong) == "300 0" ]]
}

@test "wrong bytes fail the run" {
    use_standin_gpus 1
    CP_STANDIN_CORRUPT=$((2 * 68336)) run -1 multicopy --direction copy-out
    [[ $(distinct method wrong) == "per-tensor 0,fused 0,plain 1" && $output == *"end status=wrong"* ]]
}

@test "tensors that do not fit are skipped" {
    echo 1048576x1048576 | multicopy --shapes -
    [[ $(distinct status note) == "skipped does not fit in memory" ]]
    use_standin_gpus 1
    multicopy --shapes llama2-70b --method fused
    [[ $(distinct size_bytes status) == "1711308800 skipped" ]]
}

@test "bad shapes and flags get one message and status 2" {
    printf '8 8\n8 eight\n' >bad.txt
    while IFS='|' read -r flags message; do
        read -ra words <<<"$flags"
        run -2 --separate-stderr commsperf-multicopy "${words[@]}"
        [[ -z $output && $stderr == *"$message"* ]]
    done <<'END'
--shapes bad.txt|bad.txt:2: a shape is whole numbers
--shapes llama70b|the nearest shipped set is 'llama2-70b'
--shapes .|cannot read .: Is a directory
-n 2 --budget 1s|--budget
--shapes /dev/zero|16 MiB at most
--world-size 0|--world-size
--dtype flaot|did you mean 'float'?
--dtype half --cast-to fp32|the casts are bf16 to fp32
--direction copy-out --cast-to fp32|only copy-in casts
END
}
