/* Where configuration files are looked for. The caller frees each result. */
#pragma once
#include <glib.h>

/* The file of a `kind` ("systems" or "user") that the environment names, else the one in the user's
 * configuration folder, else NULL. */
char *cp_places_own_file(const char *kind);

/* The YAML files of a `kind` ("systems" or "testsets"): the user's, then the shipped ones. */
GPtrArray *cp_places_list(const char *kind);
