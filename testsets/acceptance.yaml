description: Accept a cluster. Each GPU, each node, each pair, then ever more nodes; bad nodes are named and left out.
without_bad_nodes: true
x-large: &large {"-b": 1M, "-e": "${COMMSPERF_MAX_BYTES}", "-f": 4, "--placement": out-of-place}
test:
  - name: memory
    benchmark: memcpy
    sweep_args: {"-b": 1M, "-e": "${COMMSPERF_MAX_BYTES}", "-f": 4}
  - name: one node
    benchmark: allreduce
    scope: node
    sweep_args: *large
  - name: one node through its NICs
    benchmark: allreduce
    scope: node
    only_with: gpus
    sweep_envs: {NCCL_P2P_DISABLE: 1, NCCL_SHM_DISABLE: 1, NCCL_NVLS_ENABLE: 0}
    sweep_args: {<<: *large, "-e": 1G}
  - name: pairs
    benchmark: pairs
    min_nodes: 2
    ranks_per_node: auto
  - name: all nodes
    benchmark: [allreduce, allgather, reduce_scatter, alltoall]
    nodes: doubling
    min_nodes: 2
    sweep_args: {"-b": 8, "-e": "${COMMSPERF_MAX_BYTES}", "-f": 2}
  # On few nodes NCCL prefers trees, which can hide a slow NIC.
  - name: ring
    benchmark: allreduce
    only_with: gpus
    min_nodes: 2
    sweep_envs: {NCCL_ALGO: Ring}
    sweep_args: *large
