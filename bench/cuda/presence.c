#include "config.h"
#include "bench/cuda/presence.h"

#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef HAVE_CUDA
#include "bench/cuda/device.h"
#endif

static char host_name[HOST_NAME_MAX + 1];

static void read_host_name(void)
{
    gethostname(host_name, sizeof host_name - 1);
}

const char *cp_this_host(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_host_name);
    return host_name;
}

const char *cp_sysfs_root(void)
{
    const char *root = getenv("COMMSPERF_SYSFS");
    return root && *root ? root : "/sys";
}

bool cp_sysfs_read(char *line, int capacity, const char *path_format, ...)
{
    char relative[PATH_MAX / 2], path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(relative, sizeof relative, path_format, arguments);
    va_end(arguments);
    snprintf(path, sizeof path, "%s/%s", cp_sysfs_root(), relative);

    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    bool found = fgets(line, capacity, file) != NULL;
    fclose(file);
    if (found)
        line[strcspn(line, "\n")] = '\0';
    return found;
}

/* Class 03 is a display or 3D controller: NVSwitches and audio functions share the vendor. */
static bool is_nvidia_gpu(const char *address)
{
    char vendor[16], class[16];
    return cp_sysfs_read(vendor, sizeof vendor, "bus/pci/devices/%s/vendor", address) &&
           strcmp(vendor, "0x10de") == 0 &&
           cp_sysfs_read(class, sizeof class, "bus/pci/devices/%s/class", address) &&
           strncmp(class, "0x03", 4) == 0;
}

/* Those whose address comes before `limit`; all of them if it is NULL. */
static int count_gpus(const char *limit)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bus/pci/devices", cp_sysfs_root());
    DIR *devices = opendir(path);
    if (!devices)
        return 0;
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(devices));)
        count += (!limit || strcmp(entry->d_name, limit) < 0) && is_nvidia_gpu(entry->d_name);
    closedir(devices);
    return count;
}

int cp_gpus_on_pci_bus(void)
{
    return count_gpus(NULL);
}

int cp_gpu_place_on_pci_bus(const char *bus_id)
{
    return is_nvidia_gpu(bus_id) ? count_gpus(bus_id) : -1;
}

CpGpuState cp_gpus_probe(CpError *why)
{
    const char *cause = "this commsperf was built without CUDA; "
                        "build it again with ./configure --with-cuda=DIR";
#ifdef HAVE_CUDA
    /* CUDA is asked first: sandboxes and WSL have working GPUs that their PCI bus does not show. */
    int visible = 0;
    cudaError_t status = cudaGetDeviceCount(&visible);
    if (status == cudaSuccess && visible > 0)
        return CP_GPUS_USABLE;
    CpError explained;
    cp_cuda_explain(status == cudaSuccess ? cudaErrorNoDevice : status, &explained);
    cause = explained.text;
#endif
    int present = cp_gpus_on_pci_bus();
    if (present == 0) {
        cp_error_set(why, "%s has no NVIDIA GPU on its PCI bus; run on a node that has one",
                     cp_this_host());
        return CP_GPUS_ABSENT;
    }
    cp_error_set(why, "%s has %d NVIDIA GPU%s on its PCI bus, but none is usable: %s",
                 cp_this_host(), present, present == 1 ? "" : "s", cause);
    return CP_GPUS_UNUSABLE;
}
