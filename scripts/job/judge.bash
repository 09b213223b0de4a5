# shellcheck shell=bash disable=SC2034,SC2154
# ---- Judging how a launch ended. Only a run that says that it is whole can pass.

declare -A cp_seen=() cp_start_alone=()

# Usage: cp_conclude ENTRY STATUS DETAIL [NAME VALUE]...
cp_conclude() {
    cp_journal "$1" status "$2" detail "$3" "${@:4}" || return
    cp_say "${1#runs/} ${cp_name//[[:cntrl:]]/ }: $2${3:+: $3}"
}

# Usage: cp_see NAME VALUE HOST
cp_see() {
    [[ -z $2 || ,${cp_seen[$1]}, == *,"$2",* ]] || cp_seen[$1]+=${cp_seen[$1]:+,}$2
    [[ $1:$2 != @(network:Socket|gpudirect:no) || ,${cp_seen[$1.hosts]} == *,"$3" ]] ||
        cp_seen[$1.hosts]+=${cp_seen[$1.hosts]:+,}$3
}

# Usage: cp_see_summary SUMMARY HOST
cp_see_summary() {
    local values=$1\| name
    for name in network nics gpudirect p2p nvls nccl_version cuda_version; do
        cp_see "$name" "${values%%|*}" "$2"
        values=${values#*|}
    done
}

# Usage: cp_read_reports STEP HOST... Gathers in cp_seen what NCCL used on these hosts.
cp_read_reports() {
    local host summary last
    cp_seen=()
    for host in "${@:2}"; do
        last=''
        [[ -f $1/ranks.$host ]] || continue
        while IFS='|' read -r _ _ summary; do
            [[ $summary == "$last" ]] || cp_see_summary "$summary" "$host"
            last=$summary
        done <"$1/ranks.$host"
    done
}

# Usage: cp_judge_transport STEP HOST... Sets cp_fallback, and cp_transport's fields.
cp_judge_transport() {
    local name
    cp_fallback='' cp_transport=()
    [[ -f $1/nccl.txt ]] || return 0
    cp_read_reports "$@"
    # Rank 0's file is there even if the launch was killed.
    cp_nccl_summary "$1/nccl.txt"
    cp_see_summary "$REPLY" "$2"
    [[ ${cp_seen[gpudirect]} != *no* ]] || cp_seen[gpudirect]=no
    for name in network nics gpudirect p2p nvls; do
        [[ -z ${cp_seen[$name]} ]] || cp_transport+=("info.$name" "${cp_seen[$name]}")
    done
    [[ -z $cp_program || -z ${cp_seen[nccl_version]} ]] || cp_transport+=(info.nccl_version "${cp_seen[nccl_version]}")

    [[ -n $cp_fabric ]] && (($# > 2)) || return 0
    if [[ -n ${cp_seen[network.hosts]} ]]; then
        cp_fallback="NCCL used sockets on ${cp_seen[network.hosts]}, but the system's network is $cp_fabric;"
        cp_fallback+=' check NCCL_IB_HCA, the network plugin and, in a container, the verbs libraries'
    elif [[ -z ${cp_seen[network]} ]]; then
        cp_transport+=(warnings 'NCCL did not say which network it used')
    elif [[ -n ${cp_seen[gpudirect.hosts]} && -n $cp_gpudirect ]]; then
        REPLY="NCCL used no GPUDirect RDMA on ${cp_seen[gpudirect.hosts]}; check nvidia-peermem or DMA-BUF, and ACS"
        cp_transport+=(warnings "$REPLY")
        [[ -n ${cp_status[checks/gpudirect]} ]] || cp_fail_check gpudirect "${cp_seen[gpudirect.hosts]}" "$REPLY"
    fi
}

# Usage: cp_read_record ENTRY. Sets cp_end to a status, "begun" or nothing, cp_why and cp_fields.
cp_read_record() {
    local text name end=$'\\{"record":"end"[^\n]*\\}'
    cp_end='' cp_why='' cp_fields=()
    text=$(<"$cp_folder/$1/record.jsonl")
    [[ -n $text ]] || return 0
    cp_end=begun
    for name in ranks backend started; do
        if cp_json_field "${text%%$'\n'*}" "$name"; then cp_fields+=("$name" "$REPLY"); fi
    done
    [[ $text =~ $end ]] || return 0
    text=${BASH_REMATCH[0]}
    if cp_json_field "$text" status; then cp_end=$REPLY; fi
    if cp_json_field "$text" detail; then cp_why=$REPLY; fi
}

cp_prints_table() {
    cp_is_nccl_tests || [[ ${cp_program##*/} == @(IMB-@(MPI1|NBC|RMA)|osu_!(hello|init)) ]]
}

# Usage: cp_read_log FILE PROCESSES OUTCOME. The same for another program's output.
cp_read_log() {
    local line headers=0 ranks=0 footer=0
    cp_end=begun cp_why='' cp_fields=()
    [[ -f $1 ]] || return 0
    while IFS= read -r line; do
        case $line in
        *'# nThread '* | '# OSU '* | '#'*'MPI Benchmarks '*' part'*) headers=$((headers + 1)) ;;
        *'# '*'Rank '*' Pid '*) ranks=$((ranks + 1)) ;;
        *'Out of bounds values'*FAILED* | [0-9]*' Fail' | *'#@ end status=wrong'*)
            cp_end=wrong cp_why='it found wrong values'
            ;;
        *'Out of bounds values'* | '# All processes entering MPI_Finalize'*) footer=1 ;;
        '#'*) ;;
        # OSU's tables have no last line, so a row must do.
        *[0-9]*) [[ ${cp_program##*/} != osu_* || $line != *([[:blank:]])[0-9]* ]] || footer=$headers ;;
        esac
    done <"$1"
    [[ $cp_end != wrong && $3 == 0 ]] || return 0
    cp_end=failed
    if cp_prints_table && (($2 > 1 && headers > 1)); then
        cp_why="$headers separate jobs started, not one of $2 ranks; check srun's --mpi type, and the program's MPI (nccl-tests needs MPI=1)"
    elif cp_prints_table && ((footer == 0)); then
        cp_why='it printed no whole table; check its arguments'
    else
        cp_end=ok
        ((ranks == 0 || headers > 1)) || cp_fields=(ranks "$ranks")
    fi
}

# Usage: cp_explain OUTCOME LOG. Sets cp_end and cp_why for a run that did not end by itself.
cp_explain() {
    cp_end=failed
    cp_cause_in "$2"
    case $1 in
    timeout) cp_end=timeout cp_why="no end after $cp_timeout s" ;;
    0) cp_why="it ended without a result${REPLY:+: $REPLY}" ;;
    *) cp_why="exit status $1${REPLY:+: $REPLY}" ;;
    esac
}

# Slurm may end a step just before it signals the script; then the run is not to blame.
cp_check_job_state() {
    [[ $cp_scheduler == slurm && -z $cp_stop ]] || return 0
    [[ $(squeue -h -t all -j "$SLURM_JOB_ID" -o %T 2>/dev/null) == ?(RUNNING|SUSPENDED|RESIZING) ]] || cp_on_signal TERM
}

# Usage: cp_settle ENTRY SECONDS. Records the end that cp_end and cp_why hold.
cp_settle() {
    local log=$cp_folder/$1/log.txt
    if [[ -n $cp_fallback ]]; then
        cp_end=failed cp_why=$cp_fallback
    elif [[ $cp_end == failed && " ${cp_env[*]}" == *' NCCL_'@(ALGO|PROTO)=[!d]* &&
        $(tail -n 200 "$log") == *'o algorithm/protocol available'* ]]; then
        cp_end=skipped cp_why='NCCL has no such algorithm and protocol on this hardware'
    fi
    cp_conclude "$1" "$cp_end" "$cp_why" seconds "$2" "${cp_fields[@]}" "${cp_transport[@]}"
}

# Usage: cp_keep_output STEP ENTRY [GPU]. The launcher's own lines go to the run's log.
cp_keep_output() {
    local file line log=$cp_folder/$2/log.txt
    for file in "$1/output" ${3:+"$1/output.$3"}; do
        [[ ! -s $file ]] || cat "$file" >>"$log"
    done
    [[ -s $1/nccl.txt ]] || return 0
    while IFS= read -r line; do
        [[ $line != *'NCCL WARN'* ]] || printf '%s\n' "$line"
    done <"$1/nccl.txt" >>"$log"
}

# Usage: cp_find_durations START END... Leaves the seconds between the files' last changes in cp_durations.
cp_find_durations() {
    local times i span
    mapfile -t times < <(LC_ALL=C stat -c %.3Y "$@" 2>/dev/null)
    cp_durations=()
    for ((i = 1; i < ${#times[@]}; i++)); do
        span=$((${times[i]/./} - ${times[i - 1]/./})) span=$((span > 0 ? span : 0))
        printf -v 'cp_durations[i-1]' %d.%03d $((span / 1000)) $((span % 1000))
    done
}

# Usage: cp_judge_alone STEP ENTRY PROCESSES [GPU]. For a run that had its processes to itself.
cp_judge_alone() {
    local outcome
    cp_outcome "$1" "$4"
    outcome=$REPLY
    cp_keep_output "$1" "$2" "$4"
    if [[ -n $cp_program ]]; then cp_read_log "$cp_folder/$2/log.txt" "$3" "$outcome"; else cp_read_record "$2"; fi
    [[ $outcome == 0 || $cp_end == @(wrong|failed|timeout) ]] || cp_end=''
    [[ $cp_end != ?(begun) ]] || cp_explain "$outcome" "$cp_folder/$2/log.txt"
    if [[ -n $cp_stop && $cp_end != @(ok|wrong|skipped) ]]; then
        cp_remember "$2" detail 'never ended'
    else
        cp_settle "$2" "${cp_durations[0]:-0}"
    fi
}

# Usage: cp_judge_shared STEP ENTRY... Those that did not begin stay unfinished, for the next launch.
cp_judge_shared() {
    local step=$1 entries=("${@:2}") outcome last=-1 i
    cp_outcome "$step"
    outcome=$REPLY
    for i in "${!entries[@]}"; do
        if read -r _ <"$cp_folder/${entries[i]}/record.jsonl"; then last=$i; fi
    done
    # One run's bad flag stops the launch before any begins, so the first is tried by itself.
    if ((last < 0)) && [[ $outcome != timeout ]]; then
        cp_start_alone[${entries[0]}]=1
        return
    fi
    ((last >= 0)) || last=0
    cp_keep_output "$step" "${entries[last]}"
    for ((i = 0; i <= last; i++)); do
        cp_describe_entry "${entries[i]}"
        cp_read_record "${entries[i]}"
        # A launch that fails after its last run has ended, and not for wrong values, fails that run.
        if [[ $cp_end == wrong && $outcome != timeout ]]; then outcome=0; fi
        [[ $cp_end != ok || $outcome == 0 || -n $cp_stop ]] || ((i + 1 < ${#entries[@]})) || cp_end=''
        [[ $cp_end != ?(begun) ]] || cp_explain "$outcome" "$cp_folder/${entries[i]}/log.txt"
        if [[ -n $cp_stop && $cp_end != @(ok|wrong|skipped) ]]; then
            cp_remember "${entries[i]}" detail 'never ended'
        else
            cp_settle "${entries[i]}" "${cp_durations[i]:-0}"
        fi
    done
}

cp_judge_step() {
    local step=$1 hosts entries entry ends outcome
    read -ra hosts <<<"${cp_step_hosts[${step##*/}]}"
    read -ra entries <<<"${cp_step_entries[${step##*/}]}"
    cp_describe_entry "${entries[0]}"
    cp_find_ranks_per_node "${#hosts[@]}"
    cp_outcome "$step"
    outcome=$REPLY
    if [[ $outcome != 0 || $cp_scope == gpu ]]; then
        [[ $outcome == 0 ]] || ((${#cp_unclean[@]})) || cp_check_job_state
        cp_check_workspace
    fi
    cp_judge_transport "$step" "${hosts[@]}"

    ends=("${entries[@]/#/$cp_folder/}")
    if [[ $cp_scope == gpu ]]; then
        for entry in "${entries[@]}"; do
            cp_find_durations "$step"/{rank.sh,status}
            cp_judge_alone "$step" "$entry" 1 "${entry##*-gpu}"
        done
    elif ((${#entries[@]} == 1)); then
        cp_find_durations "$step"/{rank.sh,status}
        cp_judge_alone "$step" "${entries[0]}" $((${#hosts[@]} * cp_rpn))
    else
        cp_find_durations "$step/rank.sh" "${ends[@]/%//record.jsonl}"
        cp_judge_shared "$step" "${entries[@]}"
    fi
    [[ ! -s $step/nccl.txt ]] || mv "$step/nccl.txt" "${ends[0]}/"

    for entry in "${entries[@]}"; do
        [[ ${cp_status[$entry]} != @(failed|timeout|wrong) ]] || cp_broken[${step##*/}]=$entry
    done
    [[ $outcome == 0 ]] || cp_unclean+=("$step")
}
