# shellcheck shell=bash
# Loaded by every Bats file. Tests run the programs of $COMMSPERF_BUILD, each in an empty folder.

bats_require_minimum_version 1.5.0

SOURCE=$(realpath "${BASH_SOURCE[0]%/*}/..")
BUILD=${COMMSPERF_BUILD:-$SOURCE/build}
export SOURCE BUILD PATH=$BUILD/bin:$PATH

# The tester's own settings must not reach the tests, and Slurm must never look for a controller.
unset COMMSPERF_SYSTEMS COMMSPERF_USER COMMSPERF_WORKSPACE COMMSPERF_DB_URL COMMSPERF_S3_BUCKET
export XDG_CONFIG_HOME=$BATS_RUN_TMPDIR/config XDG_DATA_HOME=$BATS_RUN_TMPDIR/data
export SLURM_CONF=/dev/null

# Open MPI as root, and with more ranks than cores.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_mpi_yield_when_idle=1

# MPICH 4.0.2 and 4.1.1 crash in their device's reduce, in place at a root other than 0.
export MPIR_CVAR_REDUCE_DEVICE_COLLECTIVE=0

# For --enable-sanitizers. MPI libraries leak, so only programs with a file in sanitizers/ are
# checked for leaks. The link order is not ours to choose for a library preloaded into a program.
export ASAN_OPTIONS=exitcode=97:detect_leaks=0:verify_asan_link_order=0:allocator_may_return_null=1
ASAN_OPTIONS+=:include_if_exists=$SOURCE/tests/sanitizers/%b.options
export UBSAN_OPTIONS=exitcode=97:print_stacktrace=1
export LSAN_OPTIONS=suppressions=$SOURCE/tests/sanitizers/leaks.supp:print_suppressions=0

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# Usage: built_with FEATURE (mpi, cuda, nccl, cairo, ...: configure's HAVE_ names)
built_with() {
    grep -q "define HAVE_${1^^} 1" "$BUILD/config.h"
}

on_open_mpi() {
    [[ $(mpirun --version 2>&1) == *'Open MPI'* ]]
}

# Usage: need_feature FEATURE... Skips the test in a build without one of them.
need_feature() {
    local feature
    for feature; do
        built_with "$feature" || skip "built without $feature"
    done
}

# Usage: unavailable REASON. Skips the test, except in CI, where everything must run.
unavailable() {
    if [[ ${CI-} == true ]]; then
        echo "CI may not skip this test: $1" >&2
        return 1
    fi
    skip "$1"
}

# Usage: need_program PROGRAM...
need_program() {
    local program
    for program; do
        command -v "$program" >/dev/null || unavailable "$program is not installed"
    done
}
