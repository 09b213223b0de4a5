/* Testset files: what to run. See docs/configuration.md. */
#pragma once
#include "config/yaml.h"

/* `name` is a file or a testset's name. The caller unrefs the checked result.
 * On failure: NULL, with `error` set. */
CpYaml *cp_testset_find(const char *name, GError **error);

gboolean cp_testset_check(const CpYaml *testset, GError **error);

/* A file's name without folder and ending. The caller frees it. */
char *cp_testset_name(const char *path);
