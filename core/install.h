/* Where this copy of commsperf lies, found from the running program. */
#pragma once

/* The absolute path of `relative` in the installation or build tree, such as "bin",
 * "lib/commsperf/NAME.so" or "share/commsperf/systems". It need not exist.
 * The caller frees the result with free(). NULL without /proc. */
char *cp_install_path(const char *relative);
