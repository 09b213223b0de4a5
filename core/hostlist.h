/* Slurm's host lists, such as "gpu[01-04,07],login". The order of the hosts is kept. */
#pragma once
#include <stddef.h>

#include "core/error.h"

enum { CP_HOSTLIST_MAX_HOSTS = 1 << 17 };

/* The caller frees the result with free(). NULL if memory runs out. */
char *cp_hostlist_compress(const char *const *hosts, size_t count);

/* The hosts, ending with NULL; free them with cp_hostlist_free. On failure: NULL. */
char **cp_hostlist_expand(const char *list, CpError *error);
void cp_hostlist_free(char **hosts); /* Accepts NULL. */
