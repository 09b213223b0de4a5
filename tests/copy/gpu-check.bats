#!/usr/bin/env bats
# shellcheck disable=SC2016 # the parts expand their own variables
load copy

# A copy of the script, with parts of the test's own.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p scripts/gpu-check.d
    cp "$SOURCE/scripts/gpu-check" scripts/
    use_standin_gpus 1
}

gpu_check() {
    scripts/gpu-check --build "$BUILD" -o out "$@"
}

@test "the copy benchmarks' parts pass, and the summary has their tables" {
    cp "$SOURCE"/scripts/gpu-check.d/*-{memcpy,multicopy,pytorch}.sh scripts/gpu-check.d/
    mkdir -p tools
    printf '#!/bin/sh\n[ "$3 $4" = "--report-api-errors no" ] && shift 4 && exec "$@"\n' >tools/compute-sanitizer
    chmod +x tools/compute-sanitizer
    PATH=$PWD/tools:$PATH PYTHON=false CP_STANDIN_GPU_MIB=3 run -0 --separate-stderr gpu_check
    [[ $output == "$PWD/out/summary.md" ]]
    grep -q '^# commsperf GPU check: passed' out/summary.md
    grep -q '^- gpu: .*Stand-in GPU' out/summary.md
    grep -q '^    # d2d: within gpu0; data in the cache' out/summary.md
    [[ $(grep -c 'compute-sanitizer | passed' out/summary.md) == 4 ]]
    grep -q '| a Llama-2-70B layer | left out | .*do not fit in memory' out/summary.md
    grep -q '| device to device, 1 B to 16 GiB | passed | .*do not fit in memory' out/summary.md
    grep -q '^| pytorch | .* | left out | false has no PyTorch' out/summary.md
}

@test "a failure, a hang, a broken part and an empty one each fail it, and the rest still runs" {
    cat >scripts/gpu-check.d/10-first.sh <<'END'
stops_early() { echo the cause; false; true; }
check "fails" 5 stops_early
check "hangs" 1 sleep 60
needs "optional" no_such_library || return
check "never runs" 5 true
END
    echo 'check "typo" 5 "$unset"' >scripts/gpu-check.d/20-broken.sh
    echo : >scripts/gpu-check.d/30-empty.sh
    echo 'check "last" 5 true' >scripts/gpu-check.d/40-last.sh
    run -1 gpu_check
    grep -q '^# commsperf GPU check: FAILED' out/summary.md
    grep -q '^2 passed, 4 failed and 1 left out' out/summary.md
    grep -q '| hangs | FAILED | out of time' out/summary.md
    grep -q '| optional | left out | built without NO_SUCH_LIBRARY' out/summary.md
    grep -q '^    the cause' out/summary.md
}

@test "parts count the GPUs that CUDA may use, not those that nvidia-smi lists" {
    mkdir tools
    printf '#!/bin/sh\nseq -f "GPU %%g: H100" 0 7\n' >tools/nvidia-smi
    chmod +x tools/nvidia-smi
    echo 'check "$(visible_gpus) visible" 5 true' >scripts/gpu-check.d/10-count.sh
    PATH=$PWD/tools:$PATH run -0 gpu_check
    [[ $output == *"count: 8 visible"* ]]
    rm -r out
    PATH=$PWD/tools:$PATH CUDA_VISIBLE_DEVICES=0 run -0 gpu_check
    [[ $output == *"count: 1 visible"* ]]
}

@test "without a GPU, or when its time is up, it fails" {
    echo 'check "anything" 5 true' >scripts/gpu-check.d/10-any.sh
    CUDA_VISIBLE_DEVICES='' run -1 gpu_check
    grep -q 'none is usable' out/summary.md
    grep -q '| any | everything | left out' out/summary.md
    run -2 gpu_check
    rm -r out
    COMMSPERF_GPU_CHECK_SECONDS=0 run -1 gpu_check
    grep -q 'FAILED | not run: the time was up' out/summary.md
}
