#include "config.h"
#include "results/index.h"

#include "results/spool.h"

enum { CHAINS = 1 << 21 };

typedef struct {
    CpDigest key;
    CpIndexValue value;
    guint64 older; /* the chain's next entry, counted from 1 */
} Entry;

struct CpIndex {
    guint32 newest[CHAINS]; /* each chain's first entry, counted from 1 */
    CpSpool *entries;
};

CpIndex *cp_index_new(void)
{
    CpIndex *index = g_new0(CpIndex, 1);
    index->entries = cp_spool_new();
    return index;
}

void cp_index_free(CpIndex *index)
{
    cp_spool_free(index->entries);
    g_free(index);
}

/* The entry's number, or 0. */
static guint64 find(CpIndex *index, CpDigest key, Entry *entry)
{
    for (guint64 number = index->newest[key.low % CHAINS]; number; number = entry->older) {
        cp_spool_read(index->entries, (number - 1) * sizeof *entry, entry, sizeof *entry);
        if (entry->key.low == key.low && entry->key.high == key.high)
            return number;
    }
    return 0;
}

gboolean cp_index_get(CpIndex *index, CpDigest key, CpIndexValue *value)
{
    Entry entry;
    gboolean found = find(index, key, &entry) != 0;
    *value = found ? entry.value : (CpIndexValue){0};
    return found;
}

void cp_index_set(CpIndex *index, CpDigest key, CpIndexValue value)
{
    Entry entry;
    guint64 number = find(index, key, &entry);
    if (number) {
        entry.value = value;
        cp_spool_overwrite(index->entries, (number - 1) * sizeof entry, &entry, sizeof entry);
        return;
    }
    guint32 *newest = &index->newest[key.low % CHAINS];
    entry = (Entry){key, value, *newest};
    *newest = (guint32)(cp_spool_append(index->entries, &entry, sizeof entry) / sizeof entry + 1);
}
