#include "config.h"
#include "core/launch/place.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/timex.h>
#include <unistd.h>

#include "core/clock.h"

CpHostName cp_place_host(void)
{
    CpHostName host = {"unknown"};
    gethostname(host.text, sizeof host.text - 1);
    return host;
}

int64_t cp_place_rank(void)
{
    /* Innermost launcher first: torchrun may run under mpirun, and mpirun under Slurm. */
    static const char *const names[] = {"RANK",     "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                        "PMI_RANK", "SLURM_PROCID",         NULL};
    for (const char *const *name = names; *name; name++) {
        const char *value = getenv(*name);
        char *end = NULL;
        long rank = value ? strtol(value, &end, 10) : -1;
        if (rank >= 0 && rank <= INT_MAX && end != value && !*end)
            return rank;
    }
    return CP_NO_INTEGER;
}

void cp_place_add_anchor(CpJsonl *line)
{
    int64_t time_ns = cp_clock_now_ns(), wall_ns = cp_clock_read_ns(CLOCK_REALTIME);
    cp_jsonl_integer(line, "format", CP_RECORDING_FORMAT);
    cp_jsonl_text(line, "host", cp_place_host().text);
    cp_jsonl_integer(line, "time_ns", time_ns);
    cp_jsonl_integer(line, "wall_ns", wall_ns);

    struct timex reading = {.modes = 0};
    int state = adjtimex(&reading);
    if (state >= 0 && state != TIME_ERROR)
        cp_jsonl_integer(line, "wall_error_ns", (int64_t)reading.maxerror * 1000);
}

bool cp_place_make_folder(const char *path)
{
    char *part = strdup(path);
    if (!part)
        return false;
    for (char *slash = part; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(part, 0777);
        *slash = '/';
    }
    free(part);
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}
