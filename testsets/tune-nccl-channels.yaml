# More input for `commsperf tune`, alone or with the results of tune-nccl; see docs/tune.md.
description: NCCL's channel counts against its default
library_name: nccl
testset_iterations: 5

common:
  benchmark: [allreduce, allgather, reduce_scatter]
  sweep_args: {"-b": 1K, "-e": 4G, "-f": 2}

test:
  # Counts to export. A tuner's row cannot go past the channels that NCCL set up.
  - name: more channels
    sweep_envs:
      NCCL_MIN_CTAS: [default, 16, 32]
  # Counts for rows, each of which also names an algorithm and a protocol.
  - name: fewer channels
    sweep_envs:
      NCCL_ALGO: [Ring, Tree]
      NCCL_PROTO: [LL, LL128, Simple]
      NCCL_MAX_CTAS: [4, 8, 16]
    exceptions:
      - benchmark: [allgather, reduce_scatter]
        sweep_envs: {NCCL_ALGO: Tree}
