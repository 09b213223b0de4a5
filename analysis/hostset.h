/* Sets of hosts, from and to host lists (core/hostlist.h). */
#pragma once
#include "results/set.h"

/* Orders two pointers to names as people count: n2 before n10. */
int cp_names_compare(gconstpointer a, gconstpointer b);

/* Sorts `hosts` (of texts), and joins them into a host list. The caller frees the result. */
char *cp_hosts_join(GPtrArray *hosts);

typedef GHashTable CpHostSet; /* of owned names; free with g_hash_table_unref */

CpHostSet *cp_host_set_new(void);

/* Returns how many hosts `list` names: 0 if it is NULL or malformed. */
guint cp_host_set_add(CpHostSet *set, const char *list);

/* NULL for an empty set. The caller frees the result. */
char *cp_host_set_join(CpHostSet *set);

/* A few bytes of ranges can name any number of hosts, and judging spells each of them out. FALSE,
 * with `error` set, if the results' ranges come to more than docs/check.md allows. */
gboolean cp_hosts_are_within_limits(const CpResults *results, GError **error);
