# shellcheck shell=bash
# A real Slurm cluster for one Bats file: call start_cluster in setup_file, stop_cluster in
# teardown_file, and need_cluster in each test.

CLUSTER_DIR=$BATS_FILE_TMPDIR/cluster

# Usage: cluster ACTION [ARG...] (exec, throttle: see tests/services/README.md)
cluster() {
    "$SOURCE/tests/services/slurm-cluster.sh" "$1" "$CLUSTER_DIR" "${@:2}" 3>&- 4>&-
}

# Usage: start_cluster NODES
start_cluster() {
    if ! command -v slurmctld >/dev/null && [[ ! -x /usr/sbin/slurmctld ]]; then
        export NO_CLUSTER="Slurm is not installed"
    elif ((EUID != 0)) || ! unshare --net --uts --mount --pid --fork true 2>/dev/null; then
        export NO_CLUSTER="the Slurm test cluster needs root, and namespaces to be allowed"
    else
        export CLUSTER_PMI=pmi2
        ! on_open_mpi || CLUSTER_PMI=pmix
        cluster start "$1"
    fi
}

stop_cluster() {
    [[ -n ${NO_CLUSTER-} ]] || cluster stop
}

# Puts the cluster's sbatch, srun and the like on PATH.
need_cluster() {
    need_feature mpi
    [[ -z ${NO_CLUSTER-} ]] || unavailable "$NO_CLUSTER"
    eval "$(cluster env)"
}
