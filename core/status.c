#include "config.h"
#include "core/status.h"

#include <strings.h>

static const char *const names[] = {
    [CP_STATUS_TRUNCATED] = "truncated", [CP_STATUS_OK] = "ok",
    [CP_STATUS_WRONG] = "wrong",         [CP_STATUS_FAILED] = "failed",
    [CP_STATUS_TIMEOUT] = "timeout",     [CP_STATUS_SKIPPED] = "skipped",
};

const char *cp_status_name(CpStatus status)
{
    return names[status];
}

bool cp_status_parse(const char *name, CpStatus *status)
{
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcasecmp(name, names[i]) == 0) {
            *status = (CpStatus)i;
            return true;
        }
    }
    return false;
}

bool cp_status_is_failure(CpStatus status)
{
    return status != CP_STATUS_OK && status != CP_STATUS_SKIPPED;
}
