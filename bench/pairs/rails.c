#include "config.h"
#include "bench/pairs/rails.h"

#include <glob.h>
#include <limits.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cuda/presence.h"
#include "bench/launcher.h"

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Counts the active ports, and names the one with number `wanted` as DEVICE:PORT. */
static void survey_ports(CpRail *rail, int wanted)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/class/infiniband/*/ports/*", cp_sysfs_root());
    glob_t found;
    if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
        return;
    qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_paths);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *port = found.gl_pathv[i] + strlen(cp_sysfs_root());
        const char *device = port + strlen("/class/infiniband/");
        char state[32];
        if (cp_sysfs_read(state, sizeof state, "%s/state", port) && strstr(state, "ACTIVE") &&
            rail->active_ports++ == wanted)
            snprintf(rail->nic, sizeof rail->nic, "%.*s:%.8s", (int)strcspn(device, "/"), device,
                     strrchr(device, '/') + 1);
    }
    globfree(&found);
}

static bool pick_listed(CpRail *rail, const char *nics, const CpLauncher *launcher, CpError *error)
{
    int count = 0;
    for (const char *name = nics; name; name = strchr(name, ',')) {
        name += count > 0;
        name += strspn(name, " ");
        if (count++ == launcher->local_rank)
            snprintf(rail->nic, sizeof rail->nic, "%.*s", (int)strcspn(name, ", "), name);
    }
    return count == launcher->local_processes ||
           cp_error_set(error, "--nics names %d, but %s has %d ranks; start one rank for each NIC",
                        count, cp_this_host(), launcher->local_processes);
}

static void hold_mpi_to_port(const char *device, const char *port)
{
    setenv("UCX_NET_DEVICES", port, 1);
    unsetenv("OMPI_MCA_btl_openib_if_exclude");
    setenv("OMPI_MCA_btl_openib_if_include", port, 1);
    setenv("FI_VERBS_DEVICE_NAME", device, 1);
    setenv("FI_EFA_IFACE", device, 1);
}

static void hold_mpi_to_interface(const char *name)
{
    setenv("UCX_NET_DEVICES", name, 1);
    unsetenv("OMPI_MCA_btl_tcp_if_exclude");
    setenv("OMPI_MCA_btl_tcp_if_include", name, 1);
    setenv("FI_TCP_IFACE", name, 1);
}

static bool hold_to_nic(const char *nic, bool on_mpi, CpError *error)
{
    char exact[80], device[80], port[80], state[32];
    snprintf(exact, sizeof exact, "=%s", nic);
    snprintf(device, sizeof device, "%.*s", (int)strcspn(nic, ":"), nic);
    snprintf(port, sizeof port, "%s%s", nic, strchr(nic, ':') ? "" : ":1");
    if (cp_sysfs_read(state, sizeof state, "class/infiniband/%s/ports/%s/state", device,
                      port + strlen(device) + 1)) {
        setenv("NCCL_IB_HCA", exact, 1);
        if (on_mpi)
            hold_mpi_to_port(device, port);
        return true;
    }
    if (if_nametoindex(nic) == 0)
        return cp_error_set(error, "--nics: %s has no RDMA port or network interface '%s'",
                            cp_this_host(), nic);
    setenv("NCCL_SOCKET_IFNAME", exact, 1);
    setenv("NCCL_IB_DISABLE", "1", 1);
    if (on_mpi)
        hold_mpi_to_interface(nic);
    return true;
}

bool cp_rail_claim(CpRail *rail, const char *nics, bool on_mpi, CpError *error)
{
    /* Either would carry NCCL's traffic around the NIC, over NVLink. */
    setenv("NCCL_PXN_DISABLE", "1", 1);
    setenv("NCCL_MNNVL_ENABLE", "0", 1);
    /* NCCL plans for an alltoall: as the nodes grow it leaves a peer one channel, which cannot fill
     * a NIC. The second is the communicator's total, which caps the first. */
    setenv("NCCL_NCHANNELS_PER_NET_PEER", "4", 0);
    setenv("NCCL_MIN_P2P_NCHANNELS", "4", 0);

    CpLauncher launcher = cp_launcher_find();
    *rail = (CpRail){0};
    survey_ports(rail, launcher.local_rank);
    if (nics)
        return pick_listed(rail, nics, &launcher, error) && hold_to_nic(rail->nic, on_mpi, error);
    if (on_mpi && rail->active_ports > 1 && rail->active_ports == launcher.local_processes)
        return hold_to_nic(rail->nic, on_mpi, error);
    rail->nic[0] = '\0';
    return true;
}
