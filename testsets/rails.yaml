# A mask groups the ranks by `rank & mask`. With eight ranks a node, 0x7 gives one group for each
# rail, which uses the network alone. Each group gets rows of its own, with its hosts.
description: Five collectives split into 1, 2, 4 and 8 groups, the last being one for each rail.
min_nodes: 2
test:
  - benchmark: [allreduce, allgather, reduce_scatter, alltoall, sendrecv]
    sweep_envs:
      NCCL_TESTS_SPLIT_MASK: [0x0, 0x1, 0x3, 0x7]
    sweep_args: {"-b": 8, "-e": "${COMMSPERF_MAX_BYTES}", "-f": 2}
