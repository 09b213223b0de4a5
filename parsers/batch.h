/* All the results of one input, in any format. They wait in a temporary file, so an input of any
 * size is known to be whole, or not, before its first run is handed on. */
#pragma once
#include "results/sink.h"

typedef struct CpBatch CpBatch;

/* A file, a folder, or "-" for stdin. Several threads may each read one. */
CpBatch *cp_batch_read(const char *path);
CpBatch *cp_batch_read_bytes(const char *name, const void *bytes, gsize length);
void cp_batch_free(CpBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpBatch, cp_batch_free)

/* FALSE if some of it could not be read. The rest is still there. */
gboolean cp_batch_is_whole(const CpBatch *batch);

/* What was left out and why, each as "PATH:LINE: CAUSE". */
const GPtrArray *cp_batch_messages(const CpBatch *batch);

/* May be repeated. Runs from other tools' logs come without an id: see results/identity.h. */
gboolean cp_batch_feed(CpBatch *batch, const CpSink *sink, GError **error);
