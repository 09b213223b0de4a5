/* The user file: account, paths and containers, in levels. See docs/configuration.md. */
#pragma once
#include "config/yaml.h"

/* The libraries that have a level of their own; ends with NULL. */
extern const char *const cp_user_libraries[];

/* Checks the whole file, and gives a copy without the other systems and the other run type, which
 * the functions below take. `file` may be NULL. On failure: NULL, with `error` set. */
CpYaml *cp_user_select(const CpYaml *file, const char *system, gboolean container, GError **error);

/* For a list key, the levels' items one after the other; for a text, the deepest level's lines.
 * `library` may be NULL. The caller unrefs the list. */
CpYaml *cp_user_collect(const CpYaml *user, const char *library, const char *key);

/* A list of "NAME=VALUE" in the order of their export. With a library: only what must be exported
 * again on top of the list without one. */
CpYaml *cp_user_variables(const CpYaml *user, const char *library);

gboolean cp_user_check_variable_name(const CpYaml *name, GError **error);
