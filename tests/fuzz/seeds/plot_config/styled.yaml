chart:
  - id: rings
    name: Rings
    description: Which protocol wins
    performance_columns: [min_bus_bw]
    fixed_params: {NCCL_ALGO: RING, local_register: disabled}
    chart_split_params: {num_nodes: [1, 4]}
    chart_combine_params: {test_env_vars.NCCL_PROTO: all}
analysis_profiles:
  - {id: mine, test_binaries: [all_reduce_perf_mpi], chart_types: [rings]}
pdf_configs:
  - {id: weekly, name: Weekly figures, analysis_profiles: [mine]}
settings:
  x_axis: {scale: semilogx, ticks: [1K, 1048576], labels: [small, large]}
  y_axis: {limits: {auto_detect_round_to: 50, test_binaries: {all_reduce_perf: {max: 1000}}}}
  style_mappings:
    style_column: NCCL_PROTO
    line_styles: {ll128: ":"}
    marker_styles: {simple: x}
    default_colors: {NCCL_PROTO=Simple: "#123456"}
