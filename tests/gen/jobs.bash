# shellcheck shell=bash
# For the tests of generated jobs. Load it after tests/common.bash.

export COMMSPERF_MAX_BYTES=64

# Usage: program NAME <BODY. Writes a Bash program into the test's folder.
program() {
    { echo '#!/usr/bin/env bash' && cat; } >"$1"
    chmod +x "$1"
}

# Usage: generate [FLAG]... <TESTSET. Writes job.sh, for the system `local` unless a flag says otherwise.
generate() {
    cat >set.yaml
    commsperf gen --system local --testset set.yaml "$@" -o job.sh
}

# Usage: run_job STATUS [ARGUMENT]... Sets RESULTS to the job's last line, unpacked in FOLDER.
run_job() {
    local status=0
    bash job.sh "${@:2}" >job.out 2>job.err 3>&- || status=$?
    cat job.err
    take_results job.out
    ((status == $1))
}

take_results() {
    RESULTS=$(tail -n 1 "$1")
    FOLDER=${RESULTS%.tar.gz}
    [[ -d $FOLDER || ! -f $RESULTS ]] || tar -xz -C "${FOLDER%/*}" <"$RESULTS"
}

# Usage: runs COLUMN... One line for each run of RESULTS, as convert reads it.
runs() {
    commsperf convert "$RESULTS" -o runs.jsonl 2>/dev/null || (($? == 1))
    jq -rs 'reduce .[] as $row ({}; .[$row.run] //= $row) | .[] | [.[$ARGS.positional[]] | . // "-"] | join(" ")' \
        runs.jsonl --args "$@"
}

# Usage: same TEXT LINE...
same() {
    diff <(printf '%s\n' "${@:2}") <(printf '%s\n' "$1")
}

junit() {
    xmllint --xpath "$1" "$FOLDER/junit.xml"
}

# Usage: eventually COMMAND...
eventually() {
    local deadline=$((SECONDS + 90))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.05
    done
}

# Usage: lock_is_free FILE. Test programs hold such a lock for as long as they or their children live.
lock_is_free() {
    [[ -e $1 ]] && flock -xn "$1" true
}
