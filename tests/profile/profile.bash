# shellcheck shell=bash
# Load it after tests/common.bash.

PATH=$PATH:$BUILD/tests/profile

# Usage: summarise [FLAG...] -- COMMAND... Writes summary.json.
summarise() {
    commsperf stat --json --summary summary.json "$@"
}

# Usage: holds JQ-CONDITION [FILE]. It may use `finding(KIND)` and `near(VALUE; TOLERANCE)`.
holds() {
    # shellcheck disable=SC2016
    local words='def finding(k): first(.findings[] | select(.kind == k));
        def near($value; $tolerance): . != null and (. - $value | fabs) <= $tolerance;'
    [[ $(jq "$words $1" "${2:-summary.json}") == true ]] || {
        echo "does not hold: $1"
        jq -c . "${2:-summary.json}" | cut -c 1-6000
        return 1
    }
}

need_samples() {
    need_feature libdw
    commsperf stat -- true 2>&1 | grep -q '^Samples' || unavailable "perf_event_open is not allowed"
}

# Usage: await COMMAND... Until it succeeds, for up to 30 s.
await() {
    local attempt
    for ((attempt = 0; attempt < 600; attempt++)); do
        "$@" && return
        sleep 0.05
    done
    return 1
}
