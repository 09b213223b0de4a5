#pragma once
#include <stdint.h>

/* What the CUDA driver would tell CUPTI. `name` is a kernel's, or "h2d", "p2p" or "memset". */
void cp_standin_cupti_add(const char *name, uint32_t stream, int64_t start_ns, int64_t end_ns,
                          uint64_t bytes);
