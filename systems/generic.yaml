CLUSTER_1:
  description: Any Slurm cluster. Two whole nodes of the default partition, with one rank a GPU or a node.
  nodes: 2
  run_params:
    sbatch: ["--exclusive", "--mem=0"]

local:
  description: This machine under mpirun, or the hosts of --hostfile. No Slurm.
  launcher: mpirun
