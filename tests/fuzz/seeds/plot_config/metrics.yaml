chart: [{id: a, default_values: {NCCL_ALGO: Tree}}, {id: b, performance_columns: [time_us, gap]}]
settings:
  x_axis: {scale: linear}
  chart_ordering: {sort_order: {num_nodes: true}}
  y_axis: {limits: {default_min: 10, default_max: 20, auto_detect_margin: 0}}
  data_processing:
    performance_columns:
      gap: {sources: [in_place.bus_bw, out_of_place.bus_bw], operation: std, default: true}
