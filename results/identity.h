/* Which runs are the same run: ids derived from content, and a memory of those already seen. */
#pragma once
#include "results/digest.h"
#include "results/node.h"
#include "results/run.h"

/* Of everything but the id and the source. The order of the rows makes no difference. */
CpDigest cp_run_digest(CpRun *run);

/* For a run whose id turns out to belong to other content, as after an edit in a spreadsheet. */
void cp_run_rename(CpRun *run, CpDigest content);

/* Too few figures to rule out that another run gave the same ones. */
gboolean cp_run_is_short(const CpRun *run);

typedef struct CpSeen CpSeen;

CpSeen *cp_seen_new(void);
void cp_seen_free(CpSeen *seen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpSeen, cp_seen_free)

/* Gives the run an id that no other content has. FALSE if this very run came before.
 * `input` numbers the inputs: a log that prints the same run twice holds two runs. */
gboolean cp_seen_admit_run(CpSeen *seen, CpRun *run, guint64 input);

/* FALSE if a node of that job and name came before. */
gboolean cp_seen_admit_node(CpSeen *seen, const CpNode *node);
