#!/usr/bin/env bats
# The HTML page in headless Chromium, which page_probe.js drives once for all tests.

load ../common
load report

MARKUP='<img src=x onerror=window.injected=1>'
SCRIPT='</script><script>window.injected=1</script><!--'

setup_file() {
    need_program chromium
    cd "$BATS_FILE_TMPDIR" || return
    simulate curves 30
    rows run,benchmark,status,hosts,warnings,env.NAME,size_bytes,time_us,busbw_gb_s \
        "a,$MARKUP,ok,h1,$SCRIPT,$SCRIPT,"{8,16}",1,"2 "b,$MARKUP,ok,h1,,plain,"{8,16}",1,"45 >markup.csv
    commsperf report curves.csv markup.csv --title "$SCRIPT" -o report.html
    { cat report.html && echo '<script>' && cat "$SOURCE/tests/report/page_probe.js" && echo '</script>'; } >probed.html
    chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
        --user-data-dir="$PWD/browser" --window-size=1400,1000 --dump-dom "file://$PWD/probed.html" 2>browser.log |
        python3 -c 'import re, sys, urllib.parse as u; print(u.unquote(re.findall("id=\"probe\">(.*?)<", sys.stdin.read())[0]))' >seen.json
    jq -e 'has("error") | not' seen.json || { cat seen.json && false; }
}

seen() {
    jq -rc "$1" "$BATS_FILE_TMPDIR/seen.json"
}

@test "30 curves are drawn, and no label or legend entry overlaps another" {
    [[ $(seen '[.curves, .overlaps]') == '[30,0]' ]]
}

@test "hovering gives the nearest value" {
    [[ $(seen '[.tip, .nearest]') == '["16GB","NCCL_ALGO=variant29390.00 GB/s"]' ]]
}

@test "the legend turns a curve off and on" {
    [[ $(seen '[.afterClick, .afterSecondClick]') == '[29,30]' ]]
}

@test "a table sorts by value, both ways" {
    [[ $(seen '[.rising, .falling]') == '[["45.00","390.00"],["390.00","45.00"]]' ]]
}

@test "a chart's data opens as a table" {
    [[ $(seen .lastDataRow) == '["16GB","100.00"]' ]]
}

@test "filters choose charts and curves" {
    [[ $(seen .filtered) == '[2,1]' && $(seen '.searched | length') == 2 ]]
}

@test "text from the inputs stays text, and the page loads nothing" {
    [[ $(seen '.searched[0]') == "$MARKUP: bus bandwidth" && $(seen .legend) == "NAME=$SCRIPT" ]]
    [[ $(seen '[.injected, .requests]') == '[false,0]' ]]
}
