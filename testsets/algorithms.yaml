description: NCCL's algorithms and protocols against its own choice, with checks on.
library_name: nccl
test:
  - benchmark: [allreduce, allgather, reduce_scatter]
    sweep_envs:
      NCCL_ALGO: [default, Ring, Tree, NVLS, NVLSTree, PAT]
      NCCL_PROTO: [default, LL, LL128, Simple]
    sweep_args: {"-b": 8, "-e": "${COMMSPERF_MAX_BYTES}", "-f": 2, "--placement": out-of-place}
    exceptions:
      - sweep_envs: {NCCL_ALGO: default, NCCL_PROTO: [LL, LL128, Simple]}
      - sweep_envs: {NCCL_ALGO: [Ring, Tree, NVLS, NVLSTree, PAT], NCCL_PROTO: default}
