#include "config.h"
#include "recording/join.h"

#include "core/random.h"

/* Sequence numbers come in runs, with gaps where a trace was sampled. */
enum { CHUNK_SLOTS = 16 };

typedef struct {
    const CpTraceCommunicator *communicator;
    const char *name;
    gint64 number;
    char slots[];
} Chunk;

struct CpJoin {
    gsize slot_bytes;
    GHashTable *index;
    GPtrArray *chunks;
    Chunk *last;
};

static guint hash_chunk(gconstpointer data)
{
    const Chunk *chunk = data;
    return (guint)(cp_random_mix((guintptr)chunk->communicator * 31 + (guintptr)chunk->name) +
                   (guint64)chunk->number);
}

static gboolean chunks_equal(gconstpointer left, gconstpointer right)
{
    const Chunk *a = left, *b = right;
    return a->number == b->number && a->communicator == b->communicator && a->name == b->name;
}

CpJoin *cp_join_new(gsize slot_bytes)
{
    CpJoin *join = g_new(CpJoin, 1);
    *join = (CpJoin){slot_bytes, g_hash_table_new(hash_chunk, chunks_equal),
                     g_ptr_array_new_with_free_func(g_free), NULL};
    return join;
}

void cp_join_free(CpJoin *join)
{
    if (!join)
        return;
    g_hash_table_unref(join->index);
    g_ptr_array_unref(join->chunks);
    g_free(join);
}

gpointer cp_join_slot(CpJoin *join, const CpTraceEvent *event)
{
    if (event->kind != CP_TRACE_COLLECTIVE || event->seq == CP_NO_INTEGER)
        return NULL;
    const Chunk key = {event->member->communicator, event->name, event->seq / CHUNK_SLOTS};
    if (!join->last || !chunks_equal(join->last, &key))
        join->last = g_hash_table_lookup(join->index, &key);
    if (!join->last) {
        join->last = g_malloc0(sizeof key + CHUNK_SLOTS * join->slot_bytes);
        *join->last = key;
        g_hash_table_add(join->index, join->last);
        g_ptr_array_add(join->chunks, join->last);
    }
    return join->last->slots + event->seq % CHUNK_SLOTS * join->slot_bytes;
}

void cp_join_each(CpJoin *join, GFunc visit, gpointer data)
{
    for (guint i = 0; i < join->chunks->len; i++)
        for (gsize slot = 0; slot < CHUNK_SLOTS; slot++)
            visit(((Chunk *)join->chunks->pdata[i])->slots + slot * join->slot_bytes, data);
}
