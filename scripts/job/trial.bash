# shellcheck shell=bash disable=SC2034,SC2154
# ---- The trial launch: does the launcher give one communicator of all ranks, and how?

cp_trials=() # the first run of each library whose program can be tried
declare -A cp_runs_with=()

cp_note_trial() {
    local setting
    [[ -z $cp_copies && $cp_scope != gpu && $cp_library != nvshmem ]] || return 0
    cp_runs_with[$cp_library]=$((${cp_runs_with[$cp_library]:-0} + 1))
    for setting in "${cp_env[@]}"; do
        cp_runs_with[$cp_library:$setting]=$((${cp_runs_with[$cp_library:$setting]:-0} + 1))
    done
    [[ -z ${cp_runs_with[tried:$cp_library]} ]] && ((${#cp_pre[@]} == 0)) || return 0
    # For a program that cannot be asked, ours stands in where it is at hand.
    if [[ -z $cp_program ]] || cp_is_nccl_tests ||
        [[ -z $cp_container && -x ${COMMSPERF_BIN:-$cp_bin}/commsperf-barrier ]]; then
        cp_runs_with[tried:$cp_library]=1
        cp_trials+=("$cp_id")
    fi
}

cp_find_trial_ranks() {
    cp_ranks_per_node='' cp_scope=all
    cp_find_ranks_per_node "$1"
    [[ $cp_trial_backend == mpi ]] || ((cp_rpn <= cp_gpus)) || cp_rpn=$cp_gpus
    [[ $cp_trial_backend != mpi ]] || (($1 * cp_rpn > 1)) || cp_rpn=2
}

cp_start_trial() {
    local cp_plain='' cp_limits=("$cp_check_timeout") cp_line cp_settings cp_setting
    # With the variables that find the program, and those that all runs agree on.
    cp_find_locating_variables
    cp_settings=("${cp_locating[@]}")
    for cp_setting in "${cp_env[@]}"; do
        [[ $cp_setting == @(NCCL_ALGO=|NCCL_PROTO=|NCCL_TESTS_|LD_PRELOAD=)* || " ${cp_locating[*]} " == *" $cp_setting "* ||
            ${cp_runs_with[$cp_library:$cp_setting]} != "${cp_runs_with[$cp_library]}" ]] || cp_settings+=("$cp_setting")
    done
    cp_enter_environment "${cp_settings[@]}" >"$cp_step/output" 2>&1 || return
    cp_find_trial_ranks "${#cp_on[@]}"
    cp_line=(@barrier --preflight --backend "$cp_trial_backend" --expect-ranks $((${#cp_on[@]} * cp_rpn)))
    if cp_is_nccl_tests; then cp_line=("$cp_program" -b 8 -e 8 -n 1 -w 0); fi
    cp_start_step "$cp_step/output" "cp_reports=1; cp_rank_run ${cp_line[*]@Q}"
}

# Usage: cp_try GROUP... Sorts the groups of hosts into cp_good and cp_bad, with cp_cause for the bad.
cp_try() {
    local step group hosts outcome cp_timeout=$cp_check_timeout
    cp_good=() cp_bad=() cp_hung=()
    cp_make_steps "$@" || return
    cp_aside cp_start_steps cp_start_trial
    for step in "${cp_steps[@]}"; do
        group=${cp_step_hosts[${step##*/}]}
        read -ra hosts <<<"$group"
        cp_outcome "$step"
        outcome=$REPLY
        cp_find_trial_ranks "${#hosts[@]}"
        if cp_is_nccl_tests; then
            cp_read_log "$step/output" $((${#hosts[@]} * cp_rpn)) "$outcome"
        else
            cp_end=begun
            [[ $outcome != 0 || $(cat "$step/output") != *'#@ end status=ok'* ]] || cp_end=ok
        fi
        [[ $cp_end != begun ]] || cp_explain "$outcome" "$step/output"
        {
            echo "== $cp_trial_backend on $group with $cp_launcher${cp_pmi:+ --mpi=$cp_pmi}: $cp_end"
            cat "$step/output"
        } >>"$cp_folder/checks/launch.txt"
        if [[ $cp_end == ok ]]; then
            cp_good+=("$group")
        else
            cp_bad+=("$group") cp_cause[$group]=$cp_why
            [[ $outcome != timeout ]] || cp_hung+=("$step")
        fi
    done
    cp_sweep "${cp_hung[@]}"
    ((${#cp_bad[@]} == 0))
}

# Usage: cp_use_way "LAUNCHER [PMI TYPE]"
cp_use_way() {
    read -r cp_launcher cp_pmi <<<"$1"
}

# Leaves the other ways to start MPI ranks in cp_ways, unless the system prescribes one.
cp_find_ways() {
    local types type
    cp_ways=()
    [[ $cp_launcher == srun && -z $cp_way_is_known && ${cp_srun_options[*]} != *--mpi* ]] || return 0
    types=$(srun --mpi=list 2>&1)
    for type in pmix pmi2 cray_shasta; do
        [[ $types != *"$type"* ]] || cp_ways+=("srun $type")
    done
    [[ $cp_container == pyxis ]] || ! type -P mpirun >/dev/null || cp_ways+=(mpirun)
}

# Usage: cp_try_each_way GROUP... until some group passes. A hang is no sign of the wrong way.
cp_try_each_way() {
    local way first="$cp_launcher $cp_pmi" group
    local -A first_causes=()
    cp_try "$@" || ((${#cp_good[@]})) && return
    for group; do first_causes[$group]=${cp_cause[$group]}; done
    cp_find_ways
    for way in "${cp_ways[@]}"; do
        [[ -z ${cp_hung[*]}$cp_stop ]] || break
        cp_use_way "$way"
        cp_try "$@" || ((${#cp_good[@]})) || continue
        cp_say "launching with $cp_launcher${cp_pmi:+ --mpi=$cp_pmi}, since a plain srun gives no communicator"
        return 0
    done
    cp_use_way "$first"
    for group; do cp_cause[$group]=${first_causes[$group]}; done
    return 1
}

# Finds the nodes that work alone but not with others: each member of a failed pair gets a good partner.
cp_drop_unreachable_nodes() {
    local start i pairs partners suspects group hosts=("${cp_hosts[@]}")
    for start in 0 1; do
        pairs=()
        for ((i = start; i + 1 < ${#hosts[@]}; i += 2)); do pairs+=("${hosts[*]:i:2}"); done
        cp_try "${pairs[@]}"
        ((${#cp_good[@]} == 0)) || break
    done
    read -ra partners <<<"${cp_good[*]}"
    ((${#partners[@]})) || return 0
    suspects=()
    for i in "${hosts[@]}"; do
        [[ " ${partners[*]} " == *" $i "* ]] || suspects+=("$i")
    done
    while ((${#suspects[@]})) && [[ -z $cp_stop ]]; do
        pairs=()
        for ((i = 0; i < ${#suspects[@]} && i < ${#partners[@]}; i++)); do
            pairs+=("${partners[i]} ${suspects[i]}")
        done
        suspects=("${suspects[@]:i}")
        cp_try "${pairs[@]}"
        for group in "${cp_bad[@]}"; do
            cp_exclude "${group#* }" "it fails with ${group% *}, which works with others: ${cp_cause[$group]}"
        done
    done
}

# Usage: cp_screen TRY. Leaves cp_hosts able to form one communicator, or fails.
cp_screen() {
    local host count=${#cp_hosts[@]}
    "$1" "${cp_hosts[*]}" && return
    [[ -n $cp_without_bad_nodes && -z $cp_stop ]] && ((count > 1)) || return 1
    "$1" "${cp_hosts[@]}" || ((${#cp_good[@]})) || return 1
    for host in "${cp_bad[@]}"; do cp_exclude "$host" "a launch on it alone fails: ${cp_cause[$host]}"; done
    ((${#cp_hosts[@]} < count)) && cp_try "${cp_hosts[*]}" && return
    count=${#cp_hosts[@]}
    cp_drop_unreachable_nodes
    ((${#cp_hosts[@]} < count)) && cp_try "${cp_hosts[*]}"
}

cp_keep_trial_facts() {
    local host name cpus binding
    for host in "${cp_hosts[@]}"; do
        binding=''
        [[ -f $1/ranks.$host ]] || continue
        while IFS='|' read -r _ cpus _; do binding+=" $cpus"; done < <(sort -n "$1/ranks.$host")
        cp_read_reports "$1" "$host"
        {
            echo "binding.$cp_library=${binding:1}"
            for name in network nics gpudirect p2p nvls nccl_version cuda_version; do
                [[ $name == *_version ]] || REPLY=nccl.$name
                [[ $name != *_version ]] || REPLY=$name
                [[ -z ${cp_seen[$name]} ]] || echo "$REPLY=${cp_seen[$name]}"
            done
        } >>"$cp_folder/nodes/$host.txt"
    done
}

cp_fail_trial() {
    local remedy="give the launcher's options in the system's run_params (see srun --mpi=list), and load the MPI that the program was built with"
    [[ $cp_trial_backend == mpi ]] || remedy="see checks/launch.txt"
    cp_join , "${cp_hosts[@]}"
    cp_give_up "$cp_launcher gives no $cp_trial_backend communicator on $REPLY (${cp_cause[${cp_hosts[*]}]:-see checks/launch.txt}); $remedy" "$REPLY"
}

cp_check_launch() {
    local id cp_trial_backend cp_steps cp_step
    local -A cp_cause=()
    [[ -n $cp_checks_launch ]] || return 0
    cp_each_run cp_note_trial
    for id in "${cp_trials[@]}"; do
        type -P "$cp_launcher" >/dev/null ||
            cp_give_up "$cp_launcher is not on PATH; install an MPI, or load it in the user file's prologue_commands" || return
        cp_describe "$id"
        # MPI alone comes first, so that a fault of the GPUs is not tried with each PMI type.
        cp_trial_backend=mpi
        if cp_is_nccl_tests; then cp_trial_backend=$cp_library; fi
        cp_screen cp_try_each_way || cp_fail_trial || return
        cp_way_is_known=1
        if [[ $cp_trial_backend != "$cp_library" && -z $cp_program ]]; then
            cp_trial_backend=$cp_library
            cp_screen cp_try || cp_fail_trial || return
        fi
        cp_keep_trial_facts "${cp_steps[0]}"
    done
}

# After a failure among the runs: goes on without the nodes that are to blame, if any are.
cp_drop_culprits() {
    local step entry cp_trial_backend
    local -A cp_cause=()
    if [[ $cp_scope != all ]]; then
        # What fails on most nodes is the test's fault.
        ((${#cp_broken[@]} * 2 <= ${#cp_steps[@]})) || return 0
        for step in "${!cp_broken[@]}"; do
            entry=${cp_broken[step]}
            cp_exclude "${cp_step_hosts[step]}" "${cp_class[$entry]} ended as ${cp_status[$entry]}: ${cp_detail[$entry]}"
        done
        return
    fi
    local cp_steps cp_step
    cp_ask_nodes nodes : && cp_deal_with_trouble || return
    for entry in "${cp_trials[@]}"; do
        cp_describe "$entry"
        cp_trial_backend=$cp_library
        [[ -z $cp_program ]] || cp_is_nccl_tests || cp_trial_backend=mpi
        cp_screen cp_try
    done
}
