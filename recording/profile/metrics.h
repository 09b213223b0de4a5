#pragma once
#include "core/profile_format.h"

/* Its name in exports, which ends in the unit: "disk_read_bytes". NULL for an unknown one. */
const char *cp_host_metric_name(uint32_t metric);
