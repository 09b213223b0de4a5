# The input of `commsperf tune` for NCCL; see docs/tune.md. Keep the values checked: forcing LL128
# where NCCL would not choose it can corrupt data.
description: NCCL's algorithms and protocols against its default
library_name: nccl
testset_iterations: 5

common:
  sweep_args: {"-b": 1K, "-e": 4G, "-f": 2}

test:
  - benchmark: [allreduce, allgather, reduce_scatter, broadcast, reduce]
    sweep_envs:
      NCCL_ALGO: [default, Ring]
      NCCL_PROTO: [default, LL, LL128, Simple]
    exceptions:
      - sweep_envs: {NCCL_ALGO: default, NCCL_PROTO: [LL, LL128, Simple]}
  - benchmark: allreduce
    sweep_envs:
      NCCL_ALGO: Tree
      NCCL_PROTO: [default, LL, LL128, Simple]
  # These need NVSwitches, SHARP or one rank a node, and are skipped without them.
  - benchmark: allreduce
    sweep_envs:
      NCCL_ALGO: [NVLS, NVLSTree, CollNetDirect, CollNetChain]
  - benchmark: [allgather, reduce_scatter]
    sweep_envs:
      NCCL_ALGO: [NVLS, CollNetDirect, PAT]
