/* What every source of results (a file, an archive, a database) feeds, one whole run at a time. */
#pragma once
#include "results/node.h"
#include "results/run.h"

/* A callback borrows its argument, and takes a reference to keep it. FALSE stops the source. */
typedef struct {
    gboolean (*run)(gpointer self, CpRun *run, GError **error);
    gboolean (*node)(gpointer self, CpNode *node, GError **error); /* may be NULL */
    gpointer self;
} CpSink;
