# shellcheck shell=bash
# The collective benchmarks on NCCL: one rank, two ranks on one GPU, and every GPU if there are more.
needs "collectives" mpi nccl || return

# Usage: all_benchmarks LAUNCHER... -- FLAG... Runs them in one launch.
all_benchmarks() {
    local launcher=() words=() name
    while [[ $1 != -- ]]; do launcher+=("$1") && shift; done
    for name in allreduce allgather alltoall alltoallv reduce_scatter broadcast reduce gather scatter \
        sendrecv hypercube latency bandwidth bibandwidth barrier; do
        words+=(--then "$name" -T 20 "${@:2}")
    done
    "${launcher[@]}" commsperf-collectives "${words[@]:1}"
}

check "one rank: every type and reduction" 20 mpi_ranks 1 \
    commsperf-allreduce --backend nccl --sizes 1000,200K -n 1 -d all -o all
check "two ranks on one GPU: every benchmark" 40 \
    all_benchmarks two_ranks_on_one_gpu -- --backend nccl --sizes 1000,1M -n 2
check "two ranks on one GPU: every type and reduction" 40 two_ranks_on_one_gpu \
    commsperf-allreduce --backend nccl --sizes 100K -n 1 -w 0 -d all -o all --placement in-place
small=(--backend nccl --sizes 64K -T 20)
check "graphs, registration, grouping, timing of iterations, overlap and the sampler" 40 \
    two_ranks_on_one_gpu commsperf-allreduce "${small[@]}" -n 3 -G 2 -R 1 -M 1 \
    --then allgather "${small[@]}" -n 3 -m 2 -z 3 -I 1 -u 1 --then alltoall "${small[@]}" -n 2 -y 1 \
    --then allreduce "${small[@]}" -n 2 --overlap --then allreduce "${small[@]}" --budget 20ms
check_sanitized "pattern and busy kernels in compute-sanitizer" 30 \
    commsperf-allreduce --backend nccl --sizes 1001 -n 1 -d all --overlap

gpus=$(visible_gpus)
if ((gpus > 1)); then
    check "one rank a GPU, 8 B to 1 GiB" 60 mpi_ranks "$gpus" \
        commsperf-allreduce --backend nccl -b 8 -e 1G -f 2 && tables "Allreduce on $gpus GPUs"
    check "two GPUs in one process" 40 all_benchmarks mpi_ranks 1 -- --backend nccl --sizes 1M -n 2 -g 2
    check "two threads, with symmetric registration" 30 mpi_ranks 1 \
        commsperf-allreduce "${small[@]}" -n 2 -t 2 -p 1 -R 2
else
    left_out "several GPUs, -g, -t and -R 2" "this machine has one GPU"
fi

if ompi_info --parsable --all 2>/dev/null | grep -q mpi_built_with_cuda_support:value:true; then
    check "CUDA-aware MPI" 40 all_benchmarks two_ranks_on_one_gpu -- --backend cuda-mpi --sizes 1000,1M -n 2
else
    left_out "CUDA-aware MPI" "this is not an Open MPI that was built with CUDA"
fi
