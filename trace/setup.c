#include "config.h"
#include "trace/setup.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/install.h"
#include "trace/place.h"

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

bool cp_trace_set_up(const char *folder, CpError *error)
{
    char absolute[PATH_MAX], plugin[PATH_MAX], interposer[PATH_MAX];
    if (!cp_place_make_folder(folder) || !realpath(folder, absolute))
        return cp_error_set(error, "cannot make the folder %s: %s", folder, strerror(errno));
    int descriptor = open(absolute, O_DIRECTORY | O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || close(descriptor) != 0 || access(absolute, W_OK) != 0)
        return cp_error_set(error, "cannot write into %s: %s", folder, strerror(errno));
    if (!find_library("lib/commsperf/libnccl-profiler-commsperf.so", plugin, error) ||
        !find_library("lib/commsperf/libcommsperf-mpi.so", interposer, error) ||
        !preload(interposer, error))
        return false;
    setenv("NCCL_PROFILER_PLUGIN", plugin, 1);
    setenv(CP_TRACE_FOLDER_VARIABLE, absolute, 1);
    return true;
}

bool cp_trace_write_anchor(const char *folder, CpError *error)
{
    char text[2048], path[PATH_MAX + 300];
    CpJsonl line = {.buffer = text, .capacity = sizeof text};
    cp_jsonl_begin(&line);
    cp_jsonl_text(&line, "type", "clock");
    cp_place_add_anchor(&line);
    cp_jsonl_end(&line);

    snprintf(path, sizeof path, "%s/%s.clock.jsonl", folder, cp_place_host().text);
    /* Appending lets several processes of one host do this at once; readers take the earliest. */
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    bool written = file >= 0 && write(file, text, line.length) == (ssize_t)line.length;
    if (file >= 0 && close(file) != 0)
        written = false;
    return written || cp_error_set(error, "cannot write %s: %s", path, strerror(errno));
}
