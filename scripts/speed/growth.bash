# shellcheck shell=bash
# For the speed scripts. They work in a scratch folder, and end with $status.

status=0

# Usage: median FILE
median() {
    sort -g "$1" | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# Usage: stopwatch FILE COMMAND... Appends the command's seconds to FILE, and its peak KiB to FILE.kib.
stopwatch() {
    local TIMEFORMAT=%3R
    { time /usr/bin/time -qa -f %M -o "$1.kib" "${@:2}" >/dev/null 2>messages; } 2>>"$1" ||
        { cat messages >&2 && return 1; }
}

# Usage: row CONDITION CELL... A table's row, which ends with whether awk finds the condition true.
row() {
    local verdict=met
    # shellcheck disable=SC2034
    awk "BEGIN { exit !($1) }" || verdict=missed status=1
    printf '| %s ' "${@:2}" "$verdict"
    echo '|'
}

growth_heading() {
    printf '\n| Command | Input | Small | Large | Ten times that | |\n|---|---|---|---|---|---|\n'
}

# Usage: growth TITLE UNIT PREPARE SMALL LARGE [SECONDS]
# `PREPARE COUNT` writes an input and sets the array `command`. The small one has SECONDS (default
# 0.05), and ten times the large one may take 12 times its time and memory. Medians of three.
growth() {
    local count command cells=() seconds=() kib=()
    for count in "$4" "$5" $(($5 * 10)); do
        "$3" "$count"
        rm -f times times.kib
        for _ in 1 2 3; do stopwatch times "${command[@]}"; done
        seconds+=("$(median times)") kib+=("$(median times.kib)")
        cells+=("${seconds[-1]} s, $((kib[-1] / 1024)) MiB")
    done
    row "${seconds[0]} < ${6:-0.05} && ${seconds[2]} <= 12 * ${seconds[1]} && ${kib[2]} <= 12 * ${kib[1]}" \
        "\`$1\`" "$4, $5 and $(($5 * 10)) $2" "${cells[@]}"
}
