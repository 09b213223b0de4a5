/* Bytes that are appended and read back later. All but the newest lie in a nameless temporary file.
 * The file stands in for memory, so losing it ends the program, as g_malloc would. */
#pragma once
#include <glib.h>

typedef struct CpSpool CpSpool;

CpSpool *cp_spool_new(void);
void cp_spool_free(CpSpool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpSpool, cp_spool_free)

guint64 cp_spool_size(const CpSpool *spool);

/* Returns the offset of the bytes. */
guint64 cp_spool_append(CpSpool *spool, const void *bytes, gsize count);

/* Both work within the bytes of one append. */
void cp_spool_read(const CpSpool *spool, guint64 offset, void *bytes, gsize count);
void cp_spool_overwrite(CpSpool *spool, guint64 offset, const void *bytes, gsize count);

/* All the bytes so far. They outlive the spool. */
GBytes *cp_spool_map(CpSpool *spool);
