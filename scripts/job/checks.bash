# shellcheck shell=bash disable=SC2034,SC2154
# ---- The checks before the first run, and the search for bad nodes.

declare -A cp_answer=() cp_trouble=() cp_fact=()

# Usage: cp_exclude HOST CAUSE
cp_exclude() {
    local host rest=()
    [[ -z $cp_stop ]] || return
    for host in "${cp_hosts[@]}"; do
        [[ $host == "$1" ]] || rest+=("$host")
    done
    cp_hosts=("${rest[@]}")
    echo "excluded=${2//$'\n'/ }" >>"$cp_folder/nodes/$1.txt"
    cp_fail_check "node-$1" "$1" "going on without $1: $2"
}

# Acts on cp_trouble, a cause for each bad host: goes on without them if it may, else gives up.
cp_deal_with_trouble() {
    local host bad=()
    for host in "${cp_hosts[@]}"; do
        [[ -z ${cp_trouble[$host]} ]] || bad+=("$host")
    done
    ((${#bad[@]})) || return 0
    if [[ -z $cp_without_bad_nodes ]] || ((${#bad[@]} == ${#cp_hosts[@]})); then
        cp_join , "${bad[@]}"
        cp_give_up "on $REPLY: ${cp_trouble[${bad[0]}]}" "$REPLY"
        return
    fi
    for host in "${bad[@]}"; do cp_exclude "$host" "${cp_trouble[$host]}" || return; done
}

# Usage: cp_collect_answers LOG. Leaves the hosts of cp_steps that gave none in cp_silent.
cp_collect_answers() {
    local step host answer
    cp_silent=()
    for step in "${cp_steps[@]}"; do
        [[ ! -s $step/output ]] || cat "$step/output" >>"$cp_folder/checks/$1.txt"
        for host in ${cp_step_hosts[${step##*/}]}; do
            answer=''
            [[ ! -f $step/answer.$host ]] || answer=$(<"$step/answer.$host")
            if [[ $answer == *. ]]; then
                cp_answer[$host]=${answer%.}
                unset 'cp_trouble[$host]'
                continue
            fi
            cp_silent+=("$host")
            cp_outcome "$step"
            if [[ $REPLY == timeout ]]; then
                cp_trouble[$host]="no answer in $cp_check_timeout s; if the node is only slow, raise the system's check_timeout"
            else
                cp_cause_in "$step/output"
                cp_trouble[$host]="cannot start a task: ${REPLY:-no message}"
            fi
        done
    done
}

# Usage: cp_ask_nodes LOG TEXT [once]. Each host runs the shell text; cp_answer gets what it printed.
cp_ask_nodes() {
    local cp_steps cp_step cp_family=none cp_library=mpi
    # shellcheck disable=SC2016 # for the rank's shell
    local text='{ '$2$'\n''echo .; } >"$cp_step/answer.$cp_host" ||
        echo "commsperf: $cp_host cannot write to $cp_step; set COMMSPERF_WORKSPACE to a folder that it can" >&2'
    cp_answer=() cp_trouble=()
    cp_make_steps "${cp_hosts[*]}" || return
    cp_aside cp_start_steps cp_start_errand "$text"
    cp_collect_answers "$1"
    # One dead node can keep a launcher from starting anything.
    if [[ -z $cp_stop$3 ]] && ((${#cp_silent[@]} > 1)); then
        cp_make_steps "${cp_silent[@]}" || return
        cp_aside cp_start_steps cp_start_errand "$text"
        cp_collect_answers "$1"
    fi
}

cp_keep_answers() {
    local host name value
    for host in "${!cp_answer[@]}"; do
        printf %s "${cp_answer[$host]}" >>"$cp_folder/nodes/$host.txt" || cp_lose_workspace || return
        while IFS='=' read -r name value; do
            [[ $name == ?(before.*|after.*|nic.*) ]] || cp_fact[$host:$name]=$value
        done <<<"${cp_answer[$host]}"
    done
}

cp_find_nvl_domains() {
    local host uuid
    local -A gpus=()
    for host in "${cp_hosts[@]}"; do
        uuid=${cp_fact[$host:fabric.cluster_uuid]:-$host}
        gpus[$uuid]=$((${gpus[$uuid]:-0} + cp_gpus))
    done
    REPLY=$(printf '%s\n' "${gpus[@]}" | sort -rn)
    export MAX_GPUS_IN_NVL_DOMAIN=${REPLY%%$'\n'*}
    ((${#gpus[@]} == ${#cp_hosts[@]})) || cp_nvl_domains=${REPLY//$'\n'/,}
}

cp_note_need_of_gpus() {
    [[ $cp_library == mpi && -z $cp_copies ]] || cp_needs_gpus=1
    [[ $cp_library == mpi ]] || cp_gpu_library=$cp_asked_library
}

cp_check_gpus() {
    local host count cp_needs_gpus='' cp_gpu_library=''
    for host in "${cp_hosts[@]}"; do
        count=${cp_fact[$host:gpu.pci_count]} cp_gpus_on_bus=$((count > cp_gpus_on_bus ? count : cp_gpus_on_bus))
        count=${cp_fact[$host:gpu.count]} cp_gpus=$((count > cp_gpus ? count : cp_gpus))
    done
    if ((cp_gpus_on_bus)); then cp_auto_library=nccl; else cp_auto_library=mpi; fi
    cp_each_run cp_note_need_of_gpus
    if ((cp_gpus_on_bus == 0)); then
        [[ -z $cp_gpu_library ]] ||
            cp_give_up "library_name is $cp_gpu_library, but ${cp_hosts[0]} and the job's other nodes have no NVIDIA GPU; ask for GPU nodes, or set it to mpi"
        return
    fi
    [[ -n $cp_needs_gpus ]] || return 0

    cp_trouble=()
    for host in "${cp_hosts[@]}"; do
        count=${cp_fact[$host:gpu.count]}
        if [[ -n ${cp_fact[$host:gpu.problem]} ]]; then
            cp_trouble[$host]="its GPUs are unusable (${cp_fact[$host:gpu.problem]}); ask for them with --gpus-per-node, or repair the driver"
        elif ((${cp_fact[$host:gpu.pci_count]} == 0)); then
            cp_trouble[$host]="no GPU, while other nodes have $cp_gpus_on_bus; ask for nodes of one kind"
        elif ((count == 0)); then
            cp_trouble[$host]='none of its GPUs is allocated to the job; ask for them with --gpus-per-node, and check CUDA_VISIBLE_DEVICES'
        elif ((count < cp_gpus)); then
            cp_trouble[$host]="$count usable GPUs, while other nodes have $cp_gpus; repair or exclude it, or ask for as many on each with --gpus-per-node"
        fi
    done
    cp_deal_with_trouble
}

cp_find_step_gpus() {
    local cp_needs_gpus='' cp_gpu_library
    [[ $cp_auto_library == nccl && -z $SLURM_GPUS_PER_NODE && ${cp_srun_options[*]} != *--@(gres|gpus)* ]] || return 0
    cp_each_run cp_note_need_of_gpus
    cp_step_gpus=${cp_needs_gpus:+$SLURM_GPUS_ON_NODE}
}

cp_check_nodes() {
    local name
    cp_find_step_gpus
    type -P "$cp_launcher" >/dev/null || ((${#cp_hosts[@]} == 1)) ||
        cp_give_up "$cp_launcher is not on PATH; load it in the user file's prologue_commands" || return
    [[ $cp_container != apptainer ]] || [[ -n $(type -P apptainer singularity) ]] ||
        cp_give_up "apptainer is not on PATH; load it in the user file's prologue_commands" || return
    cp_ask_nodes nodes 'cp_node_host; cp_node_nics before; cp_node_gpus before' || return
    cp_keep_answers && cp_deal_with_trouble && [[ -z $cp_stop ]] && cp_check_gpus || return
    cp_find_nvl_domains
    for name in cpu.model:cpu gpu.model:gpu gpu.driver:driver_version kernel:kernel mpi_version:mpi_version; do
        REPLY=${cp_fact[${cp_hosts[0]}:${name%:*}]}
        [[ -z $REPLY ]] || cp_first_node_fields+=("info.${name#*:}" "$REPLY")
    done
}

# Leaves in cp_locating those of the run's variables that say where its program is.
cp_find_locating_variables() {
    local setting name
    cp_locating=()
    for setting in "${cp_env[@]}"; do
        name=${setting%%=*}
        [[ $name != @(*PATH|*_HOME|*_DIR|COMMSPERF_BIN*) && $cp_program != *"$name"* ]] || cp_locating+=("$setting")
    done
}

cp_print_program_check() {
    local cp_wanted=${cp_program:-@$cp_benchmark}
    cp_enter_environment "${cp_env[@]}" >&2 || return 0
    echo '('
    cp_print_environment
    echo "cp_node_program ${cp_wanted@Q}${cp_record:+; cp_node_program @record} )"
}

cp_note_program() {
    local key
    # A hook may build the program, or say where it is.
    ((${#cp_pre[@]} == 0)) || return 0
    cp_find_locating_variables
    key="$cp_family $cp_record ${cp_program:-@$cp_benchmark} ${cp_locating[*]}"
    [[ -n ${cp_programs[$key]} ]] || cp_program_checks+=$(cp_print_program_check)$'\n'
    cp_programs[$key]=1
}

cp_check_programs() {
    local host cp_program_checks=''
    local -A cp_programs=()
    cp_each_run cp_note_program
    cp_ask_nodes programs "{ $cp_program_checks:; } | sort -u" || return
    for host in "${!cp_answer[@]}"; do
        [[ ${cp_answer[$host]} == *problem=* ]] || continue
        REPLY=${cp_answer[$host]#*problem=}
        cp_trouble[$host]=${REPLY%%$'\n'*}
        unset 'cp_answer[$host]'
    done
    cp_keep_answers && cp_deal_with_trouble && [[ -z $cp_stop ]]
}
