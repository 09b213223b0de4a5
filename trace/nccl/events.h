/* The plugin's core, which knows nothing of the interface's layouts. All but the first three
 * functions are on the hot path. A handle is an encoded number, or NULL for "not followed". */
#pragma once
#include "trace/nccl/interface.h"
#include "trace/tracer.h"

/* A context for a communicator, or NULL if it cannot be traced. Sets NCCL's event mask. */
CpTracedComm *cp_nccl_open(int interface, int *mask);
void cp_nccl_identify(CpTracedComm *comm, uint64_t id, const char *name, int rank, int ranks,
                      int nodes);
int cp_nccl_close(void *context);

void *cp_nccl_start_group(CpTracedComm *comm);

/* A collective was called. If NCCL never reports its launch, this becomes its record. */
void *cp_nccl_announce(const CpShape *shape);

/* `announced` is the handle of the call, if there was one. `seq` is ignored for a send or receive.
 * `reported` is false where it is known that NCCL will not report the completion. */
void *cp_nccl_start_operation(const CpShape *shape, int64_t seq, void *announced, bool reported);

void *cp_nccl_start_channel(void *parent, int64_t gpu_ns); /* CP_NO_INTEGER before version 4 */
void *cp_nccl_start_proxy(void *parent, const CpNcclProxyOp *proxy);
void *cp_nccl_start_step(void *parent, int step);
int cp_nccl_stop(void *handle);
int cp_nccl_record_state(void *handle, int state, CpNcclState *arguments);

CpJudge cp_nccl_judge;
