description: Which node, GPU, rail or link is slow or broken? Give the result to commsperf diagnose.
without_bad_nodes: true
test:
  - name: pairs
    benchmark: pairs
    min_nodes: 2
  - name: within each node
    benchmark: [allreduce, alltoall]
    scope: node
    only_with: gpus
    sweep_args: {"-b": 2G, "-e": 2G, "--placement": out-of-place}
  - name: within each node
    benchmark: [allreduce, alltoall]
    scope: node
    only_with: no_gpus
    sweep_args: {"-b": 4M, "-e": 4M, "--placement": out-of-place}
  - name: memory
    benchmark: memcpy
    only_with: gpus
    sweep_args: {"-b": 1G, "-e": 1G, "--direction": "d2d,h2d,d2h", "--method": cudaMemcpyAsync}
  - name: memory
    benchmark: memcpy
    only_with: no_gpus
    sweep_args: {"-b": 32M, "-e": 32M, "--residence": memory, "--method": libc}
