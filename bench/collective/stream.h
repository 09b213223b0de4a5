/* Graphs and timing marks on a rank's CUDA stream. On MPI a mark is a reading of the clock. */
#pragma once
#include "bench/ranks/comm.h"

typedef struct CUgraphExec_st CpGraph;

/* What is queued between these two becomes a graph, and does not run. For NCCL only. */
bool cp_graph_begin(const CpComm *comm, CpError *error);
bool cp_graph_end(const CpComm *comm, CpGraph **graph, CpError *error);
bool cp_graph_launch(const CpComm *comm, CpGraph *graph, CpError *error);
void cp_graph_free(CpGraph *graph);

typedef struct {
    struct CUevent_st *event;
    int64_t time_ns;
} CpMark;

bool cp_mark_create(const CpComm *comm, CpMark *mark, CpError *error);
bool cp_mark_set(const CpComm *comm, CpMark *mark, CpError *error);
bool cp_mark_interval(const CpMark *first, const CpMark *last, double *time_us, CpError *error);
void cp_mark_clear(CpMark *mark);
