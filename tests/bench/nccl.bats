#!/usr/bin/env bats
# The GPU back ends, on the stand-ins for CUDA and NCCL.
# shellcheck disable=SC2154,SC2016

load ../common
load ranks

gpus() {
    need_feature nccl
    use_standin_gpus "$1"
    export TMPDIR=$BATS_RUN_TMPDIR
}

@test "auto picks NCCL, where every operation is right in every type and reduction" {
    gpus 4
    each "$WITH_DATA barrier" --sizes 300 -n 1 -w 0 -r 2 -g 2
    ranks 2 CP_STANDIN_NCCL_LOG=calls "${launch[@]}" \
        --then reduce_scatter --sizes 300 -n 1 -w 0 -d all -o all -g 2 --record r.jsonl >out
    is "$(distinct "$(records begin '.backend, .ranks')") $(distinct "$(records end .status)")" "4 nccl ok"
    is "$(distinct "$(records row 'select(.placement != "in-place" and .dtype) | .wrong')")" 0
    is "$(distinct "$(records row '.dtype // empty')" | wc -w)" 12
    is "$(distinct "$(records row '.op // empty')")" "avg max min mulsum prod sum"
    is "$(grep -c ncclCommInitRank calls)" 1
    grep -q '^ncclAllGather 16 ' calls
    grep -q '^#  Rank  3 Group  0 Pid .* device  3 \[0000:1d:00\] ' out
}

@test "threads, graphs, registration and the other NCCL flags give right values" {
    gpus 4
    each "$WITH_DATA" --sizes 256 -n 2 -t 2 -g 2 -p 1 -G 2 -R 2 -x 1 -M 1 --placement out-of-place
    ranks 1 CP_STANDIN_NCCL_LOG=calls "${launch[@]}" \
        --then allreduce --sizes 256 -n 3 -g 3 -y 1 -R 1 -m 2 -z 3 -I 1 -C 1 -o mulsum --record r.jsonl \
        --then allgather --sizes 256 -n 2 -t 2 -z 1 --record r.jsonl \
        --then allreduce --sizes 256 -n 1 -g 2 --overlap --placement in-place --record r.jsonl >out
    is "$(distinct "$(records row .wrong)") $(records end .status | wc -w)" "0 17"
    is "$(grep -m 1 ncclCommInitRank calls | cut -d ' ' -f 2)" 1
    is "$(grep -c ncclCommWindowRegister calls) $(grep -c ncclCommRegister calls)" "28 2"
    grep -q '^# GPU memory usage .* User-Allocated 8 KiB ' out
}

@test "a batch moves through the buffer, and an older NCCL gets sends and receives" {
    gpus 2
    each 'alltoall gather scatter' --sizes 256 -n 1
    run -2 ranks 2 CP_STANDIN_NCCL_LOG=calls CP_STANDIN_NCCL_VERSION=22105 "${launch[@]}" \
        --then allreduce --sizes 1K,4K -n 6 -w 0 -c 0 --placement in-place \
        --then allreduce -d f8e4m3 --then allreduce -R 2
    is "$(distinct "$(records end .status)")" ok
    is "$(awk '/^ncclAllReduce 256/ { first = first ? first : $3; print $3 - first }' calls | xargs)" \
        "0 1024 2048 3072 0 1024"
    [[ $output == *"f8e4m3 needs NCCL 2.24"*"--local_register needs NCCL 2.27"* ]]
}

@test "a flipped bit on a GPU is found in every type and reduction" {
    gpus 3
    run -1 ranks 1 CP_STANDIN_NCCL_CORRUPT=2 commsperf-allreduce -g 3 --sizes 64 -n 1 -w 0 -d all -o all --record r.jsonl \
        --then allreduce --sizes 64 -n 1 -d f8e5m2 -o all --record alone.jsonl
    is "$(records row .wrong | wc -w) $(distinct "$(records row .wrong)")" "144 1"
    is "$(distinct "$(records row .op alone.jsonl)") $(records end .status alone.jsonl)" "max min prod sum ok"
}

@test "slow barriers make longer batches, and sizes beyond the GPU's memory are skipped" {
    gpus 1
    meddled 1 MEDDLE_BARRIER_US=300 commsperf-allreduce --sizes 1G --record r.jsonl >out
    (($(records facts '.["info.batch_us"] // empty') >= 200 * 300))
    is "$(records end .status)" skipped
}

@test "errors of NCCL and a lack of GPUs fail the run with host and cause" {
    gpus 2
    run -1 ranks 2 CP_STANDIN_HANG=1 CP_STANDIN_NCCL_FAIL=async commsperf-allreduce --sizes 8
    [[ $output == *"$HOSTNAME: a queued NCCL operation failed: remote process exited"* ]]
    run -2 ranks 2 commsperf-allreduce --sizes 8 -g 2 --then allreduce --largest-mpi-count 5
    [[ $output == *"local rank 2 has no GPU"* && $output == *"--largest-mpi-count needs an MPI back end"* ]]
    run -1 ranks 2 CP_STANDIN_HANG=1 commsperf-allreduce --sizes 8 -T 0.5
    [[ $output == *"hang: allreduce of 8 bytes"* ]]
}

@test "CUDA-aware MPI runs on GPU memory, warns of a shared GPU, and is refused if MPI lacks it" {
    need_feature cuda
    use_standin_gpus 2
    each "$WITH_DATA" --backend cuda-mpi --sizes 256 -n 1
    meddled 2 MEDDLE_CUDA=1 NCCL_TESTS_DEVICE=1 "${launch[@]}" >out 2>&1
    is "$(distinct "$(records row .wrong) $(records begin .backend)")" "0 cuda-mpi"
    [[ $(records warning .text) == *"ranks 0 and 1 share a GPU (0000:1b:00.0)"* ]]
    run -1 meddled 2 MEDDLE_CUDA=0 commsperf-allreduce --backend cuda-mpi
    [[ $output == *"this MPI cannot use GPU memory"* ]]
}
