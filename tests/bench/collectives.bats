#!/usr/bin/env bats
# The collective benchmarks on real MPI.
# shellcheck disable=SC2154,SC2016

load ../common
load ranks

@test "every operation is right in every type, reduction and placement, in one launch" {
    local count=4
    on_open_mpi || count=2 # MPICH never yields its core, so more would take minutes
    each "$WITH_DATA barrier" --sizes 100,1000 -n 1 -w 0 -d all -o all -r $((count - 1)) -u 1
    ranks "$count" "${launch[@]}" >out
    is "$(records end .status | wc -w) $(distinct "$(records end .status)")" "15 ok"
    is "$(distinct "$(records row 'select(.dtype) | .wrong')")" 0
    is "$(distinct "$(records begin .launch)" | wc -w)" 1
    is "$(distinct "$(records row '.dtype // empty')")" "double float int32 int64 int8 uint32 uint64 uint8"
    is "$(distinct "$(records row '.op // empty')")" "band bor bxor land lor lxor max min prod sum"
}

@test "odd rank counts, every root, and counts past MPI's limit are right too" {
    each "${WITH_DATA%hypercube*}" --sizes 200K,1000 -n 1 -w 0 -r all --largest-mpi-count 9000
    meddled 3 MEDDLE_LOG=calls "${launch[@]}" >out
    is "$(distinct "$(records row .wrong)")" 0
    is "$(distinct "$(records row '.root // empty')")" "0 1 2"
    is "$(sort -nk 2 calls | awk 'END { print $2 }')" 9000
}

@test "called as all_gather_perf, it prints nccl-tests' table with its bandwidths" {
    ranks 4 "$BUILD/lib/commsperf/nccl-tests/all_gather_perf" -b8 --maxbytes 32K --stepfactor=8 -n2 \
        -g 1 -J t.json --record r.jsonl >out
    is "$(awk '!/^#/ { print NF, $1, $2, $3, $4, $5, $9, $13 }' out | sed -n '1p;$p' | xargs)" \
        "13 0 0 float none -1 0 0 13 32768 2048 float none -1 0 0"
    grep -qx '# Collective test starting: all_gather_perf' out
    grep -q '^#  Rank  3 Group  0 Pid ' out
    grep -q '^#       size         count      type   redop    root     time   algbw   busbw  #wrong ' out
    grep -qx '# Out of bounds values : 0 OK' out
    is "$(distinct "$(records row 'select(.time_us) | .algbw_gb_s * .time_us * 1000 / .size_bytes * 1000 | round')")" 1000
    is "$(distinct "$(records row 'select(.time_us) | .busbw_gb_s / .algbw_gb_s * 100 | round')")" 75
    is "$(records row 'select(.status == "skipped") | .size_bytes')" "8 8"
    is "$(jq -c '[.results[].size, (.config.devices | length), .out_of_bounds.okay]' t.json)" \
        '[0,64,512,4096,32768,4,"true"]'
    awk -v json="$(jq '[.results[] | .out_of_place.bus_bw, .in_place.bus_bw] | add / length' t.json)" \
        '/^# Avg bus bandwidth    :/ { ratio = $6 / json } END { exit !(ratio > 0.999 && ratio < 1.001) }' out
}

@test "-J keeps each process's iterations, and no secret" {
    ranks 2 NCCL_DEBUG=WARN NCCL_PLUGIN_TOKEN=hunter2 commsperf-allreduce -b 8 -e 8 -n 3 -I 1 -J t.json >out
    jq -e '.env | index("NCCL_DEBUG=WARN")' t.json
    run ! grep hunter2 t.json out
    jq -e '.results[0].in_place_per_iter | (.per_process_max_times_us | map(length)) == [3, 3] and
        (.per_process_max_times_us | transpose | map(max)) == .times_us' t.json
    is "$(commsperf convert out t.json -o jsonl:- | jq -s 'map([.launch, .placement, (.time_max_us | log * 100 | round)]) | unique | length')" 2
    [[ $(grep -v '^#@' out | commsperf convert -) == *,commsperf,*,allreduce,mpi,* ]]
}

@test "no earlier figures are lost to a file's second spelling, or to a second -J" {
    echo stale >r.jsonl
    echo old >t.json
    run -0 ranks 2 commsperf-barrier -n 1 --record r.jsonl --then gather -b 1 -e 2 -f 2 -n 1 --record ./r.jsonl -J t.json
    is "$(records begin .benchmark) $(records end .status) $(<t.json)" "barrier gather ok skipped old"
    [[ $output == *'t.json exists and keeps its old figures; these go to t.json.0'* ]]
    run -2 commsperf-allreduce -g 2 --precision 5%
    [[ $output == *'need the nccl back end'* ]]
}

@test "-n, -w and -c give exactly those counts, and each benchmark has its own files" {
    meddled 2 MEDDLE_LOG=calls commsperf-allreduce -b 8 -e 16 -f 2 -n 7 -w 3 -c 2 --log a.log --name one \
        --then alltoall -b 8 -e 8 -n 5 -w 0 -c 0 -N 2 -z 3 -I 1 -K 1 -S 1 --placement in-place --log b.log >out
    is "$(sort calls | uniq -c | xargs)" "24 MPI_Allreduce 2 24 MPI_Allreduce 4 10 MPI_Alltoall 1"
    [[ ! -s out ]]
    grep -q '^#@ begin .* name=one benchmark=allreduce ' a.log
    is "$(awk '!/^#/ { print NF, $6, $18 <= $19 }' b.log | xargs)" "23 N/A 1 23 N/A 1"
}

@test "the default sweep gives each size its statistics, and shows a stall beside the median" {
    meddled 2 MEDDLE=delay MEDDLE_RANK=1 MEDDLE_COUNT=2 MEDDLE_US=1000 commsperf-allreduce -b 8 -e 8 \
        --record r.jsonl --budget 20ms >out
    is "$(records row '[.time_us >= 500, .time_low_us <= .time_us, .time_us <= .time_high_us, .time_p99_us <= .time_max_us,
        .samples >= 3, .converged >= 0, .time_mean_us > 0, .slowest_host > ""] | all')" "true true"
    is "$(records provisional .size_bytes)" "8 8"
    meddled 2 MEDDLE=delay MEDDLE_CALL=6 MEDDLE_US=900000 commsperf-allreduce -b 16M -e 16M -w 0 -c 0 \
        --budget 1s --precision 100 --placement in-place --record r.jsonl >out
    is "$(records row '.time_max_us > 900000 and .time_max_us > 2 * .time_us and (.note | test("slow batch"))')" true
}

@test "a split gives each group its own figure, and names the slow rank" {
    meddled 4 'NCCL_TESTS_SPLIT=mod 0b10' MEDDLE=delay MEDDLE_RANK=3 MEDDLE_US=200000 commsperf-reduce -b 8 -e 8 \
        -n 2 -w 0 -c 0 -r 1 -a 3 --placement in-place --record r.jsonl >out
    is "$(records row '[.group, .time_us >= 200000, .host != null]')" '[null,true,false] ["0",false,true] ["1",true,true]'
    is "$(records row 'select(.group != "0") | .slowest_rank % 2')" "1 1"
    is "$(records facts '.["info.groups"] // .["info.group_ranks"] // empty')" "2 2"
    ranks 3 NCCL_TESTS_SPLIT_MASK=2 'NCCL_TESTS_SPLIT=DIV 1' commsperf-allgather -b 4 -e 64 -f 16 -n 1 --record r.jsonl >out
    is "$(distinct "$(records row 'select(.group) | "\(.group):\(.count):\(.wrong)"')")" "0:8:0 2:16:0"
    [[ $(records warning .text) == *"the groups differ in size"* ]]
}

@test "alltoallv follows a traffic matrix, however it was saved" {
    printf '\xef\xbb\xbf0 160\t32\r\n\r\n16 0 1000\r\n64 48 16\r\n' >'my matrix é.txt'
    ranks 3 NCCL_TESTS_ALLTOALLV_MATRIX_FILE='my matrix é.txt' NCCL_TESTS_ALLTOALLV_PRINT_SUMMARY=1 \
        commsperf-alltoallv -b 2K -e 2K -n 1 --record r.jsonl >out
    is "$(records row '[.size_bytes, .wrong]')" "[1040,0] [1040,0]"
    grep -q '^#  rank 1 send_bytes 1008 recv_bytes 208 ' out
}

@test "overlap uses the non-blocking calls, and a soak gives figures over time" {
    each 'allreduce alltoallv sendrecv scatter barrier' -b 4K -e 4K -n 3 --overlap
    meddled 2 MEDDLE_LOG=calls "${launch[@]}" --then latency --sizes 0 -n 2 --duration 300ms --record soak.jsonl >out
    is "$(distinct "$(records row '.overlap_percent >= 0 and .overlap_percent <= 100 and (.wrong // 0) == 0')")" true
    grep -q '^#  in-place: computing hid [0-9]*% of that time$' out
    is "$(distinct "$(cut -d ' ' -f 1 calls)")" "MPI_Irecv MPI_Recv"
    jq -se 'map(.elapsed_s // empty) | . == sort and first == 0 and last <= 0.3' soak.jsonl
}

@test "a size beyond memory is skipped, and ranks on one core get a warning" {
    local cpu
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    ranks 2 taskset -c "$cpu" commsperf-allreduce --sizes 8,900T -n 1 --placement in-place --record r.jsonl \
        --then gather -b 900T -e 900T --record none.jsonl -J none.json >out
    [[ $(commsperf convert none.json) == *,commsperf,*,gather,mpi,*,skipped* ]]
    is "$(records row '[.size_bytes > 8, .status]') $(records end .status)" '[false,null] [true,"skipped"] ok'
    is "$(records end .status none.jsonl)" skipped
    [[ $(records warning .text) == "ranks 0 and 1 share a core on "* ]]
}

@test "bad usage gets one message that names the cause, and exit status 2" {
    local words cause
    printf '1 2\n3 x\n' >matrix
    printf '1 2\n3 4\n5 6\n' >tall
    seq -s ' ' 8193 >wide
    while IFS='|' read -r words cause; do
        read -ra words <<<"$words"
        run -2 --separate-stderr env "${words[@]}"
        [[ -z $output && ${#stderr_lines[@]} == 1 && $stderr == *"$cause"* ]] || is "$stderr" "$cause"
    done <<'END'
commsperf-allreduce --maxbyts 8|did you mean '--maxbytes'
commsperf-allreduce -d flot|did you mean 'float'
commsperf-allreduce -f 1.5|expected a whole number
commsperf-allreduce -e 1M|--minbytes (32 MiB) is above
commsperf-allreduce -b 1 -e 1G -i 1|over 100000 sizes
commsperf-allreduce --sizes 8,,16|bad size ''
commsperf-allreduce --sizes 8 -f 2|not both
commsperf-allreduce -D 1|device-API
commsperf-allreduce -G 2 -z 1|CUDA graph
commsperf-allreduce -n 5 --precision 2|--precision and --budget cannot apply
commsperf-allreduce -I 1 --budget 1s|--precision and --budget cannot apply
commsperf-pairs -n 5 --budget 1s|--precision and --budget cannot apply
commsperf-allreduce -J out.txt|.json
commsperf-allreduce --then algather|did you mean 'allgather'
commsperf-allreduce --then|needs a benchmark's name
commsperf-collectives|name a benchmark
commsperf-latency --overlap|cannot apply
NCCL_TESTS_SPLIT=MOD0 commsperf-allreduce|NCCL_TESTS_SPLIT: bad value
NCCL_TESTS_MIN_BW=1,5 commsperf-allreduce|NCCL_TESTS_MIN_BW: bad value
NCCL_TESTS_ALLTOALLV_MATRIX_FILE=matrix commsperf-alltoallv|matrix:2: bad value 'x'
NCCL_TESTS_ALLTOALLV_MATRIX_FILE=tall commsperf-alltoallv|tall:3: more rows than the 2 columns
NCCL_TESTS_ALLTOALLV_MATRIX_FILE=wide commsperf-alltoallv|more than 8192 ranks
NCCL_TESTS_ALLTOALLV_MATRIX_FILE=/dev/zero commsperf-alltoallv|/dev/zero:1: not UTF-8 text, or a line of over 256 KiB
END
}
