# The input of `commsperf tune` for Open MPI 4.1 and 5; see docs/tune.md.
description: Open MPI's collective algorithms against its default
library_name: mpi
testset_iterations: 10

# Without the first, Open MPI ignores a forced algorithm; without the second, another component may
# take the call before coll/tuned sees it.
x-tuned: &tuned
  OMPI_MCA_coll_tuned_use_dynamic_rules: 1
  OMPI_MCA_coll: ^han,hcoll,ucc

common:
  sweep_args: {"-b": 8, "-e": "${COMMSPERF_MAX_BYTES}", "-f": 2}

test:
  - name: default
    benchmark: &all [allreduce, allgather, alltoall, reduce_scatter, broadcast, reduce]
  # What sizes without a rule get once the file is loaded.
  - name: built-in
    benchmark: *all
    sweep_envs: *tuned

  # two_proc is left out: it fails on any other count of ranks.
  - benchmark: allreduce
    sweep_envs:
      <<: *tuned
      OMPI_MCA_coll_tuned_allreduce_algorithm:
        [basic_linear, nonoverlapping, recursive_doubling, ring, rabenseifner]
  - benchmark: allreduce
    sweep_envs:
      <<: *tuned
      OMPI_MCA_coll_tuned_allreduce_algorithm: segmented_ring
      OMPI_MCA_coll_tuned_allreduce_algorithm_segmentsize: [131072, 1048576]
  - benchmark: allgather
    sweep_envs:
      <<: *tuned
      OMPI_MCA_coll_tuned_allgather_algorithm: [linear, bruck, recursive_doubling, ring, neighbor]
  - benchmark: alltoall
    sweep_envs:
      <<: *tuned
      OMPI_MCA_coll_tuned_alltoall_algorithm: [linear, pairwise, modified_bruck, linear_sync]
  - benchmark: reduce_scatter
    sweep_envs:
      <<: *tuned
      OMPI_MCA_coll_tuned_reduce_scatter_block_algorithm:
        [basic_linear, recursive_doubling, recursive_halving, butterfly]
  - benchmark: broadcast
    sweep_envs:
      <<: *tuned
      OMPI_MCA_coll_tuned_bcast_algorithm:
        [basic_linear, binomial, knomial, scatter_allgather, scatter_allgather_ring]
  - benchmark: broadcast
    sweep_envs:
      <<: *tuned
      OMPI_MCA_coll_tuned_bcast_algorithm: [chain, pipeline, split_binary_tree, binary_tree]
      OMPI_MCA_coll_tuned_bcast_algorithm_segmentsize: 131072
  - benchmark: reduce
    sweep_envs:
      <<: *tuned
      OMPI_MCA_coll_tuned_reduce_algorithm: [linear, binomial, rabenseifner]
  - benchmark: reduce
    sweep_envs:
      <<: *tuned
      OMPI_MCA_coll_tuned_reduce_algorithm: [chain, pipeline, binary]
      OMPI_MCA_coll_tuned_reduce_algorithm_segmentsize: 131072
