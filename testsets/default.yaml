description: Allreduce, allgather and alltoall on all nodes, and memory copies on each GPU or node.
timeout: 240
test:
  - benchmark: [allreduce, allgather, alltoall]
    sweep_args: {"-b": 8, "-e": "${COMMSPERF_MAX_BYTES}", "-f": 2}
  - benchmark: memcpy
    sweep_args: {"-e": "${COMMSPERF_MAX_BYTES}"}
