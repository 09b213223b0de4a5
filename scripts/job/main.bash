# shellcheck shell=bash disable=SC2034,SC2154
# ---- The job.

cp_on_signal() {
    case $1:$cp_scheduler in
    TERM:slurm) cp_stop=${cp_stop:-the job was cancelled, was preempted or reached its time limit} cp_hurry=1 ;;
    ALRM:*) cp_stop=${cp_stop:-the time limit was near} ;;
    USR1:*) cp_stop=${cp_stop:-the job got SIGUSR1} ;;
    *) cp_stop=${cp_stop:-the job got SIG$1} cp_hurry=1 ;;
    esac
    rm -f "$cp_scratch/go"
}

# Usage: cp_slurm_seconds [DAYS-][HOURS:]MINUTES:SECONDS
cp_slurm_seconds() {
    [[ $1 =~ ^(([0-9]+)-)?(([0-9]+):)?([0-9]+):([0-9]+)$ ]] || return
    set -- "${BASH_REMATCH[2]:-0}" "${BASH_REMATCH[4]:-0}" "${BASH_REMATCH[@]:5}"
    REPLY=$((((10#$1 * 24 + 10#$2) * 60 + 10#$3) * 60 + 10#$4))
}

# The runs stop a tenth of the time limit before its end, or a minute if that is less.
cp_heed_time_limit() {
    local limit left margin
    cp_last_moment=0
    [[ $cp_scheduler == slurm ]] || return 0
    read -r limit left < <(squeue -h -j "$SLURM_JOB_ID" -o '%l %L' 2>/dev/null)
    cp_slurm_seconds "$limit" || return 0
    margin=$((REPLY < 600 ? REPLY / 10 : 60))
    cp_slurm_seconds "$left" || return 0
    left=$((REPLY - margin))
    cp_clock
    if ((left > 2)); then cp_last_moment=$((REPLY + left * 100)); else cp_on_signal ALRM; fi
}

cp_read_hostfile() {
    local line host
    local -A seen=()
    cp_expand "$1"
    [[ -f $REPLY && -r $REPLY ]] || cp_refuse "cannot read the host file $REPLY" 2
    set -- "$REPLY"
    (($(wc -c <"$1") <= 8 << 20)) || cp_refuse "$1: larger than the limit of 8 MiB" 2
    while IFS=$' \t\r' read -r line _ || [[ -n $line ]]; do
        host=${line#$'\xef\xbb\xbf'} host=${host%%[#:]*}
        [[ -n $host && -z ${seen[$host]} ]] || continue
        [[ $host == [[:alnum:]]* && $host != *[^[:alnum:]._-]* ]] || cp_refuse "$1: '$host' is no host name" 2
        cp_hosts+=("$host") seen[$host]=1
    done <"$1"
    ((${#cp_hosts[@]})) || cp_refuse "$1 names no host" 2
}

cp_read_allocation() {
    local count host
    local -A allocated=()
    [[ -n $SLURM_JOB_ID ]] || cp_refuse 'this script needs a Slurm allocation: submit it with sbatch' 2
    mapfile -t cp_hosts < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
    ((${#cp_hosts[@]})) || cp_refuse "scontrol cannot list the job's nodes"
    for count in ${SLURM_JOB_CPUS_PER_NODE//,/ }; do
        count=${count%%(*} cp_node_cpus=$((cp_node_cpus && cp_node_cpus < count ? cp_node_cpus : count))
    done
    cp_allocated_ranks_per_node=${SLURM_NTASKS_PER_NODE-}
    if [[ -z $cp_allocated_ranks_per_node ]] && ((SLURM_NTASKS > ${#cp_hosts[@]})); then
        cp_allocated_ranks_per_node=$((SLURM_NTASKS / ${#cp_hosts[@]}))
    fi
    [[ ! ${cp_srun_options[*]} =~ --ntasks-per-node[=\ ]([0-9]+) ]] || cp_allocated_ranks_per_node=${BASH_REMATCH[1]}
    export SLURM_EXPORT_ENV=ALL

    [[ ${cp_wanted_hosts[*]:-${cp_hosts[*]}} != "${cp_hosts[*]}" ]] || return 0
    for host in "${cp_hosts[@]}"; do allocated[$host]=1; done
    for host in "${cp_wanted_hosts[@]}"; do
        [[ -n ${allocated[$host]} ]] || cp_refuse "this job is for $host, which is not in the allocation" 2
    done
    cp_hosts=("${cp_wanted_hosts[@]}") cp_reordered=1
}

cp_find_hosts() {
    cp_hosts=()
    if [[ $cp_scheduler == slurm ]]; then
        cp_read_allocation
        return
    elif ((${#cp_wanted_hosts[@]})); then
        cp_hosts=("${cp_wanted_hosts[@]}")
    elif [[ -n ${COMMSPERF_HOSTFILE:-$cp_hostfile} ]]; then
        cp_read_hostfile "${COMMSPERF_HOSTFILE:-$cp_hostfile}"
    else
        cp_hosts=("$cp_this_host")
    fi
    ((cp_wanted_nodes <= ${#cp_hosts[@]})) ||
        cp_refuse "$cp_wanted_nodes nodes were asked for, but there are ${#cp_hosts[@]}; name more with --hostfile" 2
    ((cp_wanted_nodes == 0)) || cp_hosts=("${cp_hosts[@]:0:cp_wanted_nodes}")
}

cp_find_workspace() {
    cp_workspace=${COMMSPERF_WORKSPACE:-$NVCOMMS_PERF_TOOLS_WORKSPACE}
    [[ -n $cp_workspace || ${cp_variables[*]} != *_WORKSPACE=* ]] || cp_workspace=$(
        cp_export "${cp_variables[@]}" 2>/dev/null
        printf %s "${COMMSPERF_WORKSPACE:-$NVCOMMS_PERF_TOOLS_WORKSPACE}"
    )
    cp_workspace=${cp_workspace:-$PWD}
}

# Until the nodes are asked, this host's PCI bus says what `auto` means.
cp_guess_library() {
    [[ $(PATH='' cp_node_gpus before) == *gpu.pci_count=0* ]] || cp_auto_library=nccl
    REPLY=${cp_first_library/#auto/$cp_auto_library}
    REPLY=${REPLY#cuda-}
}

cp_set_up() {
    local label name
    export SWEEP_LOG_DIR=$cp_folder TESTSET_LOG_DIR=$cp_folder LOG_DIR=$cp_folder USE_DEFAULT_PARAM=$cp_default_params
    for label in "${cp_labels[@]}"; do
        name=${label%%=*} name=${name^^}
        export "SYS_INFO_${name//[^A-Z0-9]/_}=${label#*=}"
    done
    cp_guess_library
    cp_job_family=$REPLY
    if declare -F "cp_hooks_$cp_job_family" >/dev/null; then "cp_hooks_$cp_job_family"; fi
    cp_load_library "$cp_job_family"
    [[ -z $cp_several_libraries ]] || cp_job_family='' cp_own_variables=()
    cp_export "${cp_variables[@]}" "${cp_own_variables[@]}" || cp_give_up "the user file's variables cannot be set" || return
    cp_source "$cp_source_file" || cp_give_up "sourcing $cp_source_file failed; correct the system's source" || return
    cp_hook "${cp_prologue[@]}"
    REPLY=$?
    ((REPLY == 0)) || cp_give_up "prologue_commands ended with status $REPLY"
}

# A check that failed in an earlier attempt has passed now.
cp_clear_earlier_checks() {
    local entry
    for entry in checks/job checks/epilogue; do
        [[ -z ${cp_status[$entry]} ]] || cp_journal "$entry" status skipped detail 'an earlier attempt; the job was resumed'
    done
}

cp_read_nodes_again() {
    local cp_check_timeout=20 cp_last_moment=0
    : >"$cp_scratch/go" && cp_ask_nodes nodes 'cp_node_nics after; cp_node_gpus after' once && cp_keep_answers
    cp_compare_nodes 2>&1 | sort >&2
}

cp_main() {
    local launch signal resume=$COMMSPERF_RESUME
    case $1 in
    '') ;;
    --resume) resume=${2:-auto} ;;
    *) cp_refuse "unknown argument '$1'; a job script takes only --resume [FOLDER]" 2 ;;
    esac
    read -r cp_this_host </proc/sys/kernel/hostname
    cp_script=$(realpath -- "${BASH_SOURCE[0]:-/dev/null}")
    cp_stop='' cp_gpus=0 cp_gpus_on_bus=0 cp_auto_library=mpi cp_first_node_fields=() cp_step_hosts=()
    cp_note_original_environment
    cp_restore_shell
    mapfile -t cp_words < <(compgen -A function cp_rank_ && compgen -A function cp_node_)
    cp_rank_functions=$(declare -f cp_evaluate cp_expand cp_is_secret cp_nccl_summary "${cp_words[@]}")
    cp_plan
    cp_find_hosts
    cp_find_workspace
    cp_open_folder "$resume"

    for signal in TERM INT HUP USR1; do
        # shellcheck disable=SC2064 # the name is to be fixed now
        trap "cp_on_signal $signal" "$signal"
    done
    trap cp_heed_time_limit ALRM
    trap 'cp_restore_shell; cp_give_up "a hook or a value ended the job script"; cp_finish' EXIT
    cp_heed_time_limit
    cd "$cp_workspace" || exit
    cp_set_up
    if [[ -z $cp_stop ]] && cp_check_nodes && cp_enter_runs && cp_check_programs && cp_check_launch; then
        cp_clear_earlier_checks
        for launch in "${cp_launches[@]}"; do
            [[ -z $cp_stop ]] || break
            # shellcheck disable=SC2086 # a list of numbers
            cp_perform $launch
        done
        [[ -n $cp_hurry$cp_workspace_lost ]] || cp_read_nodes_again
    fi
    [[ -n $cp_hurry ]] || cp_hook "${cp_epilogue[@]}"
    REPLY=$?
    ((REPLY == 0)) || cp_fail_check epilogue '' "epilogue_commands ended with status $REPLY"
    cp_finish
}
