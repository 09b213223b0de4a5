#pragma once
#include <stdbool.h>

/* How a run ended. Zero is not CP_STATUS_OK: a run that nobody finished must never pass. */
typedef enum {
    CP_STATUS_TRUNCATED,
    CP_STATUS_OK,
    CP_STATUS_WRONG,
    CP_STATUS_FAILED,
    CP_STATUS_TIMEOUT,
    CP_STATUS_SKIPPED,
} CpStatus;

const char *cp_status_name(CpStatus status);
bool cp_status_parse(const char *name, CpStatus *status);

/* Everything but ok and skipped. */
bool cp_status_is_failure(CpStatus status);
