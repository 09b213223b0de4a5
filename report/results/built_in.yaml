# The built-in plot configuration; docs/report.md explains the keys. A file given with
# --plot-config may use these ids, and replaces an item by giving its id again.

chart:
  - id: default_comparison
    name: default settings
    performance_columns: &figures [max_bus_bw, min_latency]
    fixed_params: &untuned {NCCL_ALGO: default, NCCL_PROTO: default, NCCL_MIN_CTAS: default}
    chart_split_params: &each_scale {nodes: all, ranks: all, NCCL_TESTS_SPLIT_MASK: all}
    chart_combine_params: {local_register: all}
  - id: scale_comparison
    name: scale comparison
    performance_columns: *figures
    fixed_params: *untuned
    chart_split_params: {NCCL_TESTS_SPLIT_MASK: all}
    chart_combine_params: {nodes: all, ranks: all, local_register: all}
  - id: algo_comparison
    name: algorithm comparison
    performance_columns: *figures
    fixed_params: {NCCL_MIN_CTAS: default}
    chart_split_params: *each_scale
    chart_combine_params: {NCCL_ALGO: all, NCCL_PROTO: all, local_register: all}
  - id: p2p_advanced
    name: point-to-point comparison
    performance_columns: *figures
    chart_split_params: *each_scale
    chart_combine_params:
      local_register: all
      NCCL_NCHANNELS_PER_NET_PEER: all
      NCCL_P2P_NET_CHUNKSIZE: all
      NCCL_IB_QPS_PER_CONNECTION: all

analysis_profiles:
  - id: collective_basic
    test_binaries: &collectives [allreduce, allgather, reduce_scatter]
    chart_types: [default_comparison, scale_comparison]
  - id: collective_advanced
    test_binaries: *collectives
    chart_types: [default_comparison, scale_comparison, algo_comparison]
  - id: p2p_basic
    test_binaries: &point_to_point [sendrecv, alltoall]
    chart_types: [default_comparison, scale_comparison]
  - id: p2p_advanced
    test_binaries: *point_to_point
    chart_types: [default_comparison, p2p_advanced]
  - id: the_rest
    test_binaries: others
    chart_types: [sweeps, pairs]
  - id: trends
    chart_types: [scaling, soak, history]

pdf_configs:
  - id: automatic_report
    analysis_profiles: [the_rest, trends]
  - id: basic_report
    analysis_profiles: [collective_basic, p2p_basic, the_rest, trends]
  - id: comprehensive_report
    analysis_profiles: [collective_advanced, p2p_advanced, the_rest, trends]

settings:
  style_mappings:
    style_column: local_register
    line_styles: {0: solid, 1: dashed, 2: dotted}
    marker_styles: {0: circle, 1: triangle, 2: cross}
  data_processing:
    default_performance_column: max_bus_bw
    performance_columns:
      max_bus_bw: {sources: [out_of_place.bus_bw, in_place.bus_bw], operation: max}
      min_bus_bw: {sources: [out_of_place.bus_bw, in_place.bus_bw], operation: min}
      min_latency: {sources: [out_of_place.time, in_place.time], operation: min}
