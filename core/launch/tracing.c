#include "config.h"
#include "core/launch/tracing.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/install.h"
#include "core/launch/place.h"

static bool find_library(const char *relative, char *path, CpError *error)
{
    char *installed = cp_install_path(relative);
    bool found = installed && realpath(installed, path);
    if (!found)
        cp_error_set(error, "cannot find %s: %s; install commsperf again",
                     installed ? installed : relative, strerror(errno));
    free(installed);
    return found;
}

/* Ours goes last, since some libraries (AddressSanitizer) insist on being first. */
static bool preload(const char *library, CpError *error)
{
    if (strpbrk(library, " :"))
        return cp_error_set(error,
                            "cannot preload '%s': LD_PRELOAD allows no space or colon in a path; "
                            "move the installation",
                            library);
    const char *others = getenv("LD_PRELOAD");
    if (!others || !*others)
        return setenv("LD_PRELOAD", library, 1) == 0 || cp_error_set(error, "out of memory");
    if (strstr(others, library))
        return true;
    char *all;
    if (asprintf(&all, "%s:%s", others, library) < 0)
        return cp_error_set(error, "out of memory");
    setenv("LD_PRELOAD", all, 1);
    free(all);
    return true;
}

bool cp_tracing_set_up(const char *folder, CpError *error)
{
    char absolute[PATH_MAX], plugin[PATH_MAX], interposer[PATH_MAX];
    if (!realpath(folder, absolute))
        return cp_error_set(error, "cannot find %s: %s", folder, strerror(errno));
    if (!find_library("lib/commsperf/libnccl-profiler-commsperf.so", plugin, error) ||
        !find_library("lib/commsperf/libcommsperf-mpi.so", interposer, error) ||
        !preload(interposer, error))
        return false;
    setenv("NCCL_PROFILER_PLUGIN", plugin, 1);
    setenv(CP_TRACE_FOLDER_VARIABLE, absolute, 1);
    return true;
}
