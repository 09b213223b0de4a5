# shellcheck shell=bash disable=SC2034,SC2154
# ---- The end of the job, however it comes: the last readings, JUnit and the tarball.

# Points out the counters that moved, and the nodes that differ from most.
cp_compare_nodes() {
    local host name value key hosts=()
    local -A facts throttled holders=() counts=() usual=() most=()
    for host in "${cp_hosts[@]}"; do
        [[ -f $cp_folder/nodes/$host.txt ]] || continue
        hosts+=("$host") facts=() throttled=()
        while IFS='=' read -r name value; do
            [[ -z $name ]] || facts[$name]=$value
        done <"$cp_folder/nodes/$host.txt"
        for name in "${!facts[@]}"; do
            value=${facts[$name]} key=$name=$value
            case $name in
            after.*.errors.*)
                REPLY=${facts[before.${name#after.}]:-$value}
                [[ $REPLY == "$value" ]] || cp_say "$host: ${name#after.} moved from $REPLY to $value"
                ;;
            *.throttle) [[ $value == none ]] || throttled["$value ${name%%.*}"]+=", GPU ${name//[^0-9]/}" ;;
            *.gpu.processes) ((value == 0)) || cp_say "$host: $value other processes were on the GPUs ${name%%.*} the runs" ;;
            *_mhz | *.temperature_c | *.errors.* | fabric.* | excluded) ;;
            *)
                holders[$key]+=,$host counts[$key]=$((${counts[$key]:-0} + 1))
                ((${counts[$key]} <= ${most[$name]:-0})) || most[$name]=${counts[$key]} usual[$name]=$value
                ;;
            esac
        done
        for key in "${!throttled[@]}"; do cp_say "$host: throttled by $key the runs: ${throttled[$key]:2}"; done
    done
    for key in "${!holders[@]}"; do
        name=${key%%=*} value=${key#*=}
        if [[ $value != "${usual[$name]}" ]]; then
            cp_say "nodes differ: $name is $value on ${holders[$key]:1}, and ${usual[$name]} on ${most[$name]} of ${#hosts[@]}"
        elif ((${most[$name]} * 2 <= ${#hosts[@]} || ${most[$name]} == ${#hosts[@]})); then
            continue
        else
            key=
            for host in "${hosts[@]}"; do
                [[ $'\n'$(<"$cp_folder/nodes/$host.txt") == *$'\n'"$name="* ]] || key+=,$host
            done
            [[ -z $key ]] || cp_say "nodes differ: $name is absent on ${key:1}"
        fi
    done
}

cp_mark_unfinished() {
    local entry
    for entry in "${cp_entries[@]}"; do
        if cp_is_finished "$entry"; then
            continue
        elif [[ -n $cp_stop ]]; then
            cp_journal "$entry" detail "${cp_detail[$entry]%%:*}: $cp_stop" || return
        else
            cp_journal "$entry" status skipped detail 'its nodes are no longer part of the job' || return
        fi
    done
}

cp_print_junit_case() {
    local status=${cp_status[$1]} element=failure
    cp_as_xml "${cp_class[$1]}"
    printf '    <testcase classname="%s"' "$REPLY"
    cp_as_xml "${cp_case[$1]:-${1#*/}}"
    printf ' name="%s" time="%s"' "$REPLY" "${cp_seconds[$1]:-0}"
    [[ $status != ok ]] || {
        echo '/>'
        return
    }
    case $status in
    skipped) element=skipped ;;
    truncated) element=error ;;
    esac
    cp_as_xml "${cp_detail[$1]}"
    printf '>\n      <%s type="%s" message="%s"/>\n' "$element" "$status" "$REPLY"
    if [[ -s $cp_folder/$1/log.txt ]]; then
        cp_as_xml "$(tail -c 4000 "$cp_folder/$1/log.txt" | tr -d '\0')"
        printf '      <system-out>%s</system-out>\n' "${REPLY//'&#10;'/$'\n'}"
    fi
    echo '    </testcase>'
}

cp_print_junit() {
    local entry
    cp_as_xml "$cp_testset on $cp_system"
    printf '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n'
    printf '  <testsuite name="%s" tests="%d" failures="%d" errors="%d" skipped="%d" time="%d">\n' "$REPLY" \
        "${#cp_entries[@]}" "$cp_failures" "${cp_count[truncated]:-0}" "${cp_count[skipped]:-0}" "$SECONDS"
    for entry in "${cp_entries[@]}"; do cp_print_junit_case "$entry" || return; done
    printf '  </testsuite>\n</testsuites>\n'
}

cp_print_tarball() {
    local member name=${cp_folder##*/} members=()
    for member in "$cp_folder"/{*,.[!.]*}; do
        [[ -e $member && $member != */.scratch ]] || continue
        [[ ${member##*/} == @(manifest.json|runs.jsonl) ]] || members+=("$name/${member##*/}")
    done
    # Status 1 means that a file changed meanwhile; the archive is whole.
    (cd "${cp_folder%/*}/" && tar -czf - -- "$name"/{manifest.json,runs.jsonl} "${members[@]}") || (($? == 1))
}

# Usage: cp_replace FILE COMMAND... An earlier file stays unless the new one is whole.
cp_replace() {
    "${@:2}" >"$1.partial" && mv -f "$1.partial" "$1" && return
    rm -f "$1.partial"
    cp_say "cannot write $1: is the disk full? The results so far are in the folder, which commsperf reads as it is"
    return 1
}

cp_finish() {
    local entry status=0 tally='' cp_failures=0
    local -A cp_count=()
    trap '' TERM INT HUP USR1 ALRM PIPE
    trap - EXIT
    cp_enter_runs
    cp_mark_unfinished
    rm -rf "$cp_scratch"
    for entry in "${cp_entries[@]}"; do
        cp_count[${cp_status[$entry]}]=$((${cp_count[${cp_status[$entry]}]:-0} + 1))
    done
    for entry in ok skipped wrong failed timeout truncated; do
        [[ -z ${cp_count[$entry]} ]] || tally+=", ${cp_count[$entry]} $entry"
        [[ $entry != @(wrong|failed|timeout) ]] || cp_failures=$((cp_failures + ${cp_count[$entry]:-0}))
    done
    [[ -z $cp_stop && -n ${cp_count[ok]} ]] && ((cp_failures == 0)) || status=1
    cp_say "runs: ${tally:2}${cp_stop:+; stopped because $cp_stop}"
    [[ -n $cp_stop || -n ${cp_count[ok]} ]] || ((cp_failures)) || cp_say 'none of the runs can take place on these nodes'
    [[ -z ${cp_count[truncated]} ]] || cp_say "to run the rest, give this script the arguments: --resume ${cp_folder@Q}"

    cp_replace "$cp_folder/junit.xml" cp_print_junit || status=1
    [[ -z $cp_test_report ]] || cp_replace "$cp_folder.junit.xml" cat "$cp_folder/junit.xml" || status=1
    if cp_replace "$cp_folder.tar.gz" cp_print_tarball; then
        # The folder of a job that was cut short stays, to be resumed.
        [[ -n $cp_stop ]] || ! sync "$cp_folder.tar.gz" || ! tar -tz <"$cp_folder.tar.gz" >/dev/null || rm -rf "$cp_folder"
        printf '%s\n' "$cp_folder.tar.gz"
    else
        printf '%s\n' "$cp_folder"
        status=1
    fi
    exit "$status"
}
