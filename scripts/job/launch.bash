# shellcheck shell=bash disable=SC2034,SC2154
# ---- Launches. A step is one start of srun or mpirun, with a folder of its own in .scratch:
# cp_rpn ranks on each of the hosts cp_on, which form one communicator unless cp_plain is set.

cp_step_count=0
cp_host_root='' # in a container, what comes before the host's path of the built-in benchmarks

cp_new_step() {
    cp_step=$cp_scratch/$((++cp_step_count))
    mkdir "$cp_step" || cp_lose_workspace
}

cp_find_mpirun() {
    [[ -z $cp_mpirun ]] || return 0
    case $(mpirun --version 2>&1) in
    *'Open MPI'* | *OpenRTE* | *Spectrum*) cp_mpirun=openmpi ;;
    *) cp_mpirun=mpich ;;
    esac
}

# NCCL's proxy threads starve on one core. A binding to a NUMA node or a mask is the user's choice.
cp_must_unbind() {
    [[ -n $cp_plain || $cp_library != mpi ]] &&
        [[ ! " ${cp_words[*]}" =~ \ --?(cpu[-_]bind|bind-to)[=\ ][^\ ]*(mask_cpu|ldom|socket|numa|package) ]]
}

cp_srun_command() {
    local ranks=$((${#cp_on[@]} * cp_rpn)) cpus=$SLURM_CPUS_PER_TASK host i
    cp_rank_variable=SLURM_PROCID
    cp_split "${cp_srun_options[@]}" || return
    cp_command=(srun)
    if cp_must_unbind; then
        cp_words+=(--cpu-bind=none)
    elif ((cpus && cpus * cp_rpn <= cp_node_cpus)); then
        cp_command+=("--cpus-per-task=$cpus")
    fi
    ((cp_rpn <= cp_node_cpus)) || cp_command+=(--overcommit)
    cp_command+=("${cp_words[@]}" --overlap --export=ALL "--ntasks=$ranks")
    if [[ -n $cp_plain ]]; then
        cp_command+=(--mpi=none --kill-on-bad-exit=0 --wait=0)
    else
        cp_command+=(${cp_pmi:+"--mpi=$cp_pmi"} --kill-on-bad-exit=1)
    fi
    # With its tree fence, Slurm 22.05's PMIx plugin now and then hangs or crashes MPI_Init.
    export SLURM_PMIX_FENCE=${SLURM_PMIX_FENCE:-ring}
    # The allocation's shape must not shape the step, and each rank must see all of its node's GPUs.
    unset SLURM_{NTASKS,NPROCS,NTASKS_PER_NODE,NTASKS_PER_GPU,CPUS_PER_TASK,TRES_PER_TASK} SRUN_CPUS_PER_TASK
    unset SLURM_{GPUS_PER_TASK,GPU_BIND,TRES_BIND,HOSTFILE} "${!SLURM_CPU_BIND@}"
    if [[ -n $cp_reordered ]] && ((${#cp_on[@]} > 1)); then
        for host in "${cp_on[@]}"; do
            for ((i = 0; i < cp_rpn; i++)); do echo "$host"; done
        done >"$cp_step/hosts"
        unset SLURM_NNODES SLURM_JOB_NUM_NODES
        export SLURM_HOSTFILE=$cp_step/hosts
        cp_command+=(--distribution=arbitrary)
    else
        cp_join , "${cp_on[@]}"
        cp_command+=("--nodes=${#cp_on[@]}" "--ntasks-per-node=$cp_rpn" "--nodelist=$REPLY")
    fi
}

cp_mpirun_command() {
    local name i
    cp_find_mpirun
    local family_options=("${cp_mpich_options[@]}")
    [[ $cp_mpirun == mpich ]] || family_options=("${cp_openmpi_options[@]}")
    cp_split "${cp_mpirun_options[@]}" "${family_options[@]}" || return
    if cp_must_unbind; then
        for i in "${!cp_words[@]}"; do
            [[ ${cp_words[i]} != ?(-)-bind-to ]] || unset 'cp_words[i]' 'cp_words[i+1]'
        done
        cp_words+=(--bind-to none)
    fi
    [[ $cp_scheduler == slurm ]] || unset "${!SLURM_@}"
    cp_command=(mpirun "${cp_words[@]}" -n $((${#cp_on[@]} * cp_rpn)))
    if [[ $cp_mpirun == mpich ]]; then
        cp_rank_variable=PMI_RANK
        printf "%s:$cp_rpn\n" "${cp_on[@]}" >"$cp_step/hosts"
        cp_command+=(-f "$cp_step/hosts")
        return
    fi

    cp_rank_variable=OMPI_COMM_WORLD_RANK
    ((EUID)) || cp_command+=(--allow-run-as-root)
    for name in "${cp_secret_names[@]}"; do cp_command+=(-x "$name"); done
    # Slurm's count of tasks is no limit to ours.
    [[ $cp_scheduler != slurm ]] || export SLURM_TASKS_PER_NODE="$cp_rpn(x$SLURM_JOB_NUM_NODES)"
    cp_join , "${cp_on[@]/%/:$cp_rpn}"
    cp_command+=(--host "$REPLY")
    # Only the sequential mapper keeps to the order given.
    if ((${#cp_on[@]} > 1)) && [[ -n $cp_reordered || $cp_scheduler == none ]]; then
        for name in "${cp_on[@]}"; do
            for ((i = 0; i < cp_rpn; i++)); do echo "$name"; done
        done >"$cp_step/hosts"
        cp_command=("${cp_command[@]:0:${#cp_command[@]}-2}" --hostfile "$cp_step/hosts")
        [[ " ${cp_words[*]}" == *-map-by* ]] || export OMPI_MCA_rmaps=seq PRTE_MCA_rmaps_default_mapping_policy=seq
    fi
}

# The benchmarks keep their own path, unless that would hide one of the image's system folders.
cp_find_mounts() {
    local bin=${COMMSPERF_BIN:-$cp_bin} folder
    bin=${bin%/} cp_host_root=''
    [[ $bin != ?(/usr?(/local))/bin ]] || cp_host_root=/commsperf-host
    REPLY=$cp_folder:$cp_folder,$cp_workspace:/nvcomms-perf-workspace
    for folder in "$bin" "${bin%/*}/lib/commsperf"; do
        [[ ! -d $folder ]] || REPLY+=,$folder:$cp_host_root$folder${cp_host_root:+:ro}
    done
}

cp_add_container() {
    local i mounts
    cp_find_mounts
    mounts=$REPLY
    cp_split "${cp_container_options[@]}" || return
    if [[ $cp_container == apptainer ]]; then
        ((cp_gpus_on_bus == 0)) || cp_words=(--nv "${cp_words[@]}")
        cp_command+=("$(type -P apptainer singularity | head -n 1)" exec --bind "$mounts"
            --pwd /nvcomms-perf-workspace "${cp_words[@]}")
        return
    fi
    for i in "${!cp_words[@]}"; do
        [[ ${cp_words[i]} != --container-mounts=* || -z $mounts ]] || cp_words[i]+=,$mounts mounts=
    done
    [[ ${cp_words[*]} == *--container-workdir* ]] || cp_words+=(--container-workdir=/nvcomms-perf-workspace)
    # With a name, Pyxis unpacks the image once for all steps.
    [[ ${cp_words[*]} == *--container-name* ]] || cp_words+=("--container-name=commsperf-$SLURM_JOB_ID")
    cp_command+=("${cp_words[@]}" ${mounts:+"--container-mounts=$mounts"})
}

cp_launcher_command() {
    # A step gets none of the GPUs that came with --exclusive, unless it asks for them.
    [[ -z $cp_step_gpus ]] || export SLURM_GRES=gpu:$cp_step_gpus
    unset SLURM_GPUS
    if [[ $cp_launcher == srun ]]; then
        cp_srun_command || return
    elif [[ -n $cp_plain && ${cp_on[*]} == @("$cp_this_host"|"${cp_this_host%%.*}"|localhost) ]]; then
        cp_command=() cp_rank_variable=cp_no_rank
    else
        cp_mpirun_command || return
    fi
    [[ -z $cp_container ]] || cp_add_container || return
    [[ -z $cp_verbose ]] || cp_is_secret "${cp_command[*]}" || cp_say "${cp_command[*]:-here:} ${TEST_CMD:-(a check)}"
    # shellcheck disable=SC2016 # for the rank's shell
    cp_command+=(bash -O extglob -c '[[ -r $1 ]] || { echo "commsperf: $(uname -n) cannot see $1; $2" >&2; exit 1; }; . "$1"'
        commsperf "$cp_step/rank.sh" 'set COMMSPERF_WORKSPACE to a folder that every node shares')
}

# Usage: cp_end_launcher PROCESS PIPE. srun has Slurm kill its ranks; mpirun needs time to do so itself.
cp_end_launcher() {
    local grace=5
    [[ $cp_launcher != srun ]] || grace=2
    kill -TERM "$1" 2>/dev/null && read -r -t "$grace" -u "$2" _
    kill -KILL -- "-$1" 2>/dev/null
}

# Usage: cp_supervise OUTPUT. Runs cp_command, and leaves its exit status, "timeout" or "stopped"
# in the file `status`. Run I of the launch has begun once the file cp_records[I] holds a line,
# and then has cp_limits[I] seconds.
cp_supervise() {
    local pipe process current=0 deadline outcome=''
    exec {pipe}< <(
        trap : TERM HUP USR1
        set -m
        "${cp_command[@]}" </dev/null >>"$1" 2>&1 &
        echo $!
        exec 2>/dev/null
        while wait $! || outcome=$?; kill -0 $!; do outcome=; done
        echo "${outcome:-0}" >"$cp_step/status"
    )
    read -r -u "$pipe" process
    cp_clock
    deadline=$((REPLY + cp_limits[0] * 100))
    while [[ -z $outcome ]] && { read -r -t 0.2 -u "$pipe" _ || (($? > 128)); }; do
        cp_clock
        while ((current + 1 < ${#cp_limits[@]})) && read -r _ <"${cp_records[current + 1]}"; do
            current=$((current + 1)) deadline=$((REPLY + cp_limits[current] * 100))
        done
        ((REPLY < deadline)) || outcome=timeout
        [[ -e $cp_scratch/go && -d /proc/$$ ]] || outcome=stopped
        if ((cp_last_moment && REPLY > cp_last_moment)); then
            cp_last_moment=$((REPLY + 500)) # the limit may have been raised
            kill -ALRM $$
        fi
    done
    cp_end_launcher "$process" "$pipe"
    while read -r -t 1 -u "$pipe" _; do :; done
    [[ -z $outcome ]] || echo "$outcome" >"$cp_step/status"
}

# Usage: cp_start_step OUTPUT TEXT. Each rank runs the shell text in the present environment.
cp_start_step() {
    trap : TERM HUP USR1
    {
        echo "$cp_rank_functions"
        cp_print_environment
        cp_launcher_command || return
        declare -p cp_on cp_rpn cp_step cp_rank_variable cp_bin cp_host_root cp_container cp_family cp_secret_pattern
        printf '%s\n' "export COMMSPERF_LAUNCH=$cp_job/$$/${cp_step##*/}" cp_rank_begin "$2" 'exit 0'
    } >"$cp_step/rank.sh" || return
    cp_supervise "$1"
}

# Usage: cp_wait PROCESS... A signal to the job does not end the wait.
cp_wait() {
    local process
    for process; do
        while wait "$process" 2>/dev/null || (($? > 128)) && [[ -d /proc/$process ]]; do :; done
    done
}

# Usage: cp_aside FUNCTION [ARGUMENT]... Runs it in a subshell while the job heeds signals.
cp_aside() {
    {
        trap : TERM HUP USR1
        "$@"
    } &
    cp_wait $!
}

# Usage: cp_outcome STEP [GPU]
cp_outcome() {
    read -r REPLY 2>/dev/null <"$1/status${2:+.$2}" || read -r REPLY 2>/dev/null <"$1/status" || REPLY=1
}

# Usage: cp_start_steps FUNCTION [ARGUMENT]... Calls it for each of cp_steps, all at the same time.
cp_start_steps() {
    local cp_step cp_on cp_processes=()
    for cp_step in "${cp_steps[@]}"; do
        read -ra cp_on <<<"${cp_step_hosts[${cp_step##*/}]}"
        "$@" &
        cp_processes+=($!)
    done
    cp_wait "${cp_processes[@]}"
}

# Usage: cp_make_steps GROUP... One step for each group of hosts, which spaces separate.
cp_make_steps() {
    local group
    cp_steps=()
    for group; do
        cp_new_step || return
        cp_steps+=("$cp_step")
        cp_step_hosts[cp_step_count]=$group
    done
}

cp_start_errand() {
    local cp_plain=1 cp_rpn=1 cp_limits=("$cp_check_timeout") cp_unset=()
    cp_start_step "$cp_step/output" "$1"
}

cp_start_sweep() {
    cp_start_errand "cp_rank_sweep $cp_job/$$/${cp_swept[${cp_step##*/} - cp_first_sweep]}"
}

# Usage: cp_sweep STEP... Kills what these steps left running on their hosts.
cp_sweep() {
    local cp_swept=("${@##*/}") cp_first_sweep=$((cp_step_count + 1)) groups=() number
    local cp_steps cp_step cp_container='' cp_check_timeout=10
    [[ -n $1 && -z $cp_stop ]] || return 0
    for number in "${cp_swept[@]}"; do groups+=("${cp_step_hosts[number]}"); done
    cp_make_steps "${groups[@]}" && cp_aside cp_start_steps cp_start_sweep
}
