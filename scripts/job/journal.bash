# shellcheck shell=bash disable=SC2034,SC2154
# ---- The result folder and its journal, runs.jsonl. An entry is named by its folder.

cp_entries=()
declare -A cp_status=() cp_detail=() cp_seconds=() cp_class=()

# Usage: cp_remember ENTRY NAME VALUE
cp_remember() {
    case $2 in
    status)
        [[ -n ${cp_status[$1]} ]] || cp_entries+=("$1")
        cp_status[$1]=$3
        ;;
    detail) cp_detail[$1]=$3 ;;
    seconds) cp_seconds[$1]=$3 ;;
    name) cp_class[$1]=$3 ;;
    esac
}

# Usage: cp_journal ENTRY [NAME VALUE]...
cp_journal() {
    local entry=$1
    cp_json_object folder "$@"
    printf '%s\n' "$REPLY" >>"$cp_folder/runs.jsonl" || cp_lose_workspace || return
    for ((; $# > 1; )); do
        cp_remember "$entry" "$2" "$3"
        shift 2
    done
}

cp_load_journal() {
    local line entry name
    while IFS= read -r line; do
        if [[ $line != *\} ]] || ! cp_json_field "$line" folder; then continue; fi
        entry=$REPLY
        for name in status detail seconds name; do
            if cp_json_field "$line" "$name"; then cp_remember "$entry" "$name" "$REPLY"; fi
        done
    done <"$cp_folder/runs.jsonl"
    # A line that was cut off must not swallow the next one.
    [[ -z $line ]] || echo >>"$cp_folder/runs.jsonl"
}

cp_is_finished() {
    [[ ${cp_status[$1]:-truncated} != truncated ]]
}

cp_lose_workspace() {
    [[ -n $cp_workspace_lost ]] ||
        cp_say "cannot write to $cp_folder: is the disk full? Free some space, then resume the job"
    cp_workspace_lost=1 cp_stop='the workspace could not be written'
    return 1
}

# A run that fails on a full disk has not had its turn.
cp_check_workspace() {
    local status=0
    head -c 65536 /dev/urandom 2>/dev/null >"$cp_scratch/room" || status=1
    rm -f "$cp_scratch/room"
    ((status == 0)) || cp_lose_workspace
}

# Usage: cp_fail_check ENTRY HOSTS CAUSE
cp_fail_check() {
    cp_say "$3"
    cp_journal "checks/$1" status failed name preflight benchmark preflight hosts "$2" detail "$3"
}

# Usage: cp_give_up CAUSE [HOSTS]
cp_give_up() {
    [[ -n $cp_stop ]] || ! cp_check_workspace || cp_fail_check job "$2" "$1"
    cp_stop=${cp_stop:-a check or a hook failed}
    return 1
}

cp_refuse() {
    cp_say "$1"
    exit "${2:-1}"
}

# Usage: cp_has_this_plan FOLDER. Its tarball will do.
cp_has_this_plan() {
    local manifest
    read -r manifest 2>/dev/null <"$1/manifest.json" ||
        manifest=$(tar -xzO --occurrence --wildcards '*/manifest.json' 2>/dev/null <"$1.tar.gz")
    cp_json_field "$manifest" plan && [[ $REPLY == "$cp_plan_id" ]]
}

# Usage: cp_newest_folder PATTERN. Among those that this very script wrote.
cp_newest_folder() {
    local folder newest=''
    for folder in "$cp_workspace"/$1{,.tar.gz}; do
        folder=${folder%.tar.gz}
        if cp_has_this_plan "$folder" && [[ -z $newest || ${folder##*-} > ${newest##*-} ]]; then
            newest=$folder
        fi
    done
    REPLY=$newest
}

cp_is_in_use() {
    local host process job
    read -r host process job 2>/dev/null <"$1/.scratch/owner" || return 1
    if [[ -n $job ]]; then
        [[ $job != "$SLURM_JOB_ID" && $(squeue -h -j "$job" -o %T 2>/dev/null) == RUNNING ]]
    else
        [[ $host == "$cp_this_host" ]] && kill -0 "$process" 2>/dev/null
    fi
}

# Usage: cp_find_earlier_folder [FOLDER | TARBALL | auto]. Gives nothing for a fresh start.
cp_find_earlier_folder() {
    local folder=${1%/}
    REPLY=
    ((SLURM_RESTART_COUNT == 0)) || cp_newest_folder "*-$SLURM_JOB_ID-*Z"
    [[ -n $REPLY || $1 != auto ]] || cp_newest_folder '*-*Z'
    if [[ -n $REPLY || $1 == ?(auto) ]]; then
        folder=$REPLY
    else
        folder=$(realpath -m -- "${folder%.tar.gz}")
        cp_has_this_plan "$folder" || cp_refuse "cannot resume $1: it holds no results of this job script" 2
    fi
    if [[ -n $folder && ! -d $folder ]]; then
        mkdir "$folder" || cp_refuse "cannot unpack $folder.tar.gz"
        (cd "$folder" && tar -xz --strip-components=1 <"$folder.tar.gz") ||
            { rm -rf "$folder" && cp_refuse "cannot unpack $folder.tar.gz"; }
    fi
    REPLY=$folder
}

cp_write_manifest() {
    local label fields
    cp_utc
    fields=(format commsperf-results version 1 job "$cp_job" system "$cp_system"
        testset "${TESTS:-$cp_testset}" description "${DESCRIPTION:-$cp_description}" started "$REPLY")
    cp_join , "${cp_hosts[@]}"
    fields+=(hosts "$REPLY" launcher "$cp_launcher" commsperf_version "$cp_version" plan "$cp_plan_id")
    [[ -z $HPCX_DIR ]] || fields+=(hpcx_version "${HPCX_DIR##*/}")
    [[ $cp_scheduler != slurm ]] || fields+=(slurm_job "$SLURM_JOB_ID" slurm_cluster "$SLURM_CLUSTER_NAME"
        slurm_partition "$SLURM_JOB_PARTITION" slurm_account "$SLURM_JOB_ACCOUNT"
        slurm_ranks_per_node "$cp_allocated_ranks_per_node")
    for label in "${cp_labels[@]}"; do
        fields+=("label.${label%%=*}" "${label#*=}")
    done
    cp_json_object "${fields[@]}"
    printf '%s\n' "$REPLY" >"$cp_folder/manifest.json"
}

cp_print_script() {
    local line
    [[ -f $cp_script ]] || return 0
    while IFS= read -r line && [[ $line != '# The files that this script was made from:' ]]; do
        [[ $line != *'  # secret' ]] || line=': # a line with a secret was left out'
        printf '%s\n' "$line" || return
    done <"$cp_script"
}

cp_resume_folder() {
    local manifest commas
    ! cp_is_in_use "$cp_folder" || cp_refuse "cannot resume $cp_folder: its job is still running" 2
    read -r manifest <"$cp_folder/manifest.json"
    cp_json_field "$manifest" hosts
    commas=${REPLY//[^,]/}
    ((${#commas} + 1 == ${#cp_hosts[@]})) ||
        cp_refuse "cannot resume $cp_folder on ${#cp_hosts[@]} nodes: it began on $((${#commas} + 1))" 2
    cp_json_field "$manifest" job
    cp_job=$REPLY
    rm -rf "$cp_folder/.scratch"
    cp_load_journal
    cp_say "resuming $cp_folder"
}

# Usage: cp_open_folder [WHAT TO RESUME]
cp_open_folder() {
    local remedy='set COMMSPERF_WORKSPACE to a folder that every node can write to, with free space'
    mkdir -p -- "$cp_workspace" || cp_refuse "cannot make the workspace $cp_workspace; $remedy"
    cp_workspace=$(realpath -- "$cp_workspace")
    cp_find_earlier_folder "$1"
    cp_folder=$REPLY
    if [[ -n $cp_folder ]]; then
        cp_resume_folder
    else
        cp_utc
        cp_job=${cp_system//[^[:alnum:]_]/_}
        cp_job=${cp_job:0:64}-${SLURM_JOB_ID:-$$}-${REPLY//[-:]/}
        # Several jobs may follow one another in one allocation.
        [[ ! -e $cp_workspace/$cp_job ]] || cp_job=${cp_job%-*}.$$-${cp_job##*-}
        cp_folder=$cp_workspace/$cp_job
        if ! { mkdir "$cp_folder" && cp_write_manifest && : >"$cp_folder/runs.jsonl" &&
            cp_print_script >"$cp_folder/job.sh" && cp_print_config >"$cp_folder/config.yaml"; }; then
            cp_refuse "cannot write to the workspace $cp_workspace; $remedy"
        fi
    fi
    cp_scratch=$cp_folder/.scratch
    if ! { mkdir -p "$cp_scratch" "$cp_folder"/{runs,nodes,checks} && : >"$cp_scratch/go" &&
        echo "$cp_this_host $$ $SLURM_JOB_ID" >"$cp_scratch/owner"; }; then
        cp_refuse "cannot write to $cp_folder; $remedy"
    fi
}
