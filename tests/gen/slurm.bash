# shellcheck shell=bash
# For the tests that submit job.sh. Load it after jobs.bash, tests/slurm.bash and the GPUs' stand-in.

setup() {
    need_program jq xmllint
    need_cluster
    cd "$BATS_TEST_TMPDIR" || return
    use_no_gpus
    # CLUSTER_1 without the trial launch, which is most of a small job's time.
    export UNCHECKED=$PWD/unchecked.yaml
    echo 'CLUSTER_1: {extends: CLUSTER_1, check_launch: false}' >"$UNCHECKED"
}

teardown() {
    [[ -z $JOB ]] || scancel -Q "$JOB"
}

teardown_file() {
    stop_cluster
}

# Usage: start_job [OPTION]... [-- ARGUMENT...] Sets JOB.
start_job() {
    local options=()
    while (($#)) && [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    rm -f slurm.out
    JOB=$(sbatch --parsable -o slurm.out "${options[@]}" job.sh "${@:2}")
}

job_has_ended() {
    grep -qs "^JobId=$JOB .*JobState=[CFT]" "$CLUSTER_DIR/slurm/jobs.log" && [[ -z $(squeue -h -j "$JOB") ]]
}

# Usage: finish_job [STATUS]
finish_job() {
    eventually job_has_ended
    cat slurm.out
    take_results slurm.out
    (($# == 0)) || [[ $(scontrol -o show job "$JOB") == *" ExitCode=$1:0 "* ]]
}

# Usage: submit STATUS [OPTION]... [-- ARGUMENT...]
submit() {
    start_job "${@:2}"
    finish_job "$1"
}
