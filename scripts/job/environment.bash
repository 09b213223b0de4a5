# shellcheck shell=bash disable=SC2034,SC2154
# ---- Variables. A launch sets its own in a subshell, so that nothing reaches the next one.

declare -A cp_original=()

cp_note_original_environment() {
    local name
    for name in $(compgen -e); do
        cp_original[$name]=${!name}
    done
}

cp_bears_on_performance() {
    case $1 in
    # Slurm sets the first for each node, and the job the others for each rank.
    CUDA_VISIBLE_DEVICES | NCCL_DEBUG*) return 1 ;;
    NCCL_* | UCX_* | UCC_* | OMPI_MCA_* | PMIX_MCA_* | FI_* | OFI_NCCL_* | CUDA_* | I_MPI_* | MPICH_*) ;;
    MPIR_CVAR_* | MV2_* | SHARP_* | HCOLL_* | NVSHMEM_* | OMP_* | LD_PRELOAD) ;;
    *) return 1 ;;
    esac
}

# Usage: cp_export NAME=VALUE...
cp_export() {
    local cp_setting
    for cp_setting; do
        cp_expand "${cp_setting#*=}" || {
            cp_say "error: cannot expand the value of ${cp_setting%%=*}"
            return 1
        }
        export "${cp_setting%%=*}=$REPLY"
    done
}

# Users' shell text may change any of these.
cp_restore_shell() {
    set +efu +o pipefail +o noclobber
    shopt -u nullglob failglob nocasematch patsub_replacement 2>/dev/null
    LC_ALL=C IFS=$' \t\n'
    unset CDPATH
}

# Usage: cp_hook LINE...
cp_hook() {
    local cp_result
    cp_join $'\n' "$@"
    cp_evaluate "$REPLY"
    cp_result=$?
    cp_restore_shell
    return "$cp_result"
}

# Bash ignores the text's `set -e` if any caller stands in a condition, or before && or ||.
cp_evaluate() {
    local -
    eval "set --; $1"
    # A `declare -x`, as in a file written by `export -p`, would end with this function.
    set -- "$?" $'\n'"$(local)"
    [[ $2 != *$'\n''declare -x '* ]] || eval "${2//$'\n'declare -x /$'\n'declare -gx }" 2>/dev/null || :
    return "$1"
}

cp_source() {
    [[ -n $1 ]] || return 0
    cp_expand "$1" && cp_hook ". ${REPLY@Q}"
}

# Usage: cp_load_library LIBRARY. Sets cp_own_*: what the system and user files say of it.
cp_load_library() {
    cp_own_variables=() cp_own_environment=() cp_own_source=''
    if declare -F "cp_settings_$1" >/dev/null; then "cp_settings_$1"; fi
}

# Usage: cp_enter_environment [NAME=VALUE]... for the run that was described last.
cp_enter_environment() {
    local cp_setting
    cp_load_library "$cp_family"
    [[ $cp_family == "$cp_job_family" ]] || cp_export "${cp_own_variables[@]}" || return
    cp_source "$cp_own_source" || return
    if [[ $cp_family == mpi ]] && ((${#cp_openmpi_environment[@]} + ${#cp_mpich_environment[@]})); then
        cp_find_mpirun
        [[ $cp_mpirun != openmpi ]] || cp_own_environment+=("${cp_openmpi_environment[@]}")
        [[ $cp_mpirun != mpich ]] || cp_own_environment+=("${cp_mpich_environment[@]}")
    fi
    cp_export "${cp_environment[@]}" "${cp_own_environment[@]}" || return
    case $cp_library:$cp_copies in
    mpi:) cp_setting=128M ;;
    mpi:*) cp_setting=1G ;; # beyond any CPU's cache
    *) cp_setting=16G ;;
    esac
    export COMMSPERF_MAX_BYTES=${COMMSPERF_MAX_BYTES:-$cp_setting}
    cp_unset=()
    for cp_setting; do
        if [[ ${cp_setting#*=} == default ]]; then
            cp_unset+=("${cp_setting%%=*}")
            unset "${cp_setting%%=*}"
        else
            cp_export "$cp_setting" || return
        fi
    done
}

# Prints the commands that give a rank this environment, whatever the launcher passes on and
# whatever an image defines. Secrets are left to the launcher, so that no file holds them.
cp_print_environment() {
    local name value
    cp_secret_names=()
    ((${#cp_unset[@]} == 0)) || echo "unset ${cp_unset[*]}"
    for name in $(compgen -e); do
        value=${!name}
        [[ $name != _ && $name != SHLVL && $name != ?(OLD)PWD && $name != SLURM_* ]] || continue
        if [[ -v cp_original[$name] && ${cp_original[$name]} == "$value" ]]; then
            [[ $name == COMMSPERF_* || ($name == ?(LD_LIBRARY_)PATH && -z $cp_container) ]] ||
                cp_bears_on_performance "$name" || continue
        fi
        if cp_is_secret "$name=$value"; then
            cp_secret_names+=("$name")
        elif [[ -n $cp_container && $name == ?(LD_LIBRARY_)PATH ]]; then
            value=${value%"${cp_original[$name]}"} value=${value%:}
            echo "export $name=${value@Q}\${$name:+:\$$name}"
        else
            echo "export $name=${value@Q}"
        fi
    done
}

# Leaves in cp_fields the variables in force that bear on performance, except the test's own.
cp_note_environment() {
    local name
    cp_fields=()
    for name in $(compgen -e); do
        if cp_bears_on_performance "$name" && ! cp_is_secret "$name=${!name}" &&
            [[ " ${cp_env[*]}" != *" $name="* ]]; then
            cp_fields+=("info.env.$name" "${!name}")
        fi
    done
}
