/* Asks for the same events as the real plugins and does nothing: the baseline of their cost. */
#include "config.h"

#include "trace/nccl/interface.h"

static int init(void **context, uint64_t id, int *mask, const char *name, int nodes, int ranks,
                int rank, CpNcclLogger *log)
{
    (void)id, (void)name, (void)nodes, (void)ranks, (void)rank, (void)log;
    *context = mask;
    *mask = CP_NCCL_COLL | CP_NCCL_KERNEL_CH;
    return 0;
}

static int start(void *context, void **handle, void *event)
{
    (void)event;
    *handle = context;
    return 0;
}

static int ignore(void *handle)
{
    (void)handle;
    return 0;
}

static int record(void *handle, int state, CpNcclState *arguments)
{
    (void)handle, (void)state, (void)arguments;
    return 0;
}

CpNcclProfiler ncclProfiler_v5 = {"empty", {.v5 = init}, start, ignore, record, ignore};
