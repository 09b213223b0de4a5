#include "config.h"
#include "results/node.h"

CpNode *cp_node_new(const char *job, const char *host)
{
    CpNode *node = g_atomic_rc_box_new(CpNode);
    *node = (CpNode){g_strdup(job), g_strdup(host), cp_fields_new()};
    return node;
}

CpNode *cp_node_ref(CpNode *node)
{
    return g_atomic_rc_box_acquire(node);
}

static void clear_node(gpointer data)
{
    CpNode *node = data;
    g_free(node->job);
    g_free(node->host);
    g_array_unref(node->facts);
}

void cp_node_unref(CpNode *node)
{
    g_atomic_rc_box_release_full(node, clear_node);
}
