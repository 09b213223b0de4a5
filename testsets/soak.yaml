description: One large allreduce for an hour, checked, with figures over time. COMMSPERF_SOAK sets a shorter time.
timeout: 70m
test:
  - name: soak
    benchmark: allreduce
    sweep_args:
      "-b": ${COMMSPERF_MAX_BYTES}
      "-e": ${COMMSPERF_MAX_BYTES}
      "--placement": out-of-place
      "--duration": ${COMMSPERF_SOAK:-1h}
