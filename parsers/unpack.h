#pragma once
#include <glib.h>

/* Copies the files that lie directly in the tarball's folder whose path ends with `ending` (such
 * as "/runs/0001/recording/") into the existing folder `target`. Fails if there are none. */
gboolean cp_unpack_folder(const char *tarball, const char *ending, const char *target,
                          GError **error);
