description: Memory bandwidth and latency of each GPU and each host, and the copies around FSDP's collectives.
test:
  - name: device
    benchmark: memcpy
    only_with: gpus
    sweep_args: {"--direction": "d2d,device-latency", "-e": "${COMMSPERF_MAX_BYTES}"}
  - name: host and device
    benchmark: memcpy
    only_with: gpus
    sweep_args: {"--direction": "h2d,d2h,bidirectional", "-e": 1G}
  - name: between GPUs
    benchmark: memcpy
    only_with: gpus
    scope: node
    sweep_args: {"--direction": p2p, "-b": 1M, "-e": 1G, "-f": 32}
  - name: host
    benchmark: memcpy
    library_name: mpi
    scope: node
    sweep_args: {"--backend": host, "--direction": "h2h,host-latency", "-e": "${COMMSPERF_MAX_BYTES}"}
  - name: tensors
    benchmark: multicopy
