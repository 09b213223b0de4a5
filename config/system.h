/* The description of one machine or cluster. */
#pragma once
#include "config/yaml.h"

typedef struct {
    char *name;
    CpYaml *settings; /* a checked map, with `common` and the system that it `extends` merged in */
    const CpYaml *hardware, *limits; /* parts of `settings` that their reader checks; may be NULL */
} CpSystem;

/* Looks in the file `path` or, if that is NULL, in the user's files and then the shipped ones.
 * The caller frees the result. On failure: NULL, with `error` set. */
CpSystem *cp_system_find(const char *name, const char *path, GError **error);

/* From settings that are already merged. */
CpSystem *cp_system_new(const char *name, const CpYaml *settings, GError **error);

void cp_system_free(CpSystem *system);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpSystem, cp_system_free)

/* Every CpSystem that can be found, those of `path` (if not NULL) first. */
GPtrArray *cp_system_list(const char *path, GError **error);
