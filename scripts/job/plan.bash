# shellcheck shell=bash disable=SC2034,SC2154
# ---- The plan: which runs there are, and where on this allocation each takes place.

cp_launches=()
declare -A cp_call=() cp_case=()

# Usage: cp_launch PASS. The runs that follow share one launch.
cp_launch() {
    cp_launches+=('')
    cp_pass=$1
}

# Usage: cp_run ID REPETITION TEST [SWEPT VALUE]...
cp_run() {
    cp_launches[-1]+=" $1"
    local call=("${@:3}")
    cp_call[$1]="cp_pass=$cp_pass cp_repetition=$2; ${call[*]@Q}"
}

# Sets the variables that describe a run.
cp_describe() {
    cp_id=$1 cp_name='' cp_benchmark='' cp_program='' cp_library=auto cp_scope=all cp_nodes='' cp_ranks_per_node=''
    cp_repetition=1 cp_min_nodes=1 cp_only_with='' cp_record='' cp_pre=() cp_post=()
    cp_env=() cp_options=() cp_args=() cp_params=()
    eval "${cp_call[$1]}"
    cp_name=${cp_name:-$cp_benchmark} cp_asked_library=$cp_library cp_copies=''
    [[ $cp_library != auto ]] || cp_library=$cp_auto_library
    cp_family=${cp_library#cuda-}
    [[ -n $cp_program || $cp_benchmark != @(memcpy|multicopy) ]] || cp_copies=1 cp_family=copies
    [[ $cp_scope != gpu ]] || ((cp_gpus)) || cp_scope=node cp_ranks_per_node=1
}

cp_is_part_of_job() {
    [[ -z $cp_only_with ]] || [[ $cp_only_with:$cp_auto_library == @(gpus:nccl|no_gpus:mpi) ]]
}

# Leaves in cp_places one "SUFFIX HOST..." for each place where the run happens.
cp_find_places() {
    local count=${#cp_hosts[@]} host size
    [[ $cp_nodes != [1-9]* ]] || count=$cp_nodes
    cp_places=()
    if [[ $cp_scope != all ]]; then
        for host in "${cp_hosts[@]:0:count}"; do cp_places+=("-$host $host"); done
    elif [[ $cp_nodes == doubling ]]; then
        for ((size = 1; size < count; size *= 2)); do
            ((size < cp_min_nodes)) || cp_places+=("-n$size ${cp_hosts[*]:0:size}")
        done
        cp_places+=("-all ${cp_hosts[*]}")
    else
        cp_places=(" ${cp_hosts[*]:0:count}")
    fi
}

# Usage: cp_find_entries PLACE. Leaves the run's entries at that place in cp_found.
cp_find_entries() {
    local gpu
    cp_found=("runs/$cp_id${1%% *}")
    [[ $cp_scope == gpu ]] || return 0
    for ((gpu = 0; gpu < cp_gpus; gpu++)); do cp_found[gpu]=runs/$cp_id${1%% *}-gpu$gpu; done
}

# Usage: cp_find_ranks_per_node NODES
cp_find_ranks_per_node() {
    cp_rpn=${cp_ranks_per_node:-${cp_allocated_ranks_per_node:-$cp_system_ranks_per_node}}
    if [[ -n $cp_copies || $cp_scope == gpu ]]; then
        cp_rpn=1
    elif [[ $cp_rpn != [1-9]* ]]; then
        cp_rpn=$((cp_gpus ? cp_gpus : $1 == 1 ? 2 : 1))
    fi
}

cp_is_nccl_tests() {
    [[ $cp_program == *_perf?(_mpi) ]]
}

declare -A cp_long_name=([b]=minbytes [e]=maxbytes [i]=stepbytes [f]=stepfactor [n]=iters
    [w]=warmup_iters [m]=agg_iters [N]=run_cycles [t]=nthreads [g]=ngpus [o]=op [d]=datatype [r]=root
    [c]=check [a]=average [z]=blocking [p]=parallel_init [y]=stream_null [T]=timeout [G]=cudagraph
    [C]=report_cputime [R]=local_register [x]=cta_policy [u]=unalign)

# Usage: cp_add_parameter FIELD VALUE [EXPANDED VALUE]
cp_add_parameter() {
    local value=${3-$2}
    if cp_is_secret "$1=$2 $value"; then value='(hidden)'; fi
    cp_fields+=("$1" "$value")
    cp_combination+=" ${1#*.}=$value"
}

# Usage: cp_find_parameters written|expanded. Leaves the run's env.* and param.* in cp_fields.
cp_find_parameters() {
    local cp_item cp_key cp_index
    cp_fields=() cp_combination=''
    for cp_item in "${cp_env[@]}"; do
        cp_key=${cp_item%%=*} REPLY=${cp_item#*=}
        [[ $1 == written || $REPLY == default ]] || REPLY=${!cp_key}
        cp_add_parameter "env.$cp_key" "${cp_item#*=}" "$REPLY"
    done
    for ((cp_index = 0; cp_index < ${#cp_options[@]}; cp_index += 2)); do
        cp_key=${cp_options[cp_index]##+(-)} cp_key=${cp_key%[= ]} cp_item=${cp_options[cp_index + 1]:-yes}
        if [[ $cp_key == [[:alpha:]] ]] && { [[ -z $cp_program ]] || cp_is_nccl_tests; }; then
            cp_key=${cp_long_name[$cp_key]:-$cp_key}
        fi
        # A command in a value is for the ranks to run.
        REPLY=$cp_item
        [[ $1 == written || $cp_item == *@(\$\([!\(]|\`)* ]] || cp_expand "$cp_item"
        cp_add_parameter "param.${cp_key:-arg}" "$cp_item" "$REPLY"
    done
    [[ -z $cp_program || ${#cp_args[@]} == 0 ]] || cp_add_parameter param.args "${cp_args[*]}"
    for cp_item in "${cp_params[@]}"; do
        cp_fields+=("param.${cp_item%%=*}" "${cp_item#*=}")
        cp_combination+=" $cp_item"
    done
}

# Leaves the run's arguments, not yet expanded, in cp_arguments.
cp_find_arguments() {
    local i key value
    cp_arguments=()
    for ((i = 0; i < ${#cp_options[@]}; i += 2)); do
        key=${cp_options[i]} value=${cp_options[i + 1]}
        if [[ $value == default ]]; then
            continue
        elif [[ -n $value && $key == @(--*[!=]|*\ ) ]]; then
            cp_arguments+=("${key% }" "$value")
        else
            cp_arguments+=("${key% }$value")
        fi
    done
    cp_arguments+=("${cp_args[@]}")
}

# Usage: cp_enter PLACE. Enters the run, whose parameters were found, as one that never started.
cp_enter() {
    local entry fields
    cp_find_entries "$1"
    for entry in "${cp_found[@]}"; do
        cp_case[$entry]=${entry#runs/}$cp_combination
        [[ -z ${cp_status[$entry]} ]] || continue
        fields=(${cp_benchmark:+benchmark "$cp_benchmark"})
        [[ -n $cp_program ]] || fields+=(tool commsperf)
        [[ $cp_scope == all ]] || fields+=(param.scope "$cp_scope" hosts "${1#* }")
        [[ $cp_scope != gpu ]] || fields+=(info.gpu_index "${entry##*-gpu}")
        ((cp_default_params == 0)) || fields+=(info.default_config 1)
        cp_journal "$entry" status truncated detail 'never started' name "$cp_name" \
            repetition "$cp_repetition" "${fields[@]}" "${cp_fields[@]}" || return
    done
}

# Usage: cp_each_run FUNCTION. Calls it with each run of this job described.
cp_each_run() {
    local cp_each
    # shellcheck disable=SC2048 # lists of numbers
    for cp_each in ${cp_launches[*]}; do
        cp_describe "$cp_each"
        ! cp_is_part_of_job || "$1" || return
    done
}

cp_enter_run() {
    local place
    cp_find_places
    cp_find_parameters written
    for place in "${cp_places[@]}"; do cp_enter "$place" || return; done
}

cp_enter_runs() {
    [[ -z $cp_entered ]] || return 0
    cp_entered=1
    cp_each_run cp_enter_run
}

# Usage: cp_find_obstacle NODES. Says why the run cannot take place on so many nodes, if it cannot.
cp_find_obstacle() {
    local needed=$cp_min_nodes settings=" ${cp_env[*]^^} "
    [[ $cp_nodes != [1-9]* ]] || ((cp_nodes < needed)) || needed=$cp_nodes
    cp_find_ranks_per_node "$1"
    if ((needed > ${#cp_hosts[@]})); then
        REPLY="needs $needed nodes, and the job has ${#cp_hosts[@]}"
    elif [[ $cp_scope == all ]] && (($1 < cp_min_nodes)); then
        REPLY="needs $cp_min_nodes nodes"
    elif [[ $cp_family == nccl && $settings == *' NCCL_ALGO=NVLSTREE '* ]] && (($1 == 1)); then
        REPLY='NVLSTree needs several nodes'
    elif [[ $cp_family == nccl && $settings == *' NCCL_ALGO=PAT '* && $settings != *NCCL_TESTS_SPLIT* ]] &&
        ((cp_rpn > 1)); then
        REPLY='PAT needs one rank a node'
    else
        return 1
    fi
}
