#include "config.h"
#include "core/install.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

char *cp_install_path(const char *relative)
{
    char *program = realpath("/proc/self/exe", NULL), *path = NULL;
    if (program && asprintf(&path, "%s/%s", dirname(dirname(program)), relative) < 0)
        path = NULL;
    free(program);
    return path;
}
