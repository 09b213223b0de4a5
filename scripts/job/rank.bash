# shellcheck shell=bash disable=SC2034,SC2154
# ---- What runs on the ranks. Each launch gets a file of these functions and its own settings.

cp_rank_begin() {
    cp_rank=${!cp_rank_variable:-0}
    cp_host=${cp_on[cp_rank / cp_rpn]}
    [[ $cp_rank_variable != SLURM_PROCID ]] || cp_host=$SLURMD_NODENAME
    shopt -u patsub_replacement 2>/dev/null
}

# Usage: cp_rank_find_program VALUE. A built-in one is "@NAME".
cp_rank_find_program() {
    local own=${COMMSPERF_BIN:-$cp_bin}/commsperf-${1#@}
    if [[ $1 != @* ]]; then
        cp_expand "$1" || return
        REPLY+=${COMMSPERF_BINARY_SUFFIX-$NVCOMMS_PERF_TOOLS_BINARY_SUFFIX}
    elif [[ -x $own && (-n $COMMSPERF_BIN || -z $cp_container) ]]; then
        REPLY=$own
    elif [[ -n $COMMSPERF_BIN ]] || ! REPLY=$(type -P "commsperf-${1#@}"); then
        REPLY=$cp_host_root$own
    fi
}

# Usage: cp_nccl_summary FILE. Gives "network|nics|gpudirect|p2p|nvls|version|cuda", as NCCL logged.
cp_nccl_summary() {
    local line network='' nics='' sockets='' gpudirect='' p2p='' nvls='' version='' cuda='' tcp=''
    while IFS= read -r line; do
        case $line in
        *' via NET/'*GDRDMA*) gpudirect=yes ;;
        *' via NET/'*) gpudirect=${gpudirect:-no} ;;
        *' via P2P/'*) p2p=${p2p:-yes} ;;
        *' via SHM'*) p2p=no ;;
        *'Using network '*) network=${line##*Using network } ;;
        *NET/Socket*' : Using ['*) line=${line//[^<]/} sockets=${#line} ;;
        *NET/*' : Using ['*) line=${line#* : Using} line=${line%%OOB*} line=${line//[^\/]/} nics=${#line} ;;
        *NET/OFI*[Pp]'rovider is '*)
            [[ $line != *'rovider is '@(tcp|sockets)* ]] || tcp=1
            [[ ! $line =~ found\ ([0-9]+)\ nics ]] || nics=${BASH_REMATCH[1]}
            ;;
        *' 0 nvls channels'*) nvls=no ;;
        *' nvls channels'*) nvls=yes ;;
        *'NCCL version '*) line=${line##*NCCL version } version=${line%%[+ ]*} ;;
        *'cudaDriverVersion '*) line=${line##* } cuda=$((line / 1000)).$((line % 1000 / 10)) ;;
        esac
    done <"$1"
    [[ -z $tcp ]] || network=Socket
    [[ $network != Socket ]] || nics=$sockets
    REPLY="$network|$nics|$gpudirect|$p2p|$nvls|$version|$cuda"
}

# NCCL logs its start-up only, into a file that vanishes with the rank; rank 0's is kept.
cp_rank_watch_nccl() {
    cp_wanted_file=$NCCL_DEBUG_FILE
    if ((cp_rank == 0)); then
        NCCL_DEBUG_FILE=$cp_step/nccl.txt
        exec 9>>"$NCCL_DEBUG_FILE"
    else
        NCCL_DEBUG_FILE=$(mktemp 2>/dev/null || mktemp -p "$cp_step")
        exec 9>>"$NCCL_DEBUG_FILE"
        rm -f "$NCCL_DEBUG_FILE"
    fi
    NCCL_DEBUG_FILE=/proc/$$/fd/9
    case ${NCCL_DEBUG^^} in
    INFO | TRACE) [[ -z $NCCL_DEBUG_SUBSYS || $NCCL_DEBUG_SUBSYS == ^* ]] || NCCL_DEBUG_SUBSYS+=,INIT ;;
    *) export NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,ENV ;;
    esac
    export NCCL_DEBUG_FILE
}

cp_rank_report() {
    local line cpus=''
    while read -r line; do
        [[ $line != Cpus_allowed_list:* ]] || cpus=${line##*[[:space:]]}
    done </proc/$$/status
    REPLY=
    if [[ $cp_family == nccl ]]; then
        while IFS= read -r line; do
            [[ $line != *'NCCL WARN'* ]] || ((cp_rank == 0)) || printf '%s\n' "$line" >&2
        done <"$NCCL_DEBUG_FILE"
        cp_wanted_file=${cp_wanted_file//%h/$cp_host}
        [[ $cp_wanted_file != /* || $cp_wanted_file == /dev/* ]] ||
            cat "$NCCL_DEBUG_FILE" >>"${cp_wanted_file//%p/$$}"
        cp_nccl_summary "$NCCL_DEBUG_FILE"
    fi
    echo "$cp_rank|$cpus|$REPLY" >>"$cp_step/ranks.$cp_host"
}

# However a hook leaves the shell, the rank passes only if its program ran and passed.
cp_rank_leave() {
    local status=$?
    [[ $cp_program_status != running ]] || return
    if [[ -z $cp_program_status ]]; then
        echo "commsperf: the program did not start on $cp_host: a hook or a value ended with status $status" >&2
        exit $((status ? status : 1))
    fi
    ((status == 0 || cp_program_status)) || echo "commsperf: post_command ended with status $status on $cp_host" >&2
    exit $((cp_program_status ? cp_program_status : status))
}

# Usage: cp_rank_run PROGRAM [ARGUMENT]... All are values to expand.
cp_rank_run() {
    local cp_command=() cp_word cp_result
    cp_program_status=''
    trap cp_rank_leave EXIT
    cp_evaluate "$cp_before"
    cp_result=$?
    ((cp_result == 0)) || exit "$cp_result"
    if [[ -n $cp_recording ]]; then
        cp_rank_find_program @record
        cp_command=("$REPLY" --quiet -o "$cp_recording" --)
    fi
    cp_rank_find_program "$1" || exit
    cp_command+=("$REPLY")
    for cp_word in "${@:2}"; do
        cp_expand "$cp_word" || exit
        cp_command+=("$REPLY")
    done
    cp_program_status=running
    [[ -n $cp_after || -n $cp_reports ]] || exec "${cp_command[@]}"

    [[ $cp_family != nccl || -z $cp_reports ]] || cp_rank_watch_nccl
    "${cp_command[@]}"
    cp_program_status=$?
    [[ -z $cp_reports ]] || cp_rank_report
    cp_evaluate "$cp_after"
    cp_result=$?
    exit $((cp_program_status ? cp_program_status : cp_result)) # a hook may have replaced the trap
}

# Usage: cp_rank_run_on_gpu INDEX LOG PROGRAM [ARGUMENT]... as a process that knows of no launcher.
cp_rank_run_on_gpu() {
    local visible
    IFS=, read -ra visible <<<"$CUDA_VISIBLE_DEVICES"
    export CUDA_VISIBLE_DEVICES=${visible[$1]:-$1}
    unset "${!PMIX_@}" "${!PMI_@}" "${!OMPI_COMM_@}" "${!OMPI_MCA_ess@}" "${!SLURM_STEP@}" SLURM_NODELIST
    (cp_rank_run "${@:3}") >>"$2" 2>&1
    echo "$?" >"$cp_step/status.$1"
}

# Ends what a launch left behind: only its own processes carry its mark.
cp_rank_sweep() {
    local process variables
    for process in /proc/[0-9]*; do
        [[ -O $process ]] || continue
        mapfile -d '' variables 2>/dev/null <"$process/environ" || continue
        [[ " ${variables[*]} " != *" COMMSPERF_LAUNCH=$1 "* ]] || kill -KILL "${process#/proc/}" 2>/dev/null
    done
}
