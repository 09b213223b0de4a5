/* Tokens, keys and passwords, which must not reach the results. */
#pragma once
#include "config/yaml.h"
#include "core/secrets.h"

/* Whether a name, or a text with names in it, is about a secret. */
gboolean cp_secrets_match(const char *text);

/* A copy of a configuration without its secrets and free keys. A variable's value becomes a
 * reference to that variable. The caller unrefs the result. */
CpYaml *cp_secrets_hide(const CpYaml *configuration);
