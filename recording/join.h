/* Gives all the ranks' records of one collective the same slot, in which to gather them. */
#pragma once
#include "recording/recording.h"

typedef struct CpJoin CpJoin;

CpJoin *cp_join_new(gsize slot_bytes);
void cp_join_free(CpJoin *join);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpJoin, cp_join_free)

/* Zeroed at first. NULL for an event that is no collective, or has no sequence number. */
gpointer cp_join_slot(CpJoin *join, const CpTraceEvent *event);

/* Visits the slots in order of appearance, and some that are still zeroed. */
void cp_join_each(CpJoin *join, GFunc visit, gpointer data);
