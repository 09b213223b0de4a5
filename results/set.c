#include "config.h"
#include "results/set.h"

CpResults *cp_results_new(void)
{
    CpResults *results = g_new(CpResults, 1);
    results->runs = g_ptr_array_new_with_free_func((GDestroyNotify)cp_run_unref);
    results->nodes = g_ptr_array_new_with_free_func((GDestroyNotify)cp_node_unref);
    return results;
}

void cp_results_free(CpResults *results)
{
    g_ptr_array_unref(results->runs);
    g_ptr_array_unref(results->nodes);
    g_free(results);
}

static gboolean keep_run(gpointer self, CpRun *run, G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(((CpResults *)self)->runs, cp_run_ref(run));
    return TRUE;
}

static gboolean keep_node(gpointer self, CpNode *node, G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(((CpResults *)self)->nodes, cp_node_ref(node));
    return TRUE;
}

CpSink cp_results_sink(CpResults *results)
{
    return (CpSink){.run = keep_run, .node = keep_node, .self = results};
}
