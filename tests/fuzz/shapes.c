/* commsperf-multicopy's lists of shapes. */
#include "config.h"

#include <glib.h>

#include "bench/copy/plan.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_malloc0(size + 1);
    if (size > 0)
        memcpy(text, data, size);
    CpFsdpCopy copy = {.ranks = 1 << 16, .element_bytes = 8, .misalignment = 255};
    CpError error;
    if (cp_shapes_parse(text, size, "shapes", &copy.shapes, &error))
        g_assert_cmpint(cp_plan_most_tiles(&copy, CP_TILE_BYTES), >, 0);
    free(copy.shapes.items);
    return 0;
}
