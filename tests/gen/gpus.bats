#!/usr/bin/env bats
# Jobs on a real Slurm cluster whose nodes have eight stand-in GPUs.
# shellcheck disable=SC2016,SC2154

load ../common
load ../slurm
load ../standins/gpus
load jobs
load slurm

setup_file() {
    COMMSPERF_SLURM_GPUS=8 start_cluster 2
}

# Node 2 has an older driver, and a GPU that is too hot.
use_nvidia_smi() {
    mkdir bin
    program bin/nvidia-smi <<'END'
[[ $SLURMD_NODENAME != "$BROKEN" ]] || { echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18; }
driver=580.1 throttle=0x0000000000000001
[[ $SLURMD_NODENAME != node2 ]] || driver=570.2 throttle=0x0000000000000041
case $1 in
--query-gpu=*)
    for gpu in {0..7}; do echo "$gpu, NVIDIA H100, $driver, 96.00, 700.00, 16, 1980, 2619, 35, $throttle, 0, [N/A]"; done ;;
--query-compute-apps=*) echo 4711 ;;
esac
END
    PATH=$PWD/bin:$PATH
}

# Prints a table as nccl-tests does, and logs as NCCL does for the network in $NET.
use_nccl_tests() {
    program all_reduce_perf <<'END'
prefix="$HOSTNAME:1:1 [0] NCCL INFO" path=NET/IB/0/GDRDMA network=IB
[[ $NET:$SLURMD_NODENAME != staged:node2 ]] || path=NET/IB/0
[[ $NET:$SLURMD_NODENAME != sockets:node2 ]] || path=NET/Socket/0 network=Socket
[[ $NCCL_DEBUG == INFO && $NCCL_DEBUG_SUBSYS != *@(TUNING|COLL)* ]] && cat >"$NCCL_DEBUG_FILE" <<LOG
$prefix NCCL version 2.27.3+cuda12.9
$prefix NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]; OOB eth0:10.0.0.1<0>
$prefix Using network $network
$prefix 16 coll channels, 0 collnet channels, 16 nvls channels, 32 p2p channels, 2 p2p channels per peer
$prefix Channel 00/0 : 0[0] -> 1[1] via P2P/CUMEM
$prefix Channel 00/0 : 7[7] -> 8[0] [send] via $path
LOG
((SLURM_PROCID == 0)) || [[ $NET == separate ]] || exit 0
cat <<TABLE
# nThread 1 nGpus 1 minBytes 8 maxBytes 8 step: 2(factor) warmup iters: 1 iters: 20 agg iters: 1 validation: 1 graph: 0
#       size         count      type   redop    root     time   algbw   busbw  #wrong     time   algbw   busbw  #wrong
           8             2     float     sum      -1    69.12    0.00    0.00       0    72.43    0.00    0.00       0
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 0.000211
TABLE
END
}

@test "the default testset takes every GPU, unbound, and sweeps to 16 GiB" {
    put_gpus_on_pci_bus 8
    use_nvidia_smi
    mkdir stubs
    program stubs/commsperf-barrier <<'END'
echo "${0##*-} $SLURM_NTASKS $CUDA_VISIBLE_DEVICES $*" >>seen
echo '#@ end status=ok'
END
    for name in allreduce allgather alltoall memcpy; do ln -s commsperf-barrier "stubs/commsperf-$name"; done
    unset COMMSPERF_MAX_BYTES
    commsperf -v gen --system CLUSTER_1 -o job.sh
    COMMSPERF_BIN=$PWD/stubs submit 1
    (($(grep -c '^allreduce 16 0,1,2,3,4,5,6,7 .*--backend nccl --expect-ranks 16 -b8 -e16G -f2 --then allgather' seen) == 16))
    same "$(awk '$1 == "memcpy" && $NF == "-e16G" { print $3 }' seen | sort | uniq -c | xargs)" '2 0 2 1 2 2 2 3 2 4 2 5 2 6 2 7'
    run -1 grep -v -e --cpu-bind=none <(grep 'srun.*--ntasks=16' slurm.out)
    # These stubs exit 0 without a result, which must not pass.
    same "$(runs status | sort -u)" failed

    grep -q 'nodes differ: gpu.driver is' slurm.out
    same "$(grep 'gpu.7\.\(thr\|err\)\|before.gpu.proc' "$FOLDER/nodes/node2.txt" | grep before)" \
        before.gpu.7.throttle=hw_thermal before.gpu.7.errors.ecc_corrected=0 before.gpu.processes=1
}

@test "the real benchmarks run on sixteen stand-in GPUs" {
    need_feature nccl
    use_standin_gpus 8
    use_nvidia_smi
    generate --system CLUSTER_1 --systems "$UNCHECKED" <<'END'
common: {sweep_args: {-b: 1K, -e: 1K, -n: 1}}
test: [{benchmark: allreduce}, {benchmark: memcpy, nodes: 1}]
END
    TMPDIR=$PWD submit 0
    same "$(runs benchmark backend ranks info.gpu_index status)" 'allreduce nccl 16 - ok' 'memcpy cuda 1 '{0..7}' ok'
}

@test "sockets on an InfiniBand system fail the run, and lost GPUDirect is a finding" {
    put_gpus_on_pci_bus 8
    use_nvidia_smi
    use_nccl_tests
    echo 's: {extends: CLUSTER_1, ranks_per_node: 2, labels: {network: IB}}' >systems.yaml
    generate --system s --systems systems.yaml <<'END'
test: [{binary: ./all_reduce_perf, sweep_envs: {NET: [good, sockets, staged, separate], NCCL_DEBUG_FILE: "f.%h.%p"}}]
END
    submit 1
    same "$(runs env.NET status info.network info.gpudirect info.p2p info.nvls | uniq)" 'good ok IB yes yes yes' \
        'sockets failed IB,Socket no yes yes' 'staged ok IB no yes yes' 'separate failed IB yes yes yes' '- failed - - - -'
    [[ $(runs detail) == *'used sockets on node2'*'4 separate jobs'*'no GPUDirect RDMA on node2'* ]]
    same "$(grep '^nccl' "$FOLDER/nodes/node2.txt")" nccl.network=IB nccl.nics=2 nccl.gpudirect=yes nccl.p2p=yes \
        nccl.nvls=yes nccl_version=2.27.3
    grep -q 'Using network' "$FOLDER/runs/0001/nccl.txt"
}

@test "GPUs that are missing or unusable fail the job, with host, cause and remedy" {
    generate --system CLUSTER_1 <<<'{library_name: nccl, test: [{benchmark: allreduce}]}'
    submit 1
    [[ $(runs detail) == *'library_name is nccl, but node1'*'no NVIDIA GPU'* ]]

    put_gpus_on_pci_bus 8
    use_nvidia_smi
    commsperf gen --system CLUSTER_1 -o job.sh
    BROKEN=node2 submit 1
    [[ $(runs detail) == *'on node2: its GPUs are unusable'*'version mismatch'*'repair the driver'* ]]
}
