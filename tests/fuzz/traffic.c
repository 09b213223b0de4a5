/* alltoallv's traffic matrix. */
#include "config.h"

#include <glib.h>
#include <stdlib.h>

#include "bench/collective/traffic.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = size ? fmemopen((void *)data, size, "r") : NULL;
    if (!file)
        return 0;
    CpTraffic traffic = {.granule = 16};
    if (cp_traffic_read_matrix(&traffic, file, "matrix", 1, NULL))
        g_assert_cmpint(cp_traffic_busiest(&traffic, traffic.dimension, 0), >=, 0);
    free(traffic.matrix);
    fclose(file);
    return 0;
}
