h100:
  hardware:
    {gpus_per_node: 8, nvlink_gb_s: 450, nvls: true, nics_per_node: 8, nic_gbit_s: 400, hbm_gb_s: 3350}
a100:
  hardware: {gpus_per_node: 8, nvlink_gb_s: 300, nics_per_node: 8, nic_gbit_s: 200}
bare:
  description: says nothing of its hardware
limited:
  limits:
    - {benchmark: all_reduce, nodes: 2, max_size: 1K, max_time_us: 40}
