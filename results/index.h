/* A table from digests to a few numbers. It lies in a spool, so memory stays flat. */
#pragma once
#include "results/digest.h"

typedef struct CpIndex CpIndex;

typedef struct {
    guint64 words[3];
} CpIndexValue;

CpIndex *cp_index_new(void);
void cp_index_free(CpIndex *index);

/* FALSE, with *value zeroed, if the key is absent. */
gboolean cp_index_get(CpIndex *index, CpDigest key, CpIndexValue *value);
void cp_index_set(CpIndex *index, CpDigest key, CpIndexValue value);
