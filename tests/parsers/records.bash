# shellcheck shell=bash
# Looks at results the way users do: through convert.

LOGS=$SOURCE/tests/fixtures/logs
export LOGS

# Usage: cells 'COLUMN...' INPUT... A line for each record; an empty cell is "-".
cells() {
    commsperf convert "${@:2}" -o jsonl:- 2>/dev/null |
        jq -r --arg names "$1" '[($names | splits(" ")) as $name | .[$name] // "-"] | join(" ")'
}

# Usage: same ACTUAL EXPECTED-LINE...
same() {
    diff <(printf '%s\n' "${@:2}") <(printf '%s\n' "$1")
}

# Usage: make_job FOLDER. A result folder: a good run, one of another tool, and one that never began.
make_job() {
    mkdir -p "$1"/{runs/{1,2},nodes,checks}
    echo '{"format":"commsperf-results","version":1,"job":"j7","system":"birch","started":"2027-01-02T18:00:00Z"}' >"$1/manifest.json"
    cat >"$1/runs.jsonl" <<'END'
{"folder":"runs/1","status":"truncated","detail":"never started","name":"copy","tool":"commsperf","env.X":"a'b\\c\té"}
{"folder":"runs/2","status":"truncated","detail":"never started","name":"theirs","repetition":2}
{"folder":"runs/3","status":"truncated","detail":"never started","name":"late","tool":"commsperf"}
{"folder":"runs/1","status":"ok","detail":""}
{"folder":"runs/2","status":"ok","detail":"","started":"2027-02-03T04:05:06Z"}
END
    cp "$LOGS/record.jsonl" "$1/runs/1/"
    cp "$LOGS/commsperf.log" "$1/runs/1/log.txt"
    cp "$LOGS/nccl-tests.log" "$1/runs/2/log.txt"
    cp "$LOGS/commsperf.log" "$1/checks/first.txt"
    printf 'kernel=6.1\nbefore.gpu.processes=0\n' >"$1/nodes/n1.txt"
}
