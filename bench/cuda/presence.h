/* Whether this host has GPUs, and which of its processes this one is. Works without CUDA. */
#pragma once
#include "core/error.h"

typedef enum {
    CP_GPUS_ABSENT,   /* the only state in which `auto` may mean host memory */
    CP_GPUS_UNUSABLE, /* on the PCI bus, but CUDA cannot use them */
    CP_GPUS_USABLE,
} CpGpuState;

/* Unless the GPUs are usable, `why` gets the host, the cause and the remedy. */
CpGpuState cp_gpus_probe(CpError *why);

/* The NVIDIA GPUs on the PCI bus, whatever the state of the driver. */
int cp_gpus_on_pci_bus(void);

/* How many of them come before this one, whichever are visible to CUDA. -1 if it is not there. */
int cp_gpu_place_on_pci_bus(const char *bus_id);

/* "/sys", or the folder that COMMSPERF_SYSFS puts in its place. */
const char *cp_sysfs_root(void);

/* Reads the first line of a file under cp_sysfs_root(), without its newline. */
bool cp_sysfs_read(char *line, int capacity, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));

/* This host's name, for messages and rows. */
const char *cp_this_host(void);
