# shellcheck shell=bash disable=SC2034,SC2154
# ---- Starting the runs.

cp_step_entries=()

# Usage: cp_describe_entry ENTRY
cp_describe_entry() {
    local id=${1#runs/}
    cp_describe "${id%%-*}"
}

# Usage: cp_add_literals WORD...
cp_add_literals() {
    local word
    for word; do
        cp_literal "$word"
        cp_line+=("$REPLY")
    done
}

# Usage: cp_add_run ENTRY. Adds the run's program and arguments to cp_line.
cp_add_run() {
    cp_find_arguments
    if [[ -n $cp_program ]]; then
        cp_line=("$cp_program" "${cp_arguments[@]}")
        return
    fi
    if ((${#cp_line[@]})); then cp_line+=(--then "$cp_benchmark"); else cp_line=("@$cp_benchmark"); fi
    cp_add_literals --record "$cp_folder/$1/record.jsonl" --log "$cp_folder/$1/log.txt"
    if [[ -z $cp_copies ]]; then
        cp_line+=(--backend "$cp_library" --expect-ranks $((${#cp_on[@]} * cp_rpn)))
    elif [[ $cp_library != mpi ]]; then
        cp_line+=(--backend cuda)
    fi
    cp_line+=("${cp_arguments[@]}")
}

cp_find_command_text() {
    cp_find_arguments
    REPLY="${cp_program:-commsperf-$cp_benchmark} ${cp_arguments[*]}"
    if cp_is_secret "${cp_arguments[*]}"; then REPLY="${cp_program:-commsperf-$cp_benchmark} (hidden)"; fi
}

# Usage: cp_journal_start ENTRY
cp_journal_start() {
    local fields=(status truncated detail 'never ended' nodes "${#cp_on[@]}"
        launch "$cp_job/${cp_step_entries[${cp_step##*/}]:5:${#cp_id}}.${cp_step##*/}")
    cp_find_ranks_per_node "${#cp_on[@]}"
    fields+=(ranks $((${#cp_on[@]} * cp_rpn)))
    cp_join , "${cp_on[@]}"
    fields+=(hosts "$REPLY")
    cp_utc
    fields+=(started "$REPLY")
    [[ -n $cp_copies || $cp_scope == gpu ]] || fields+=(info.launcher "$cp_launcher${cp_pmi:+ --mpi=$cp_pmi}")
    [[ -n $cp_program$cp_copies ]] || fields+=(backend "$cp_library")
    [[ $cp_asked_library:$cp_library != auto:mpi ]] ||
        fields+=(info.backend_reason 'auto: no node has an NVIDIA GPU on its PCI bus')
    [[ -z $cp_container ]] || fields+=(info.container "$cp_container")
    [[ -z $cp_nvl_domains ]] || fields+=(info.nvl_domains "$cp_nvl_domains")
    if [[ -n $cp_program ]]; then
        cp_find_command_text
        fields+=(info.command "$REPLY" "${cp_first_node_fields[@]}")
    fi
    cp_find_parameters expanded
    cp_journal "$1" "${fields[@]}" "${cp_fields[@]}" "${cp_variable_fields[@]}"
}

cp_start_runs() {
    local cp_entry cp_line=() cp_limits=() cp_records=() cp_text='' cp_output=$cp_step/output
    local cp_plain='' cp_reports='' cp_recording='' cp_before='' cp_after=''
    for cp_entry in ${cp_step_entries[${cp_step##*/}]}; do
        cp_describe_entry "$cp_entry"
        cp_find_ranks_per_node "${#cp_on[@]}"
        [[ -z $cp_record ]] || cp_recording=$cp_folder/$cp_entry/recording
        if [[ $cp_scope == gpu ]]; then
            cp_line=() cp_limits=("$cp_timeout") REPLY=$cp_folder/$cp_entry/${cp_program:+log.txt}
            [[ -n $cp_program ]] || REPLY=$cp_step/output.${cp_entry##*-gpu}
            cp_text+="cp_recording=${cp_recording@Q} cp_rank_run_on_gpu ${cp_entry##*-gpu} ${REPLY@Q} "
            cp_add_run "$cp_entry"
            cp_text+="${cp_line[*]@Q} &"$'\n'
        else
            cp_limits+=("$cp_timeout") cp_records+=("$cp_folder/$cp_entry/record.jsonl")
            cp_add_run "$cp_entry"
            [[ -z $cp_program ]] || cp_output=$cp_folder/$cp_entry/log.txt
        fi
    done
    if [[ $cp_scope == gpu ]]; then cp_text+='wait'; else cp_text="cp_rank_run ${cp_line[*]@Q}"; fi
    [[ -z $cp_copies && $cp_scope != gpu ]] || cp_plain=1
    [[ $cp_family != nccl || -n $cp_plain ]] || cp_reports=1
    cp_join $'\n' "${cp_pre[@]}"
    cp_before=$REPLY
    cp_join $'\n' "${cp_post[@]}"
    cp_after=$REPLY
    export STEP_NAME=${cp_entry#runs/}
    cp_start_step "$cp_output" "cp_before=${cp_before@Q} cp_after=${cp_after@Q} cp_reports=$cp_reports
cp_recording=${cp_recording@Q}
$cp_text"
}

cp_start_round() {
    local cp_step cp_entry cp_on cp_variable_fields
    cp_find_command_text
    export TEST_CMD=$REPLY TEST_NAME=$cp_name TESTSET_ITERATION=$cp_pass STEP_NAME=$cp_id
    cp_enter_environment "${cp_env[@]}" >"${cp_steps[0]}/output" 2>&1 || return
    cp_note_environment
    cp_variable_fields=("${cp_fields[@]}")
    for cp_step in "${cp_steps[@]}"; do
        read -ra cp_on <<<"${cp_step_hosts[${cp_step##*/}]}"
        for cp_entry in ${cp_step_entries[${cp_step##*/}]}; do
            cp_describe_entry "$cp_entry"
            cp_journal_start "$cp_entry" || return
        done
    done
    cp_start_steps cp_start_runs
}

# Usage: cp_add_step PLACE ID... Adds a step for those of the runs that have yet to happen there.
cp_add_step() {
    local place=$1 id entry hosts pending=() obstacle=''
    read -ra hosts <<<"${place#* }"
    for id in "${@:2}"; do
        cp_describe "$id"
        cp_find_entries "$place"
        [[ -n ${cp_status[${cp_found[0]}]} ]] || { cp_find_parameters written && cp_enter "$place"; } || return
        if cp_find_obstacle "${#hosts[@]}"; then obstacle=$REPLY; fi
        for entry in "${cp_found[@]}"; do
            if cp_is_finished "$entry"; then
                continue
            elif [[ -n $obstacle ]]; then
                cp_conclude "$entry" skipped "$obstacle" || return
            else
                pending+=("$entry")
            fi
        done
        [[ -z ${cp_start_alone[${pending[0]:-none}]} ]] || break
    done
    ((${#pending[@]})) || return 0

    cp_new_step || return
    cp_steps+=("$cp_step")
    cp_step_hosts[cp_step_count]=${hosts[*]} cp_step_entries[cp_step_count]=${pending[*]}
    pending=("${pending[@]/#/$cp_folder/}")
    [[ ! -d ${pending[0]} ]] || rm -rf "${pending[@]}"
    mkdir -p "${pending[@]}" || cp_lose_workspace || return
    # Made here, because a network file system may remember for a while that a file is absent.
    for entry in "${pending[@]}"; do
        [[ -n $cp_program ]] || : >"$entry/record.jsonl" || cp_lose_workspace || return
    done
}

# Usage: cp_perform ID... Launches the runs again and again, until each has an end.
cp_perform() {
    local place step cp_steps
    while [[ -z $cp_stop ]]; do
        cp_describe "$1"
        cp_is_part_of_job || return 0
        cp_find_places
        cp_steps=()
        for place in "${cp_places[@]}"; do
            cp_add_step "$place" "$@" || return
            [[ $cp_scope != all ]] || ((${#cp_steps[@]} == 0)) || break
        done
        ((${#cp_steps[@]})) || return 0

        cp_aside cp_start_round
        cp_broken=() cp_unclean=()
        for step in "${cp_steps[@]}"; do cp_judge_step "$step"; done
        cp_sweep "${cp_unclean[@]}"
        [[ -n $cp_stop || -z $cp_without_bad_nodes ]] || ((${#cp_broken[@]} == 0)) || cp_drop_culprits
        rm -rf "${cp_steps[@]}"
    done
}
