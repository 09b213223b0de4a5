/* The hardware and the limits of a system named s. */
#include "config.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include "analysis/check/hardware.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("systems", 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    if (write(file, data, size) == (ssize_t)size)
        cp_hardware_free(cp_hardware_load(path, "s", NULL));
    close(file);
    return 0;
}
