# shellcheck shell=bash
# Loaded by the tests of tracing, after common.bash.

PATH=$BUILD/tests/trace:$PATH
export PLUGIN=$BUILD/lib/commsperf/libnccl-profiler-commsperf.so
export INTERPOSER=$BUILD/lib/commsperf/libcommsperf-mpi.so
unset RANK

# Usage: lines_of TYPE FILTER FILE... What a jq filter makes of each line of that type.
lines_of() {
    jq -rc --arg type "$1" "select(.type == \$type) | $2" "${@:3}"
}

# Usage: COMMAND | gives LINE... Compares, and shows any difference.
gives() {
    diff <(printf '%s\n' "$@") -
}

# Usage: eventually COMMAND... Waits until it succeeds, for a minute at most.
eventually() {
    local try
    for ((try = 0; try < 600; try++)); do
        "$@" >/dev/null 2>&1 && return
        sleep 0.1
    done
    "$@"
}

# Usage: findings_of DIR. Prints "KIND SUBJECT CAUSE" for each failure, and "stuck CAUSE".
findings_of() {
    commsperf diagnose --json "$1" | jq -r '.findings[] | select(.severity == "failure") |
        [.kind, (select(.kind != "stuck") | .subject), .cause] | join(" ")'
}

need_tools() {
    [[ -x $BUILD/bin/commsperf ]] || skip "built without the commsperf command"
}
