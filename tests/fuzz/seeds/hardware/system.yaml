s:
  hardware: {gpus_per_node: 8, nvlink_gb_s: 450, nvls: true, nics_per_node: 8, nic_gbit_s: 400}
  limits:
    - {benchmark: allreduce, nodes: 2, max_size: 1K, max_time_us: 40}
    - {benchmark: allreduce, env.NCCL_ALGO: Ring, min_ratio: 0.9}
