description: Does it work at all? A few sizes of allreduce and alltoall, checked, in seconds.
timeout: 90
test:
  - benchmark: [allreduce, alltoall]
    sweep_args: {"-b": 8, "-e": "${COMMSPERF_MAX_BYTES}", "-f": 64, "--placement": out-of-place}
