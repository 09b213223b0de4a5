#!/usr/bin/env bats
# The GPU paths, on stand-ins for NVML and CUPTI.
load ../common
load profile

export LD_LIBRARY_PATH=$BUILD/tests/profile

@test "NVML gives load, memory, power and NVLink" {
    summarise --no-gpu-trace -- sleep 0.15
    holds '.gpus[0] | .gpu == 1 and .model == "Stand-in 1" and (.in_use | near(80; 0.01)) and
        .peak_memory == 6442450944 and (.mean_power | near(400; 0.01))'
    holds '.gpus[1].in_use == 0 and finding("bottleneck").subject == "gpu"'
    holds '[.network[] | select(.kind == "NVLink") | [.link, .sent, .received]] == [["GPU 1", 3072, 4096]]'
}

@test "a GPU that another program keeps busy is not the command's bottleneck" {
    need_feature cupti
    summarise -- sleep 0.05
    holds 'finding("bottleneck").subject != "gpu"'
}

@test "NVML's faults are named" {
    CP_STANDIN_NVML=no-driver summarise -- true
    holds '.gpus == null and any(.findings[]; .message | contains("Driver Not Loaded"))'
    CP_STANDIN_NVML=mig summarise -- true
    holds '.gpus[0].in_use == null and .gpus[0].peak_memory > 0 and any(.findings[]; .message | contains("MIG"))'
}

@test "CUPTI gives kernels, copies and the iteration, on the GPU that NVML numbers" {
    need_feature cupti libiberty
    summarise -- gpu_loop 30
    holds '.gpus[0] | .gpu == 1 and (.copies | near(0.0601; 1e-6)) and (.nccl | near(0.18; 1e-6))'
    holds '.gpu_kernels[0] | .name == "void gemm<float>(float*)" and .calls == 150 and .mean == 0.002'
    holds '[.gpu_copies[] | [.name, .bytes]] ==
        [["copy host to device", 1006632960], ["copy peer to peer", 1048576]]'
    holds 'finding("iteration") | .period_s == 0.02 and .evidence == "GPU work"'
    holds '[.one_iteration[].time] == [0.01, 0.002, 0.004, 0.004]'
}

has_kernels() {
    commsperf stat -i run 2>/dev/null | grep -q gemm
}

@test "a killed CUDA program leaves its kernels" {
    need_feature cupti
    set -m
    commsperf-record -o run -- gpu_loop 3000 3>&- &
    await has_kernels
    kill -KILL -- "-$!"
    wait "$!" || true
    has_kernels
}

@test "CUPTI's faults are named, and the program goes on" {
    need_feature cupti
    CP_STANDIN_CUPTI=taken summarise -- gpu_loop 1
    holds '.gpu_kernels == null and any(.findings[]; .message | contains("CUPTI refuses"))'
    CP_STANDIN_CUPTI=drops summarise -- gpu_loop 1
    holds 'finding("lost").message | startswith("7 GPU kernels")'
    CUDA_INJECTION64_PATH=/other/profiler.so summarise -- printenv CUDA_INJECTION64_PATH >kept
    [[ $(<kept) == /other/profiler.so ]]
    holds 'any(.findings[]; .message | contains("another profiler has CUPTI"))'
}
