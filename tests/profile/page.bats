#!/usr/bin/env bats
# shellcheck disable=SC2016
load ../common
load profile

# Usage: probe PAGE. Writes what page_probe.js saw to summary.json.
probe() {
    sed 's|^<script>$|&window.errors = []; onerror = message => errors.push(message);</script><script>|' "$1" >probed.html
    echo "<script>$(<"$BATS_TEST_DIRNAME/page_probe.js")</script>" >>probed.html
    local seen
    seen=$(chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
        --disable-component-update --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$PWD/browser" \
        --window-size=1400,1000 --virtual-time-budget=5000 --dump-dom "file://$PWD/probed.html" 2>/dev/null 3>&- |
        sed -n 's|.*<body><pre>\([^<]*\)</pre>.*|\1|p')
    printf '%b' "${seen//%/\\x}" >summary.json
}

@test "the page draws, colours by filter, zooms, and keeps names as text" {
    need_samples
    need_feature cupti libiberty
    need_program chromium
    local hostile='<img src=x>&"'
    cp "$BUILD/tests/profile/workload" "$hostile"
    LD_LIBRARY_PATH=$BUILD/tests/profile commsperf record -o run -- \
        sh -c '"./$0" split 0.6; gpu_loop 40' "$hostile" '</script>'
    commsperf report run -o run.html --cpu_filters 'model::heavy:red, absent:blue' --gpu_filters=GEMM:#0f0
    probe run.html
    holds '.errors == [] and .red > 500 and .lime > 500'
    holds '.sections | contains(["Timeline", "Flame graph", "Iteration", "CPU", "GPU", "Network"])'
    holds '.lanes | test("CPU all cores.*CPU <img src=x>&\", pid.*GPU GPU 1 kernels.*Network.*Disk.*Memory")'
    holds '.legend | test("model::heavy[0-9]+ ms.*absentnone in view.*GEMM400 ms")'
    holds '.tips | contains("void gemm<float>(float*)2 ms") and contains("in use80%")'
    holds '.whole.frames | .["model::heavy(long)"] / (.["model::heavy(long)"] + .light) | near(0.7; 0.05)'
    holds 'def seconds: split(" ") | (.[0] | tonumber) / (if .[1] == "ms" then 1000 else 1 end);
        ((.dragged.range | seconds) / (.whole.range | seconds) | near(0.05; 0.003)) and
        ((.wheeled | seconds) / (.dragged.range | seconds) | near(0.5; 0.02)) and .reset == .whole.range'
    holds '.dragged.frames.light == null and .focused.light == 100'
}

@test "a bad filter is refused, and --with-gui opens the page as a file" {
    commsperf-record -q -o run -- true
    run -2 commsperf report run -o run.html --cpu_filters 'main:gren'
    [[ $output == *"--cpu_filters: bad filter 'main:gren'"* && ! -e run.html ]]
    mkdir bin
    printf '#!/bin/sh\necho "$1" >opened\n' >bin/xdg-open
    chmod +x bin/xdg-open
    TMPDIR=$PWD PATH=$PWD/bin:$PATH commsperf report run --with-gui
    await test -s opened
    grep -q 'data-widget="timeline"' "$(<opened)"
}
