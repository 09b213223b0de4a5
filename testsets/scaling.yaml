description: Four collectives on 1, 2, 4... and all nodes of one allocation.
timeout: 240
test:
  - benchmark: [allreduce, allgather, reduce_scatter, alltoall]
    nodes: doubling
    sweep_args: {"-b": 8, "-e": "${COMMSPERF_MAX_BYTES}", "-f": 2}
