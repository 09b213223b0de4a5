/* The copy benchmarks' kernels, for the stand-in for libcudart. */
#include "config.h"
#include "tests/standins/kernel.h"

#include "bench/copy/kernels.cu" // NOLINT(bugprone-suspicious-include)
