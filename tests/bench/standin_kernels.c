#include "config.h"
#include "tests/standins/kernel.h"

#include "bench/ranks/kernels.cu" // NOLINT(bugprone-suspicious-include)
