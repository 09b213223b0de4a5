#!/usr/bin/env bats
# The first page, the automatic charts, and the command's flags.

load ../common
load report

COLUMNS_OF_RUN=run,benchmark,nodes,ranks,status,detail,size_bytes,time_us,algbw_gb_s,busbw_gb_s,wrong

@test "the first page says what ran, on what, and each benchmark's peak and latency" {
    need_feature cairo
    simulate cluster
    describe_birch
    commsperf report cluster.csv --system birch --systems systems.yaml -o report.pdf
    run page_text report.pdf 1
    [[ $output == *"All 77 runs completed."* ]]
    [[ $output == *"allreduce, alltoall, broadcast"* && $output == *"gpu[01-04] (4 hosts)"* ]]
    [[ $output == *"1 to 4 nodes; 8 to 32 ranks; 8B to 16GB"* ]]
    [[ $output == *"NVIDIA H100"* && $output == *"NCCL 2.28.3"* ]]
    grep -E 'allreduce 1 8 440.00 .* 9.09 8B out-of-place, NCCL_ALGO=Ring' <<<"$output"
    grep -E 'broadcast 2 16 300.00 [0-9]+GB 83% 12.00 8B' <<<"$output"
}

@test "failed runs lead the report, set no peak, are marked in charts and exit 1" {
    need_feature cairo
    rows "$COLUMNS_OF_RUN" a,allreduce,1,8,ok,,{1024,2048},10,20,35,0 \
        b,allreduce,1,8,ok,,{1024,2048},1,500,875,3 "c,alltoall,1,8,timeout,rank 5 is absent,,,,," >runs.csv
    run -1 commsperf report runs.csv -o report.pdf -o report.html
    [[ $output == *"2 of 3 runs failed."* ]]
    run page_text report.pdf 1
    [[ $output == *"gave wrong values"* && $output == *"timed out: rank 5 is absent"* ]]
    grep -E 'allreduce 1 8 35.00 1KB 10.00 1KB' <<<"$output"
    run chart report.html "allreduce, 1 node, 8 ranks: bus bandwidth" '[.curves[] | [.label, .points[0][1]]]'
    [[ $output == '[["defaults",35],["WRONG VALUES",875]]' ]]
}

@test "a two-node allreduce is given with its caveat" {
    rows "$COLUMNS_OF_RUN" a,allreduce,2,16,ok,,{1024,2048},10,20,37.5,0 >runs.csv
    commsperf report runs.csv -o report.html
    grep -E '37.50</td>.*can hide a weak NIC</td>' report.html
}

@test "the peaks of many scales stay on the first page" {
    need_feature cairo
    local nodes all=()
    for nodes in {1..60}; do all+=("r$nodes,allgather,$nodes,$((8 * nodes)),ok,,1024,10,$nodes,$nodes,0"); done
    rows "$COLUMNS_OF_RUN" "${all[@]}" last,reduce,1,8,ok,,1024,10,7,7,0 >runs.csv
    commsperf report runs.csv -o report.pdf
    page_text report.pdf 1 | grep -E 'allgather 60.00 1KB 10.00 1KB 60 nodes, 480 ranks'
    page_text report.pdf 1 | grep -E 'reduce 1 8 7.00'
    pdftotext -layout report.pdf - | grep -E 'allgather +37 +296 +37.00'
}

@test "repetitions give a median and a band; other versions and types are other curves" {
    rows run,benchmark,status,dtype,info.nccl_version,size_bytes,time_us,busbw_gb_s \
        a,allreduce,ok,float,2.27,{8,16},5,10 b,allreduce,ok,float,2.27,{8,16},5,40 \
        c,allreduce,ok,float,2.27,{8,16},5,12 d,allreduce,ok,float,2.28,{8,16},5,7 \
        e,allreduce,ok,half,2.28,{8,16},5,9 >runs.csv
    commsperf report runs.csv -o report.html
    run chart report.html "allreduce: bus bandwidth" '.curves[] | [.label, .points[0]]'
    [[ ${lines[0]} == '["float, nccl_version 2.27",[8,12,10,40]]' ]]
    [[ ${lines[1]} == '["float, nccl_version 2.28",[8,7]]' && ${lines[2]} == '["half",[8,9]]' ]]
    [[ $(chart report.html "allreduce: latency" '[.y.unit, .x.ticks[0][2]]') == '["µs","8B"]' ]]
}

@test "a single run's band is its interval, and a wild one does not set the axis" {
    rows run,benchmark,status,size_bytes,time_us,time_low_us,time_high_us,busbw_gb_s \
        a,allreduce,ok,8,10,8,20,4 a,allreduce,ok,16,10,0.001,20,4 >runs.csv
    commsperf report runs.csv -o report.html
    [[ $(chart report.html "allreduce: bus bandwidth" '[.curves[0].points[0], .y.max]') == '[[8,4,2,5],5]' ]]
}

@test "30 curves share a chart, each with its own look; 70 are split and none is lost" {
    simulate curves 30
    commsperf report curves.csv -o report.html
    run chart report.html "allreduce, 1 node, 8 ranks: bus bandwidth" '[.curves[] | [.colour, .line, .marker]] | unique | length'
    [[ $output == 30 ]]
    simulate curves 70
    commsperf report curves.csv --chart bandwidth -o report.html
    [[ $(charts report.html | jq -sc '[(map(.curves | length) | max), (map(.curves[].label) | unique | length)]') == '[24,70]' ]]
}

@test "no two words of a page overlap, with 30 curves, 40 hosts or ceilings" {
    need_feature cairo
    simulate curves 30
    simulate pairs 40
    simulate cluster
    run -1 commsperf report curves.csv pairs.csv -o first.pdf
    describe_birch
    commsperf report cluster.csv --system birch --systems systems.yaml --no-data-tables --no-test-commands -o second.pdf
    for file in first.pdf second.pdf; do
        pdftotext -bbox "$file" - | python3 "$SOURCE/tests/report/overlaps.py"
    done
}

@test "scaling efficiency and the hardware's ceilings have their known values" {
    simulate cluster
    describe_birch
    commsperf report cluster.csv --system birch --systems systems.yaml -o report.html
    run chart report.html "allreduce, out-of-place, 16GB: scaling efficiency" '.curves[0].points | map(.[:2] | map(round))'
    [[ $output == '[[8,100],[16,90],[32,81]]' ]]
    run chart report.html "allreduce, 1 node, 8 ranks, in-place: bus bandwidth" .references
    [[ $output == '[["hardware ceiling",450],["expected (NVLink)",360]]' ]]
}

@test "a heat map shows the slow node that the first page names" {
    simulate pairs 12
    run -1 commsperf report pairs.csv -o report.html
    [[ $output == *"Suspect: node gpu3."* ]]
    # shellcheck disable=SC2016
    run chart report.html "pairs, rail 0, 16MB: bandwidth of each pair" '.rows as $hosts
        | .heat.cells | split(",") | map(split(" ") | map(tonumber))
        | [length, (map(select(.[2] < 30) | [$hosts[.[0]], $hosts[.[1]]] | index("gpu3") != null) | length, all), $hosts[9]]'
    [[ $output == '[132,22,true,"gpu10"]' ]]
    [[ $(titles report.html) == *"pairs, rail 0, 8B: latency of each pair" ]]
}

@test "many hosts are drawn as their median and the slowest" {
    simulate hosts 20
    run -1 commsperf report hosts.csv -o report.html
    run chart report.html "allreduce, 1 node, 8 ranks: bus bandwidth" '.curves[] | select(.line == 0) | [.label, (.points[-1][1] / 20 | round)]'
    [[ $output == '["out-of-place, median of 20 places",20]'$'\n''["out-of-place, slowest: n7",10]' ]]
}

@test "a long soak run is thinned and keeps its one dip" {
    simulate soak 5000
    commsperf report soak.csv -o report.html
    run chart report.html "allreduce, 1 node, 8 ranks, 1GB: bus bandwidth over time" '.curves[0].points | [length < 900, (min_by(.[1]) | map(round))]'
    [[ $output == '[true,[2500,100]]' ]]
}

@test "history has a point for each job, and a curve for each library" {
    simulate history
    commsperf report history.csv -o report.html
    run chart report.html "allreduce, 1 node, 8 ranks, 16GB: bus bandwidth by date" \
        '.curves[] | select(.line == 0) | [.label, (.points | length), (.points[0] | (.[0] | todate), (.[1] / 40 | round))]'
    [[ ${lines[0]} == '["out-of-place, nccl_version 2.27.7",5,"2027-01-01T02:00:00Z",10]' ]]
    [[ ${lines[1]} == '["out-of-place, nccl_version 2.28.3",5,"2027-01-06T02:00:00Z",8]' ]]
}

@test "one command line gives the memcpy plot, from 1B to 16GB, and its CSV" {
    need_feature cairo
    commsperf memcpy --backend host -e 1M -n 1 --threads 1 |
        commsperf report - --chart 'one way' -o memcpy.png -o memcpy.svg -o memcpy.html --csv memcpy.csv
    [[ $(charts memcpy.html | jq -c '[.x.scale, (.x.ticks | length, .[0][2], .[-1][2])]') == '["bytes",35,"1B","16GB"]' ]]
    [[ $(head -c 4 memcpy.png | tail -c 3) == PNG ]]
    xmllint --noout memcpy.svg
    commsperf convert memcpy.csv | cmp - memcpy.csv
    grep -q ',h2h,libc,.*,1048576,' memcpy.csv
}

@test "a real MPI run is drawn with the figures that it printed" {
    need_feature mpi
    mpirun -np 2 commsperf-allreduce -b 8 -e 64 -f 2 -n 5 --placement out-of-place --record run.jsonl
    commsperf report run.jsonl -o report.html
    drawn=$(chart report.html "allreduce, 1 node, 2 ranks: latency" '.curves[0].points | map(.[1])')
    jq -se --argjson drawn "$drawn" '[map(select(.record == "row").time_us), $drawn] | transpose
        | length == 4 and all(.[0] / .[1] | . > 0.9999 and . < 1.0001)' run.jsonl
}

@test "a job's tarball gives the machine's facts" {
    need_feature mpi
    COMMSPERF_MAX_BYTES=64 commsperf run >run.out
    commsperf report "$(tail -n 1 run.out)" -o report.html
    grep -F "Linux $(uname -r)" report.html
}

@test "a comparison's report draws BASE dashed beside NEW" {
    rows "$COLUMNS_OF_RUN" a,allreduce,1,8,ok,,{1024,2048},10,20,35,0 >base.csv
    rows "$COLUMNS_OF_RUN" b,allreduce,1,8,ok,,{1024,2048},20,10,17.5,0 >new.csv
    run commsperf compare base.csv new.csv -o report.html
    run chart report.html "allreduce, 1 node, 8 ranks: bus bandwidth" '[.curves[] | [.label, .line, .points[0][1]]]'
    [[ $output == '[["NEW",0,17.5],["BASE",1,35]]' ]]
}

@test "data tables, commands and ruled pages each have their own switch" {
    need_feature cairo
    simulate curves 1
    text_with() { commsperf report -i csv:curves.csv -P -o pdf:- "$@" | pdftotext -layout - -; }
    run text_with
    [[ $output == *"in GB/s"* && $output == *"NCCL_ALGO=variant0 commsperf-allreduce -b 8"* && $output != *Notes* ]]
    run text_with --no-data-tables
    [[ $output != *"in GB/s"* && $output == *"commsperf-allreduce -b 8"* ]]
    run text_with --no-test-commands --include-empty-pages
    [[ $output == *"in GB/s"* && $output != *"commsperf-allreduce -b 8"* ]]
    [[ $(grep -c Notes <<<"$output") == 3 ]]
}

@test "an unreadable input is on the first page, or stops the report if asked" {
    simulate curves 1
    run -2 commsperf report curves.csv absent.log -o report.html
    grep -F 'verdict failure">Some of the input was unreadable' report.html
    run -2 commsperf report absent.log curves.csv --fail-on-error -o other.html
    [[ ! -e other.html ]]
}

@test "bad usage is refused with its cause, and a file that cannot be written exits 1" {
    simulate curves 1
    run -2 commsperf report curves.csv
    [[ $output == *"add -o FILE.pdf"* ]]
    run -2 commsperf report curves.csv -o report.docx
    [[ $output == *"cannot tell the format"* ]]
    run -2 commsperf report curves.csv -t basic -o report.html
    [[ $output == *"did you mean 'basic_report'"* ]]
    run -2 commsperf report curves.csv --chart nothing -o report.html
    [[ $output == *"no title holds 'nothing'"* && ! -e report.html ]]
    run -1 commsperf report curves.csv -o absent/report.html
    [[ $output == *absent/report.html* ]]
}

@test "past the most charts, the report says how many are left out" {
    local name all=()
    for name in {1..260}; do all+=("r$name,b$name,1,8,ok,,8,1,1,1,0"); done
    rows "$COLUMNS_OF_RUN" "${all[@]}" >runs.csv
    run -0 commsperf report runs.csv -o report.html
    [[ $output == *"room for 500 of the 520 charts"* ]]
    [[ $(grep -c '<figure>' report.html) == 500 && $(grep -c 'no room here' report.html) == 20 ]]
}

@test "a warning with a semicolon in it is one warning" {
    rows run,benchmark,status,warnings,size_bytes,time_us "a,barrier,ok,it was busy; try again,8,1" >runs.csv
    commsperf report runs.csv -o report.html
    grep -F 'There is 1 warning.' report.html
    grep -F 'In 1 run: it was busy; try again.' report.html
}

@test "rails share one scale of colours, so a rail that is slow throughout is dark" {
    rows run,benchmark,status,method,host,peer,group,size_bytes,time_us \
        a,pairs,ok,bandwidth,n{1,2,3},n{1,2,3},{0,2},48000,1 a,pairs,ok,bandwidth,n{1,2,3},n{1,2,3},1,48000,2 >runs.csv
    run -1 commsperf report runs.csv -o report.html
    [[ $(charts report.html | jq -sc 'map([.y.min, .y.max] | map(round)) | unique') == '[[17,48]]' ]]
}

@test "the heat maps of several runs say which run they show, and how it ended" {
    rows run,backend,status,benchmark,method,host,peer,size_bytes,time_us \
        {a\,nccl\,ok,b\,mpi\,wrong},pairs,bandwidth,n{1,2},n{1,2},1024,1 >runs.csv
    run -1 commsperf report runs.csv -o report.html
    run titles report.html
    [[ ${lines[0]} == "pairs, 1KB, run 1, nccl: bandwidth of each pair" ]]
    [[ ${lines[1]} == "pairs, 1KB, run 2, mpi, WRONG VALUES: bandwidth of each pair" ]]
}

@test "a failed run's curve names its host, and so does one with another version" {
    rows run,hosts,status,info.nccl_version,benchmark,size_bytes,time_us \
        {a\,n1\,ok\,2.28,b\,n2\,ok\,2.28,c\,n3\,failed\,2.28,d\,n4\,ok\,2.27},allreduce,{8,16},5 >runs.csv
    run -1 commsperf report runs.csv -o report.html
    run chart report.html "allreduce: latency" '.curves[].label'
    [[ $output == *n3*FAILED* && $output == *"nccl_version 2.27"* && $output != *defaults* ]]
}

@test "ceilings that differ by scale say whose they are" {
    rows run,nodes,ranks,backend,benchmark,status,size_bytes,time_us,busbw_gb_s \
        {a\,2\,16,b\,4\,32},nccl,alltoall,ok,{4294967296,8589934592},100000,50 >runs.csv
    describe_birch
    commsperf report runs.csv --system birch --systems systems.yaml -o report.html
    run chart report.html "alltoall: bus bandwidth" '.references[] | "\(.[0]): \(.[1] | round)"'
    [[ ${lines[0]} == "hardware ceiling, 2 nodes: 94" && ${lines[3]} == "expected (alltoall), 4 nodes: 61" ]]
}

@test "figures without a size are bars, also beside a sweep" {
    rows run,benchmark,status,method,size_bytes,algbw_gb_s a,memcpy,ok,swept,{8,16},5 b,memcpy,ok,{ce,sm},,50 >runs.csv
    commsperf report runs.csv -o report.html
    [[ $(charts report.html | jq -sc 'map([.kind, (.curves[].points | length)])') == '[["lines",2],["bars",2]]' ]]
}

@test "the label over curves that lie together is that of the highest" {
    need_feature cairo
    rows run,dtype,busbw_gb_s,benchmark,status,size_bytes {a\,float\,479,b\,half\,480},allreduce,ok,{8,16} >runs.csv
    commsperf report runs.csv --no-data-tables -o report.pdf
    run page_text report.pdf 1
    # Both are in the legend, and the higher is also in the table of peaks.
    [[ $(grep -oF 480.00 <<<"$output" | wc -l) == 3 && $(grep -oF 479.00 <<<"$output" | wc -l) == 1 ]]
}
