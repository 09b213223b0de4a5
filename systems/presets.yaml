# Starting points from the vendors' public recipes. None has been tried on its hardware.
# Interface names and paths vary with the image: override them in a system that `extends` one.
# The `nccl` lists never reach an MPI benchmark, which settings such as UCX_TLS=tcp would ruin.

common:
  nodes: 2
  ranks_per_node: 8
  run_params:
    sbatch: ["--exclusive", "--mem=0", "--gpus-per-node=8"]

x-h100: &h100 {gpus_per_node: 8, nvlink_gb_s: 450, nvls: true, hbm_gb_s: 3350}

hgx-h100-ib:
  description: HGX H100 with eight 400 Gb/s InfiniBand NICs. Not tried on its hardware.
  labels: {network: IB, gpu_type: H100}
  hardware: {<<: *h100, nics_per_node: 8, nic_gbit_s: 400}
  run_params:
    # Add NCCL_IB_HCA if the nodes have storage NICs too, and NCCL_SOCKET_IFNAME if start-up hangs.
    nccl:
      - NCCL_IB_TIMEOUT=20
      - UCX_TLS=tcp
      - OMPI_MCA_coll_hcoll_enable=0

aws-p5:
  description: AWS p5 (H100) with 32 EFA devices. Not tried on its hardware.
  labels: {network: EFA, gpu_type: H100}
  hardware: {<<: *h100, nics_per_node: 32, nic_gbit_s: 100}
  run_params:
    sbatch: ["--wait-all-nodes=1"]
    env:
      - LD_LIBRARY_PATH=/opt/amazon/efa/lib:/opt/amazon/openmpi/lib:/opt/amazon/ofi-nccl/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
      - FI_PROVIDER=efa
      - FI_EFA_FORK_SAFE=1
    nccl:
      - NCCL_BUFFSIZE=8388608
      - NCCL_P2P_NET_CHUNKSIZE=524288
      - NCCL_SOCKET_IFNAME=^docker,lo,veth
      - NCCL_TUNER_PLUGIN=/opt/amazon/ofi-nccl/lib/libnccl-ofi-tuner.so
      - OMPI_MCA_pml=ob1
      - OMPI_MCA_btl=tcp,self
      - OMPI_MCA_btl_tcp_if_exclude=lo,docker0,veth_def_agent

azure-ndv5:
  description: Azure ND H100 v5 with eight 400 Gb/s InfiniBand NICs. Not tried on its hardware.
  labels: {network: IB, gpu_type: H100}
  hardware: {<<: *h100, nics_per_node: 8, nic_gbit_s: 400}
  run_params:
    sbatch: ["--cpus-per-task=12"]
    env: ["CUDA_DEVICE_ORDER=PCI_BUS_ID"]
    nccl:
      - NCCL_TOPO_FILE=/opt/microsoft/ndv5-topo.xml
      - NCCL_SOCKET_IFNAME=eth0
      - NCCL_IB_PCI_RELAXED_ORDERING=1
      - NCCL_IB_QPS_PER_CONNECTION=4
      - NCCL_MIN_NCHANNELS=32
      - NCCL_PXN_DISABLE=1
      - NCCL_P2P_NET_CHUNKSIZE=2097152
      - UCX_TLS=rc
      - UCX_NET_DEVICES=mlx5_ib0:1
      - OMPI_MCA_coll_hcoll_enable=0

gcp-a3-high:
  description: Google Cloud A3 High (H100) with GPUDirect-TCPX. Not tried on its hardware.
  labels: {network: GPUDirect-TCPX, gpu_type: H100}
  hardware: {<<: *h100, nics_per_node: 4, nic_gbit_s: 200}
  run_params:
    # Google's recipe sets more NCCL_GPUDIRECTTCPX_ variables, which depend on the image.
    nccl:
      - LD_LIBRARY_PATH=/var/lib/tcpx/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
      - NCCL_SOCKET_IFNAME=enp0s12
      - NCCL_GPUDIRECTTCPX_CTRL_DEV=enp0s12
      - NCCL_GPUDIRECTTCPX_SOCKET_IFNAME=enp6s0,enp12s0,enp134s0,enp140s0
      - NCCL_GPUDIRECTTCPX_UNIX_CLIENT_PREFIX=/run/tcpx-${SLURM_JOB_ID}
      - NCCL_CROSS_NIC=0
      - NCCL_ALGO=Ring
      - NCCL_PROTO=Simple

gcp-a3-mega:
  description: Google Cloud A3 Mega (H100) with GPUDirect-TCPXO. Not tried on its hardware.
  labels: {network: GPUDirect-TCPXO, gpu_type: H100}
  hardware: {<<: *h100, nics_per_node: 8, nic_gbit_s: 200}
  source_nccl: ${NCCL_LIB_DIR:=/var/lib/tcpxo/lib64}/nccl-env-profile.sh
  run_params:
    nccl:
      - LD_LIBRARY_PATH=${NCCL_LIB_DIR}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
      - NCCL_SOCKET_IFNAME=enp0s12
      - NCCL_FASTRAK_CTRL_DEV=enp0s12
      - NCCL_FASTRAK_IFNAME=enp6s0,enp7s0,enp13s0,enp14s0,enp134s0,enp135s0,enp141s0,enp142s0
      - NCCL_FASTRAK_LLCM_DEVICE_DIRECTORY=/dev/aperture_devices

gcp-a3-ultra:
  description: Google Cloud A3 Ultra (H200) with gIB. Not tried on its hardware.
  labels: {network: gIB, gpu_type: H200}
  hardware: {<<: *h100, hbm_gb_s: 4800, nics_per_node: 8, nic_gbit_s: 400}
  source_nccl: /usr/local/gib/scripts/set_nccl_env.sh
  run_params:
    nccl:
      - LD_LIBRARY_PATH=/usr/local/gib/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
      - NCCL_NET=gIB
      - NCCL_SOCKET_IFNAME=enp0s19,enp192s20
