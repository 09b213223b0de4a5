# shellcheck shell=bash
# commsperf-pairs on NCCL, between two ranks that have a host name each and share the GPU.

title="pairs on NCCL"
needs "$title" mpi nccl || return
if ! unshare --uts hostname gpu-check 2>/dev/null; then
    left_out "$title" "it needs two host names, and unshare --uts is not allowed here"
    return
fi
# shellcheck disable=SC2016 # for the ranks' shell
check "$title" 40 two_ranks_on_one_gpu unshare --uts bash -c \
    'hostname "gpu-check-$$" && exec commsperf-pairs --backend nccl --size 1M -n 2 -w 1'
