/* The ranks that a tool lists before it measures, which give a run its scale and hosts. */
#pragma once
#include "results/run.h"

typedef struct CpRoster CpRoster;

CpRoster *cp_roster_new(void);
void cp_roster_free(CpRoster *roster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpRoster, cp_roster_free)

/* `host` and `gpu` may be NULL. */
void cp_roster_add(CpRoster *roster, gint64 rank, gint64 group, const char *host, const char *gpu);

gboolean cp_roster_has_host(const CpRoster *roster, const char *host);

/* Sets ranks, nodes, hosts, info.gpu and the size of the groups, as far as they are known. */
void cp_roster_apply(const CpRoster *roster, CpRun *run);
