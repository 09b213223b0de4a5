#include "config.h"
#include "bench/collective/stream.h"

#include "core/clock.h"

#ifdef HAVE_NCCL
#include "bench/cuda/device.h"
#define ON_GPU(comm, call, error)                                                                  \
    (CP_CUDA(cudaSetDevice((comm)->device->gpu), error) && CP_CUDA(call, error))
#else
#define ON_GPU(comm, call, error) ((void)(comm), cp_error_set(error, "built without NCCL"))
#endif

bool cp_graph_begin(const CpComm *comm, CpError *error)
{
    /* Not global: other threads capture too, and NCCL may allocate as it connects. */
    return ON_GPU(comm,
                  cudaStreamBeginCapture(comm->device->stream, cudaStreamCaptureModeThreadLocal),
                  error);
}

bool cp_graph_end(const CpComm *comm, CpGraph **graph, CpError *error)
{
    __attribute__((unused)) struct CUgraph_st *captured = NULL;
    *graph = NULL;
    return ON_GPU(comm, cudaStreamEndCapture(comm->device->stream, &captured), error) &&
           ON_GPU(comm, cudaGraphInstantiateWithFlags(graph, captured, 0), error) &&
           ON_GPU(comm, cudaGraphDestroy(captured), error);
}

bool cp_graph_launch(const CpComm *comm, CpGraph *graph, CpError *error)
{
    (void)graph;
    return ON_GPU(comm, cudaGraphLaunch(graph, comm->device->stream), error);
}

void cp_graph_free(CpGraph *graph)
{
#ifdef HAVE_NCCL
    cudaGraphExecDestroy(graph);
#endif
    (void)graph;
}

bool cp_mark_create(const CpComm *comm, CpMark *mark, CpError *error)
{
    *mark = (CpMark){0};
    return !comm->nccl || ON_GPU(comm, cudaEventCreate(&mark->event), error);
}

bool cp_mark_set(const CpComm *comm, CpMark *mark, CpError *error)
{
    if (mark->event)
        return ON_GPU(comm, cudaEventRecord(mark->event, comm->device->stream), error);
    mark->time_ns = cp_clock_now_ns();
    return true;
}

bool cp_mark_interval(const CpMark *first, const CpMark *last, double *time_us, CpError *error)
{
    *time_us = (double)(last->time_ns - first->time_ns) / 1e3;
#ifdef HAVE_NCCL
    float time_ms;
    if (!last->event)
        return true;
    if (!CP_CUDA(cudaEventSynchronize(last->event), error) ||
        !CP_CUDA(cudaEventElapsedTime(&time_ms, first->event, last->event), error))
        return false;
    *time_us = time_ms * 1e3;
#endif
    (void)error;
    return true;
}

void cp_mark_clear(CpMark *mark)
{
#ifdef HAVE_NCCL
    if (mark->event)
        cudaEventDestroy(mark->event);
#endif
    (void)mark;
}
