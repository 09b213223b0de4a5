/* The collectives' names and bus factors, which benchmarks, tracers and readers must share. */
#pragma once

typedef enum {
    CP_ALLREDUCE,
    CP_ALLGATHER,
    CP_ALLTOALL,
    CP_ALLTOALLV,
    CP_REDUCE_SCATTER,
    CP_BROADCAST,
    CP_REDUCE,
    CP_GATHER,
    CP_SCATTER,
    CP_SENDRECV,
    CP_HYPERCUBE,
    CP_BARRIER,
    CP_LATENCY, /* point to point, as are the next two */
    CP_BANDWIDTH,
    CP_BIBANDWIDTH,
    CP_COLLECTIVE_COUNT,
    CP_COLLECTIVE_UNKNOWN = CP_COLLECTIVE_COUNT,
} CpCollectiveKind;

/* The name in the `benchmark` column: "allreduce", "reduce_scatter". */
const char *cp_collective_name(CpCollectiveKind kind);

/* Takes ours and other tools' spellings: case, '-', '_', a prefix "osu_", "MPI_", "nccl" or
 * "commsperf-" and a suffix "_perf" or "_perf_mpi" make no difference. */
CpCollectiveKind cp_collective_find(const char *name);

/* Bus over algorithm bandwidth, as nccl-tests defines it. */
double cp_collective_bus_factor(CpCollectiveKind kind, int ranks);

/* How many per-rank blocks the `size_bytes` of nccl-tests holds: `ranks` or 1. */
int cp_collective_blocks(CpCollectiveKind kind, int ranks);
