/* Runs and nodes that wait their turn, packed in a spool, so that any number of them fit. */
#pragma once
#include "results/digest.h"
#include "results/sink.h"

typedef struct CpBacklog CpBacklog;

CpBacklog *cp_backlog_new(void);
void cp_backlog_free(CpBacklog *backlog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpBacklog, cp_backlog_free)

void cp_backlog_add_run(CpBacklog *backlog, CpRun *run);
void cp_backlog_add_node(CpBacklog *backlog, CpNode *node);

/* For a run whose rows lie scattered: parts with the same key come out as one run, which has the
 * first part's columns and the worst status of any. */
void cp_backlog_add_part(CpBacklog *backlog, CpDigest key, CpRun *part);

/* Where the next addition will lie. 0 while the backlog is empty. */
guint64 cp_backlog_mark(const CpBacklog *backlog);

/* Feeds `sink` what was added between two marks, in order. FALSE if it refused. */
gboolean cp_backlog_replay_between(CpBacklog *backlog, guint64 from, guint64 to, const CpSink *sink,
                                   GError **error);
gboolean cp_backlog_replay(CpBacklog *backlog, const CpSink *sink, GError **error);
