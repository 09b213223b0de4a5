description: Our benchmarks and nccl-tests (in NCCL_TEST_PATH) in alternation, on the same work.
library_name: nccl
testset_iterations: 3
share_launch: false
common:
  path: ${NCCL_TEST_PATH}
  sweep_args: {"-b": 8, "-e": "${COMMSPERF_MAX_BYTES}", "-f": 2}
test:
  - {name: allreduce, benchmark: allreduce}
  - {name: allreduce, binary: all_reduce_perf}
  - {name: allgather, benchmark: allgather}
  - {name: allgather, binary: all_gather_perf}
  - {name: alltoall, benchmark: alltoall}
  - {name: alltoall, binary: alltoall_perf}
