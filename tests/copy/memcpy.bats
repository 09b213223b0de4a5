#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # awk's fields; Bats's subshells and $stderr
load copy

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    use_no_gpus
    describe_cpus 1
}

memcpy() {
    commsperf-memcpy --record record -n 2 "$@"
}

@test "without a GPU it says so, and copies on the host by both methods from one byte" {
    run -0 commsperf-memcpy -e 1M -f 4 --budget 1ms --threads 1 --name quick --record record
    [[ $output == *"has no NVIDIA GPU, so this measures host memory"* ]]
    grep -q '"name":"quick","benchmark":"memcpy","backend":"host"' record
    [[ $(distinct direction method) == "h2h libc,h2h streaming" ]]
    [[ $(distinct size_bytes) == 1,4,16,64,256,1024,4096,16384,65536,262144,1048576 ]]
    every_row '$1 == 0 && $2 >= 3 && near($5, $3 / $4 / 1000) && near($6, 2 * $5)' \
        wrong samples size_bytes time_us algbw_gb_s busbw_gb_s
    [[ $(tail -n 1 record) == '{"record":"end","status":"ok"}' ]]
}

@test "only sizes whose two sides fit the cache have a cache row, and all have a memory row" {
    memcpy -b 8K -e 64K --method libc --threads 1
    [[ $(distinct residence size_bytes) == "cache 8192,cache 16384,memory 8192,memory 16384,memory 32768,memory 65536" ]]
    memcpy -b 1M -e 1M --method libc --threads 1 --residence cache
    [[ $(distinct status note) == "skipped does not stay in a cache" ]]
}

@test "one thread and then all copy odd sizes exactly" {
    memcpy -b 4097 -e 1M -f 3.3
    [[ $(distinct threads) == "$(printf '%s\n' 1 "$(nproc)" | uniq | paste -sd ,)" ]]
    [[ $(distinct size_bytes) == 4097,13520,44616,147234,485872 ]]
    every_row '$1 == 0' wrong
}

@test "each NUMA node has its rows, and memory that lies on another gets a warning" {
    (($(nproc) > 1)) || skip "one CPU"
    describe_cpus 2
    run -0 --separate-stderr memcpy -b 1M -e 1M --threads 1 --direction h2h,host-latency
    [[ $(distinct direction group) == "h2h numa0,h2h numa1,host-latency numa0,host-latency numa1" ]]
    if [[ $(cat /sys/devices/system/node/online) == 0 ]] && grep -q . /proc/self/numa_maps; then
        [[ $stderr == *"meant for NUMA node 1 lies on node 0"* && $stderr != *"for NUMA node 0"* ]]
    fi
}

@test "a size that does not fit is a skipped row in a run that is ok" {
    run -0 memcpy -b 1M -e 1024T -f 1048576 --threads 1 --method libc
    [[ $(distinct size_bytes status wrong) == "1048576 - 0,1099511627776 skipped -" ]]
    [[ $output == *"1 TiB | skipped: does not fit in memory"* && $output == *"end status=ok" ]]
    memcpy -b 1024T --direction h2h,host-latency
    [[ $(distinct direction status) == "h2h skipped,host-latency skipped" ]]
}

@test "the latency sweep names each size's cache level" {
    commsperf-memcpy --direction host-latency -e 1M -f 4 --budget 1ms --record record
    [[ $(distinct size_bytes note) == "1024 fits L1,4096 fits L1,16384 fits L2,65536 fits L2,262144 beyond the caches,1048576 beyond the caches" ]]
    every_row '$1 == 0 && $2 > 0.0001 && $3 == "-"' wrong time_us algbw_gb_s
}

@test "under mpirun each process has its own files, and a shared stdout has only labelled tables" {
    need_program mpirun
    run -0 --separate-stderr mpirun -np 2 commsperf-memcpy -e 2 -n 2 --record record
    [[ $output != *'#@'* && $output == *"0: # h2h"* && $output == *"1: # h2h"* ]]
    [[ ! -e record && $(RECORD=record.0 distinct threads) == 1 && $(RECORD=record.1 distinct wrong) == 0 ]]
}

@test "bad usage gets one message and status 2" {
    while IFS='|' read -r flags message; do
        read -ra words <<<"$flags"
        run -2 --separate-stderr commsperf-memcpy "${words[@]}"
        [[ -z $output && $stderr == *"$message"* ]]
    done <<'END'
--direction d2d,h2dd|unknown name 'h2dd'; did you mean 'h2d'?
--method libc,|unknown name ''
--direction h2d-pageable --method kernel|try cudaMemcpyAsync
--backend host --direction d2d|--backend host has only
-b 0|the smallest copy is 1 byte
-b 2M -e 1M|is below --minbytes
-f 1|more than 1
-n 2 --budget 1s|--budget
-f 1.0001|more than 4096 sizes
--record /no/such/file|cannot write /no/such/file
END
}

@test "asking for a GPU where there is none fails, and so do GPUs that CUDA cannot use" {
    run -1 --separate-stderr memcpy --direction d2d
    [[ $stderr == *"has no NVIDIA GPU"* && $output == *"end status=failed"* ]]
    put_gpus_on_pci_bus 8
    run -1 --separate-stderr memcpy
    [[ $stderr == *"has 8 NVIDIA GPUs on its PCI bus, but none is usable"* && -z $(cells method) ]]
}

@test "a GPU sweeps 35 sizes from 1 B to 16 GiB, and skips those that it cannot hold" {
    use_standin_gpus 1
    CP_STANDIN_GPU_MIB=5 memcpy --residence memory
    [[ $(distinct direction method device) == "d2d cudaMemcpyAsync gpu0,d2d kernel gpu0" ]]
    [[ $(cells size_bytes | uniq | wc -l) == 35 && $(cells size_bytes | tail -n 1) == 17179869184 ]]
    # An H100's memory clock and bus give 3,352 GB/s.
    every_row '$1 > 2^21 ? $2 == "skipped" : $3 == 0 && near($5, 2 * $4) && near($6, $5 / 33.5232)' \
        size_bytes status wrong algbw_gb_s busbw_gb_s peak_percent
}

@test "every direction copies odd sizes exactly, and links count each byte once" {
    use_standin_gpus 2
    memcpy --direction all -f 47 -e 5M --threads 1
    [[ $(distinct direction) == d2d,h2d,d2h,bidirectional,h2d-pageable,d2h-pageable,p2p,device-latency,h2h,host-latency ]]
    every_row '$1 == 0' wrong
    every_row '$1 ~ /^(d2d|h2h)$/ || $2 == $3' direction algbw_gb_s busbw_gb_s
    every_row '$1 !~ /pageable/ || $2 == "cudaMemcpyAsync"' direction method
}

@test "a copy that loses a byte makes its rows wrong and the run fail, in every direction" {
    use_standin_gpus 2
    CP_STANDIN_CORRUPT=2 run -1 --separate-stderr memcpy -e 4 --residence memory \
        --direction d2d,h2d,d2h,bidirectional,h2d-pageable,d2h-pageable,p2p
    every_row '$1 == ($2 == 2 && $3 == "cudaMemcpyAsync") * ($4 == "bidirectional" ? 2 : 1)' \
        wrong size_bytes method direction
    [[ $output == *"end status=wrong"* && $stderr == *"in 8 of the rows; the first: d2d by cudaMemcpyAsync, 2 B"* ]]
}

@test "GPU to GPU is a matrix of every ordered pair, and says where there is no peer access" {
    use_standin_gpus 3
    run -0 memcpy --direction p2p -b 64K -e 64K
    [[ $(distinct device peer) == "gpu0 gpu1,gpu0 gpu2,gpu1 gpu0,gpu1 gpu2,gpu2 gpu0,gpu2 gpu1" ]]
    [[ $(grep -cE '^ +gpu1 +[0-9.]+ +- +[0-9.]+$' <<<"$output") == 2 ]]
    CP_STANDIN_NO_PEER_ACCESS=1 memcpy --direction p2p -b 64K -e 64K
    [[ $(distinct method status note) == "cudaMemcpyAsync - through the host: no peer access,kernel skipped no peer access" ]]
    CUDA_VISIBLE_DEVICES=1 memcpy --direction p2p
    [[ $(distinct status note) == "skipped only one GPU is visible" ]]
}

@test "each process takes the GPU of its local rank, and never another's" {
    use_standin_gpus 8
    as_rank 5 8 memcpy -e 1
    CUDA_VISIBLE_DEVICES=6 as_rank 6 8 memcpy -e 1
    [[ $(RECORD=record.5 distinct device) == gpu5 && $(RECORD=record.6 distinct device) == gpu6 ]]
    run -1 --separate-stderr as_rank 8 9 memcpy -e 1
    [[ $stderr == *"local rank 8 has no GPU"* ]]
}

@test "two processes that are shown the same single GPU do not share it unasked" {
    use_standin_gpus 8
    export CUDA_VISIBLE_DEVICES=3 OMPI_COMM_WORLD_SIZE=3 OMPI_COMM_WORLD_LOCAL_SIZE=3
    run -0 bash -c '
        start() { OMPI_COMM_WORLD_RANK=$1 OMPI_COMM_WORLD_LOCAL_RANK=$1 commsperf-memcpy -e 1 -n 1 "${@:2}"; echo "exit $?"; }
        OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_LOCAL_RANK=0 commsperf-memcpy -e 1 -n 1e9 --log log 3>&- &
        until grep -qs gpu3 log.0; do kill -0 $! || exit; sleep 0.05; done
        start 1
        start 1 --gpu 0
        CUDA_VISIBLE_DEVICES=4 start 2
        kill -KILL $!'
    [[ $output == *"local rank 1 would share gpu3 with another"*"exit 1"*"exit 0"*"exit 0"* ]]
}

@test "host memory is asked for on the GPU's NUMA node" {
    grep -q . /proc/self/numa_maps || skip "a kernel without NUMA"
    use_standin_gpus 2
    echo 999 >"$COMMSPERF_SYSFS/bus/pci/devices/0000:1b:00.0/numa_node"
    run -0 --separate-stderr as_rank 1 2 memcpy --direction h2d -e 1
    [[ $stderr == *"pinned host memory meant for NUMA node 999 lies on node"* ]]
}

@test "launches that wait do not hang at the gate, and the figures get a warning" {
    use_standin_gpus 1
    CUDA_LAUNCH_BLOCKING=1 run -0 --separate-stderr memcpy -e 1
    [[ $stderr == *"work could not be queued ahead on gpu0"* ]]
    every_row '$1 == 0 && $2 < 50000' wrong time_us
}

@test "a failing CUDA call fails the run by name, and too little pinned memory skips sizes" {
    use_standin_gpus 2
    for call in cudaMalloc:999:1 cudaHostAlloc:999 cudaEventRecord:999:1 cudaLaunchKernel:999:5 \
        cudaMemcpyAsync:999:3 cudaEventSynchronize:214 cudaStreamWaitEvent:999 cudaMemGetInfo:999 \
        cudaEventElapsedTime:999 cudaDeviceEnablePeerAccess:999; do
        CP_STANDIN_FAIL=$call run -1 --separate-stderr memcpy -e 1 --direction bidirectional,p2p
        [[ $stderr == *"${call%%:*} failed"* && $output == *"end status=failed"* ]]
    done
    CP_STANDIN_FAIL=cudaHostAlloc:2:1 memcpy -e 1M --direction h2d
    [[ $(distinct status) == skipped ]]
}
