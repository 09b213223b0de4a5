description: find a slow or broken node, GPU, rail or link; read the result with commsperf diagnose
without_bad_nodes: true
test:
  - name: pairs
    benchmark: pairs
    min_nodes: 2
  - name: within each node
    benchmark: [allreduce, alltoall]
    scope: node
    sweep_args: {"-b": "${COMMSPERF_MAX_BYTES}", "-e": "${COMMSPERF_MAX_BYTES}"}
  - name: memory
    benchmark: memcpy
    sweep_args: {"-b": "${COMMSPERF_MAX_BYTES}", "-e": "${COMMSPERF_MAX_BYTES}"}
