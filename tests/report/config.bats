#!/usr/bin/env bats
# nvcomms-perf's two reports, and plot configurations of the user's own.

load ../common
load report

setup_file() {
    cd "$BATS_FILE_TMPDIR" && simulate cluster
    export CLUSTER=$BATS_FILE_TMPDIR/cluster.csv
}

two_placements() {
    rows run,benchmark,status,placement,size_bytes,time_us,busbw_gb_s \
        a,allreduce,ok,out-of-place,{8,16},4,10 a,allreduce,ok,in-place,{8,16},2,16 >runs.csv
}

@test "basic_report keeps tuned runs out of the default and scale comparisons" {
    commsperf report "$CLUSTER" -t basic_report -o report.html
    run chart report.html "allreduce, 2 nodes, 16 ranks: default settings, bus bandwidth" \
        '[.curves[] | [.label, .line, .marker, (.points[-1][1:] | map(round))]]'
    [[ $output == '[["local_register=0",0,0,[360,349,367]],["local_register=1",1,1,[306,297,312]]]' ]]
    [[ $(chart report.html "allreduce: scale comparison, bus bandwidth" '.curves | length') == 6 ]]
    run titles report.html
    [[ $output != *"algorithm comparison"* && $output != *point-to-point* ]]
    [[ $output == *"allreduce, 1 node, 8 ranks: default settings, latency"* ]]
    [[ $output == *"broadcast, 2 nodes, 16 ranks: bus bandwidth"* ]]
}

@test "comprehensive_report adds the algorithm and point-to-point comparisons" {
    commsperf report "$CLUSTER" --pdf-type comprehensive_report -o report.html
    [[ $(chart report.html "allreduce, 4 nodes, 32 ranks: algorithm comparison, bus bandwidth" '.curves | length') == 8 ]]
    run chart report.html "alltoall, 2 nodes, 16 ranks: point-to-point comparison, bus bandwidth" '[.curves[].label]'
    [[ $output == '["NCCL_NCHANNELS_PER_NET_PEER=1","NCCL_NCHANNELS_PER_NET_PEER=2"]' ]]
}

@test "with tuned runs only, basic_report says why it has no chart and exits 1" {
    simulate curves 2
    run -1 commsperf report curves.csv -t basic_report -o report.html
    [[ $output == *"There is no chart"* ]]
    grep -F 'no allreduce run has NCCL_ALGO=default' report.html
}

@test "a variable that the site set is not at its default" {
    rows run,benchmark,status,info.env.NCCL_ALGO,size_bytes,time_us,busbw_gb_s \
        a,allreduce,ok,,{8,16},4,10 b,allreduce,ok,Tree,{8,16},4,99 >runs.csv
    commsperf report runs.csv -t basic_report -o report.html
    [[ $(charts report.html | jq -sc '[.[].curves[].points[][1]] | max') == 10 ]]
}

@test "a configuration in nvcomms-perf's words chooses, splits and styles its charts" {
    cat >plots.yaml <<'END'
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
END
    commsperf report "$CLUSTER" -c plots.yaml -o report.html
    grep -F '<h1>Weekly figures</h1>' report.html
    [[ $(titles report.html | wc -l) == 2 ]]
    run chart report.html "allreduce, 1 node, 8 ranks: Rings, bus bandwidth" \
        '[.y.max, .x.min, [.x.ticks[][2]], (.curves[0] | .label, .line, (.points[-1][1] | round)), (.curves[1] | .marker, .colour)]'
    [[ $output == '[1000,8,["small","large"],"NCCL_PROTO=LL128",2,418,2,"#123456"]' ]]
    grep -F 'no chart for this benchmark' report.html
}

@test "every operation joins its sources rightly, and every listed column is drawn" {
    two_placements
    local operation names=()
    echo 'settings: {data_processing: {performance_columns: {' >plots.yaml
    for operation in max min sum mean median std var; do
        echo "  $operation: {sources: [test_result.out_of_place.bus_bw, test_result.in_place.bus_bw], operation: $operation},"
        names+=("$operation,")
    done >>plots.yaml
    printf '  }}}\nchart: [{id: all, performance_columns: [%s in_place.time, min_latency]}]\n' "${names[*]}" >>plots.yaml
    commsperf report runs.csv -c plots.yaml -o report.html
    [[ $(charts report.html | jq -sc 'map(.curves[].points[0][1])') == '[16,10,26,13,13,4.24264,18,2,2]' ]]
}

@test "default_values fill in what a run does not say" {
    rows run,benchmark,status,env.NCCL_ALGO,size_bytes,time_us,busbw_gb_s \
        a,allreduce,ok,,{8,16},4,10 b,allreduce,ok,Tree,{8,16},4,20 >runs.csv
    echo 'chart: [{id: mine, default_values: {NCCL_ALGO: Ring}}]' >plots.yaml
    commsperf report runs.csv -c plots.yaml -o report.html
    [[ $(charts report.html | jq -c '[.curves[].label]') == '["NCCL_ALGO=Ring","NCCL_ALGO=Tree"]' ]]
}

@test "a mistake in a configuration is named with its line" {
    two_placements
    local config message
    while IFS='|' read -r config message; do
        printf '# mine\n%s\n' "$config" >plots.yaml
        run -2 commsperf report runs.csv -c plots.yaml -o report.html
        [[ $output == *"plots.yaml:2: "*"$message"* && ! -e report.html ]]
    done <<'END'
chart: [{id: a, fixed_param: {}}]|did you mean 'fixed_params'
chart: [{name: a}]|needs an 'id'
chart: [{id: a}, {id: a}]|the id 'a' twice
chart: {id: a}|takes a list
chart: [{id: a, fixed_params: {num_node: 2}}]|did you mean 'num_nodes'
chart: [{id: a, fixed_params: {nodes: 2}, chart_split_params: {num_nodes: all}}]|twice
chart: [{id: a, performance_columns: [max_busbw]}]|did you mean 'max_bus_bw'
analysis_profiles: [{id: a, chart_types: [algo_comparisons]}]|did you mean 'algo_comparison'
pdf_configs: [{id: a, analysis_profiles: [p2p_basics]}]|did you mean 'p2p_basic'
settings: {x_axis: {ticks: [1, 2], labels: [one]}}|1 labels for 2 ticks
settings: {style_mappings: {default_colors: {a: mauve}}}|bad colour 'mauve'
{chart: [{id: a, performance_columns: b}], settings: {data_processing: {performance_columns: {b: {sources: [time, bus_bw], operation: max}}}}}|is not in µs
END
}

@test "a configuration's lists have a limit" {
    two_placements
    echo "chart: [$(seq -s , -f '{id: c%g}' 100)]" >plots.yaml
    commsperf report runs.csv -c plots.yaml -o report.html
    echo "chart: [$(seq -s , -f '{id: c%g}' 101)]" >plots.yaml
    run -2 commsperf report runs.csv -c plots.yaml -o report.html
    [[ $output == *"plots.yaml:1: 'chart' has 101 items; at most 100" ]]
    echo "chart: [{id: a, performance_columns: [$(printf 'time_us,%.0s' {1..101})]}]" >plots.yaml
    run -2 commsperf report runs.csv -c plots.yaml -o report.html
    [[ $output == *"'performance_columns' has 101 items"* ]]
}
