/* What a job found on one node. */
#pragma once
#include "results/fields.h"

typedef struct {
    char *job, *host;
    /* "gpu.driver", "nic.mlx5_0.rate" and the like should be equal on all nodes.
     * "before.NAME" and "after.NAME" are counters, read around the runs. */
    CpFields *facts;
} CpNode;

CpNode *cp_node_new(const char *job, const char *host);
CpNode *cp_node_ref(CpNode *node);
void cp_node_unref(CpNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpNode, cp_node_unref)
